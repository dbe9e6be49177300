// The services of a Compose project: a file with what it includes, what they extend, its override file, and the
// Dockerfiles of their images.
import { posix } from "node:path";
import { baseName, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { parseOnce } from "../../syntax/parse-once.js";
import { parseYaml, type YamlFile } from "../../syntax/yaml/parse.js";
import { merge, type MergePolicy } from "../../value/merge.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  listIn,
  type Node,
  nodeAt,
  scalarValue,
  stringAt,
} from "../../value/node.js";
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

function over(lower: Service, upper: Service): Service {
  const fields = merge(lower.fields, upper.fields, POLICY) ?? upper.fields;
  const parts = [...lower.parts, ...upper.parts];
  return { ...lower, ...upper, fields, parts, missing: upper.missing ?? lower.missing };
}

function findBeside(names: readonly string[], from: SourceFile, context: ReadContext): SourceFile | undefined {
  return names.reduce<SourceFile | undefined>(
    (found, name) => found ?? loadBeside(madeWord(name, spanOf(from, 0)), context),
    undefined,
  );
}

function parseFile(file: SourceFile, context: ReadContext): YamlFile {
  return file.absolutePath === context.file.absolutePath ? context.parse(parseYaml) : parseOnce(parseYaml, file);
}

/** A service of one file, over those that it extends. */
function extend({ name, key, value }: Entry, context: ReadContext, depth = 0): Service {
  const own = { name, at: key, fields: normalise(value), parts: [value] };
  const target = nodeAt(value, "extends");
  if (!target) return own;
  const path = stringAt(target, "file");
  const file = path === undefined ? target.file : findBeside([path], target.file, context);
  const wanted = stringAt(value, "extends") ?? stringAt(target, "service");
  const parent =
    file && depth < MOST_EXTENDS && servicesIn(parseFile(file, context)).find((one) => one.name === wanted);
  if (!parent) return { ...own, missing: "the service that it extends was not found" };
  return over(extend(parent, context, depth + 1), own);
}

/** The services of files that are laid over each other, with those that they include. `included` gains those files' paths. */
function loadServices(
  files: readonly (SourceFile | undefined)[],
  context: ReadContext,
  included = new Set<string>(),
): Service[] {
  const services = new Map<string, Service>();
  const add = (upper: Service, replaces = false): void => {
    const lower = replaces ? undefined : services.get(upper.name);
    services.set(upper.name, lower ? { ...over(lower, upper), at: lower.at } : upper);
  };
  for (const file of files.filter((one) => one !== undefined)) {
    const parsed = parseFile(file, context);
    for (const item of itemsOf(nodeAt(parsed.documents[0], "include"))) {
      // The later files of one item are laid over the first.
      const found = listIn(nodeAt(item, "path") ?? item).map((path) =>
        findBeside([String(scalarValue(path))], file, context),
      );
      const fresh = found.filter((one) => one && included.size < included.add(one.absolutePath).size);
      const missing = found.includes(undefined) ? "a file that is laid over it was not found" : undefined;
      for (const service of loadServices(fresh, context, included))
        add({ includedBy: item, ...service, missing: service.missing ?? missing });
    }
    for (const entry of servicesIn(parsed)) add(extend(entry, context), tagOf(entry) !== undefined);
    for (const entry of entriesOf(nodeAt(parsed.documents[0], "services")))
      if (tagOf(entry) === "reset") services.delete(entry.name);
  }
  return [...services.values()];
}

/** Whether another Compose file of the project includes the one being read. */
export function isIncluded(context: ReadContext): boolean {
  const including = context.search("include:").filter((file) => /^include:/m.test(file.text) && mayBeCompose({ file }));
  return including.some((file) => {
    const included = new Set<string>();
    loadServices([file], context, included);
    return file.absolutePath !== context.file.absolutePath && included.has(context.file.absolutePath);
  });
}

/** The services that a file defines or changes. `merged` says that they are also read with the file beneath it. */
export function servicesOf(file: SourceFile, context: ReadContext): { services: Service[]; merged: boolean } {
  const name = baseName(file);
  if (BASE_NAMES.includes(name)) {
    const overrides = BASE_NAMES.map((base) => base.replace(".", ".override."));
    return { services: loadServices([file, findBeside(overrides, file, context)], context), merged: false };
  }
  const [services, included] = [loadServices([file], context), new Set<string>()];
  const base = /compose/.test(name) ? findBeside(BASE_NAMES, file, context) : undefined;
  const lowers = new Map(loadServices([base], context, included).map((one) => [one.name, one]));
  if (included.has(file.absolutePath)) return { services, merged: true };
  const merged = base !== undefined && BASE_NAMES.includes(name.replace(".override.", "."));
  // Compose refuses a service with no image, so a file that has one is only run over another.
  const partial = merged || !servicesIn(parseFile(file, context)).every(hasOrigin);
  const complete = (service: Service): Service => {
    const lower = lowers.get(service.name);
    if (lower && partial) return over(lower, service);
    const alone = !lower && ORIGINS.some((key) => nodeAt(service.fields, key));
    return alone ? service : { ...service, missing: "its file may be laid over another Compose file" };
  };
  return { merged, services: services.map(complete) };
}

/** The service whose `build` makes a service's image: itself, or another that names the same image. */
export function builderOf(service: Service, all: readonly Service[]): Service | undefined {
  if (nodeAt(service.fields, "build")) return service;
  const image = stringAt(service.fields, "image");
  return image ? all.find((one) => nodeAt(one.fields, "build") && stringAt(one.fields, "image") === image) : undefined;
}

export function dockerfileOf(builder: Service, context: ReadContext): SourceFile | undefined {
  const at = nodeAt(builder.fields, "build");
  const folder = stringAt(builder.fields, "build", "context") ?? ".";
  const path = posix.join(folder, stringAt(builder.fields, "build", "dockerfile") ?? "Dockerfile");
  return at && loadBeside(madeWord(path, at), context);
}

export function targetOf(builder: Service): string | undefined {
  return stringAt(builder.fields, "build", "target")?.toLowerCase();
}

/** Whether some Compose service builds a stage of the Dockerfile being read, and runs the command that it states. */
export function startsAsBuilt(stage: Start & { name?: string }, isLast: boolean, context: ReadContext): boolean {
  if (!stage.command && !stage.entrypoint) return false;
  const files = context.search("build:").filter((file) => /\.ya?ml$/.test(file.path) && mayBeCompose({ file }));
  return files.some((file) => {
    const { services } = servicesOf(file, context);
    return services.some((service) => {
      const builder = builderOf(service, services);
      if (!builder || nodeAt(service.fields, "entrypoint") || (nodeAt(service.fields, "command") && !stage.entrypoint))
        return false;
      const target = targetOf(builder);
      const isStage = target === undefined ? isLast : target === stage.name;
      return isStage && dockerfileOf(builder, context)?.absolutePath === context.file.absolutePath;
    });
  });
}
