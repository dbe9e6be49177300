// The services of a Compose project: a file with what it includes, what they extend, its override file, and the
// Dockerfiles of their images.
import { posix } from "node:path";
import { baseName, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { parseOnce } from "../../syntax/parse-once.js";
import { parseYaml, type YamlFile } from "../../syntax/yaml/parse.js";
import { merge, type MergePolicy } from "../../value/merge.js";
import { entriesOf, type Entry, entryAt, itemsOf, type Node, nodeAt, scalarValue, stringAt } from "../../value/node.js";
import type { Start } from "../docker/container.js";
import type { ReadContext } from "../reader.js";
import { loadBeside } from "../referred.js";
import { mayBeCompose } from "./detect.js";

export interface Service {
  readonly name: string;
  readonly at: Span;
  /** Its fields. Those that may be a list or a mapping are lists here, of which a mapping is one item. */
  readonly fields: Node;
  /** Where they are written. */
  readonly parts: readonly Span[];
  /** Why it may have further fields. */
  readonly missing?: string;
  /** The `include` that brings it in. */
  readonly includedBy?: Node;
}

const BASE_NAMES = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
const ORIGINS = ["image", "build", "extends"];
const MOST_EXTENDS = 20;

function hasOrigin({ value }: Entry): boolean {
  return ORIGINS.some((key) => entryAt(value, key));
}

/** The first format had its services at the root. */
function servicesIn({ documents: [root] }: YamlFile): readonly Entry[] {
  const services = entryAt(root, "services");
  const entries = services ? entriesOf(services.value) : entriesOf(root).filter(hasOrigin);
  return entries.filter(({ value }) => value.kind === "mapping");
}

/** The `!reset` or `!override` of an entry. */
export function tagOf({ key }: Entry): string | undefined {
  return /^\s*:\s*!(reset|override)\b/.exec(key.file.text.slice(key.end, key.end + 40))?.[1];
}

const tags = new WeakMap<Node, string | undefined>();
const LISTS = /^(environment|env_file|networks|gpus|build\.args)$/;

/** Gives each field one form, so that it can be merged. */
function normalise(node: Node, path = ""): Node {
  if (node.kind !== "mapping" || path.split(".").length > 5) return node;
  const entries = node.entries.map((entry) => {
    const inner = path + entry.name;
    let value = LISTS.test(inner) ? entry.value : normalise(entry.value, `${inner}.`);
    if (LISTS.test(inner) && value.kind !== "sequence")
      value = { ...spanOf(value.file, value.start, value.end), kind: "sequence", items: [value] };
    if (inner === "build" && value.kind === "scalar")
      value = { ...value, kind: "mapping", entries: [{ ...entry, name: "context" }] };
    if (tagOf(entry)) tags.set((value = { ...value }), tagOf(entry));
    return { ...entry, value };
  });
  return { ...node, entries };
}

const POLICY: MergePolicy = {
  standsAt: "upper",
  lists: ([key]) => (key === "command" || key === "entrypoint" ? "replace" : "append"),
  effect: (upper) => (tags.has(upper) ? (tags.get(upper) === "reset" ? "delete" : "replace") : undefined),
};

export function valueAt({ fields }: Service, ...path: readonly string[]): Node | undefined {
  return nodeAt(fields, ...path);
}

function over(lower: Service, upper: Service): Service {
  const fields = merge(lower.fields, upper.fields, POLICY) ?? upper.fields;
  return {
    ...lower,
    ...upper,
    fields,
    parts: [...lower.parts, ...upper.parts],
    missing: upper.missing ?? lower.missing,
  };
}

/** The paths of one item of `include`. The later files are laid over the first. */
function includedPaths(item: Node): string[] {
  const path = nodeAt(item, "path") ?? item;
  return (path.kind === "sequence" ? path.items : [path]).map((one) => String(scalarValue(one)));
}

class Project {
  private readonly parsed = new Map<string, YamlFile>();
  /** The files that were included, by absolute path. */
  readonly included = new Set<string>();

  constructor(
    private readonly file: SourceFile,
    private readonly context: ReadContext,
  ) {
    if (file === context.file) this.parsed.set(file.absolutePath, context.parse(parseYaml));
  }

  parse(file: SourceFile): YamlFile {
    const parsed = this.parsed.get(file.absolutePath) ?? parseOnce(parseYaml, file);
    this.parsed.set(file.absolutePath, parsed);
    return parsed;
  }

  find(names: readonly string[], from = this.file): SourceFile | undefined {
    for (const name of names) {
      const file = loadBeside(madeWord(name, spanOf(from, 0)), this.context);
      if (file) return file;
    }
    return undefined;
  }

  /** A service of one file, over those that it extends. */
  private extended({ name, key, value }: Entry, depth = 0): Service {
    const own = { name, at: key, fields: normalise(value), parts: [value] };
    const target = nodeAt(value, "extends");
    if (!target) return own;
    const path = stringAt(target, "file");
    const file = path === undefined ? target.file : this.find([path], target.file);
    const wanted = stringAt(value, "extends") ?? stringAt(target, "service");
    const parent =
      file && depth < MOST_EXTENDS ? servicesIn(this.parse(file)).find((one) => one.name === wanted) : undefined;
    if (!parent) return { ...own, missing: "the service that it extends was not found" };
    return over(this.extended(parent, depth + 1), own);
  }

  /** The services of files that are laid over each other, with those that they include. */
  load(files: readonly (SourceFile | undefined)[]): Map<string, Service> {
    const services = new Map<string, Service>();
    const add = (upper: Service, replaces = false): void => {
      const lower = replaces ? undefined : services.get(upper.name);
      services.set(upper.name, lower ? { ...over(lower, upper), at: lower.at } : upper);
    };
    for (const file of files.filter((one) => one !== undefined)) {
      const parsed = this.parse(file);
      for (const item of itemsOf(nodeAt(parsed.documents[0], "include"))) {
        const found = includedPaths(item).map((path) => this.find([path], file));
        const fresh = found.filter(
          (one) => one && !this.included.has(one.absolutePath) && this.included.add(one.absolutePath),
        );
        const missing = found.includes(undefined) ? "a file that is laid over it was not found" : undefined;
        for (const service of this.load(fresh).values())
          add({ includedBy: item, ...service, missing: service.missing ?? missing });
      }
      for (const entry of servicesIn(parsed)) add(this.extended(entry), tagOf(entry) !== undefined);
      for (const entry of entriesOf(nodeAt(parsed.documents[0], "services")))
        if (tagOf(entry) === "reset") services.delete(entry.name);
    }
    return services;
  }
}

/** Whether another Compose file of the project includes the one being read. */
export function isIncluded(context: ReadContext): boolean {
  const including = context.search("include:").filter((file) => /^include:/m.test(file.text) && mayBeCompose({ file }));
  return including.some((file) => {
    const project = new Project(file, context);
    project.load([file]);
    return file.absolutePath !== context.file.absolutePath && project.included.has(context.file.absolutePath);
  });
}

/** The services that a file defines or changes. `merged` says that they are also read with the file beneath it. */
export function servicesOf(file: SourceFile, context: ReadContext): { services: Service[]; merged: boolean } {
  const project = new Project(file, context);
  const name = baseName(file);
  if (BASE_NAMES.includes(name)) {
    const override = project.find(BASE_NAMES.map((base) => base.replace(".", ".override.")));
    return { services: [...project.load([file, override]).values()], merged: false };
  }
  const services = [...project.load([file]).values()];
  const base = /compose/.test(name) ? project.find(BASE_NAMES) : undefined;
  const beneath = new Project(file, context);
  const lowers = beneath.load([base]);
  if (beneath.included.has(file.absolutePath)) return { services, merged: true };
  const merged = base !== undefined && BASE_NAMES.includes(name.replace(".override.", "."));
  // Compose refuses a service with no image, so a file that has one is only run over another.
  const partial = merged || !servicesIn(project.parse(file)).every(hasOrigin);
  return {
    merged,
    services: services.map((service) => {
      const lower = lowers.get(service.name);
      if (lower && partial) return over(lower, service);
      const alone = !lower && ORIGINS.some((key) => valueAt(service, key));
      return alone ? service : { ...service, missing: "its file may be laid over another Compose file" };
    }),
  };
}

function textAt(service: Service, ...path: readonly string[]): string | undefined {
  const value = scalarValue(valueAt(service, ...path));
  return typeof value === "string" ? value : undefined;
}

/** The service whose `build` makes a service's image: itself, or another that names the same image. */
export function builderOf(service: Service, all: readonly Service[]): Service | undefined {
  if (valueAt(service, "build")) return service;
  const image = textAt(service, "image");
  return image ? all.find((one) => valueAt(one, "build") && textAt(one, "image") === image) : undefined;
}

export function dockerfileOf(builder: Service, context: ReadContext): SourceFile | undefined {
  const at = valueAt(builder, "build");
  const folder = textAt(builder, "build", "context") ?? ".";
  const path = posix.join(folder, textAt(builder, "build", "dockerfile") ?? "Dockerfile");
  return at && loadBeside(madeWord(path, at), context);
}

export function targetOf(builder: Service): string | undefined {
  return textAt(builder, "build", "target")?.toLowerCase();
}

/** Whether some Compose service builds a stage of the Dockerfile being read, and runs the command that it states. */
export function startsAsBuilt(stage: Start & { name?: string }, isLast: boolean, context: ReadContext): boolean {
  if (!stage.command && !stage.entrypoint) return false;
  const files = context.search("build:").filter((file) => /\.ya?ml$/.test(file.path) && mayBeCompose({ file }));
  return files.some((file) => {
    const { services } = servicesOf(file, context);
    return services.some((service) => {
      const builder = builderOf(service, services);
      if (!builder || valueAt(service, "entrypoint") || (valueAt(service, "command") && !stage.entrypoint))
        return false;
      const target = targetOf(builder);
      const isStage = target === undefined ? isLast : target === stage.name;
      return isStage && dockerfileOf(builder, context)?.absolutePath === context.file.absolutePath;
    });
  });
}
