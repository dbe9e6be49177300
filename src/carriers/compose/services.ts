import { baseName, type SourceFile, type Span, spanOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { entriesOf, type Entry, entryAt, type Node, nodeAt, stringAt } from "../../value/node.js";
import { parseYaml, type YamlFile } from "../../syntax/yaml/parse.js";
import type { ReadContext } from "../reader.js";
import { loadBeside } from "../referred.js";

/** One service, with what it extends and the override files laid over each other. */
export interface Service {
  readonly name: string;
  readonly at: Span;
  /** The last wins. */
  readonly layers: readonly Node[];
  /** Why there may be further layers. */
  readonly missing?: string;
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

/** The entries at a path that count, from the lowest layer up. `!override` and `!reset` drop those below them. */
export function entriesAt({ layers }: Service, ...path: readonly string[]): Entry[] {
  let entries: Entry[] = [];
  for (const layer of layers) {
    const tags = path.map((_, index) => {
      const { key } = entryAt(layer, ...path.slice(0, index + 1)) ?? {};
      return key && /^\s*:\s*!(reset|override)\b/.exec(key.file.text.slice(key.end, key.end + 40))?.[1];
    });
    if (tags.some(Boolean)) entries = [];
    const entry = entryAt(layer, ...path);
    if (entry && !tags.includes("reset")) entries.push(entry);
  }
  return entries;
}

export function valueAt(service: Service, ...path: readonly string[]): Node | undefined {
  return entriesAt(service, ...path).at(-1)?.value;
}

class Project {
  private readonly parsed = new Map<string, readonly Entry[]>();

  constructor(
    private readonly file: SourceFile,
    private readonly context: ReadContext,
  ) {
    if (file === context.file) this.parsed.set(file.absolutePath, servicesIn(context.parse(parseYaml)));
  }

  servicesOf(file: SourceFile): readonly Entry[] {
    const services = this.parsed.get(file.absolutePath) ?? servicesIn(parseYaml(file));
    this.parsed.set(file.absolutePath, services);
    return services;
  }

  find(names: readonly string[], from = this.file): SourceFile | undefined {
    for (const name of names) {
      const file = loadBeside(madeWord(name, spanOf(from, 0)), this.context);
      if (file) return file;
    }
    return undefined;
  }

  /** A service of one file, over those that it extends. */
  extended({ name, key, value }: Entry, depth = 0): Service {
    const own = { name, at: key, layers: [value] };
    const target = nodeAt(value, "extends");
    if (!target) return own;
    const path = stringAt(target, "file");
    const file = path === undefined ? target.file : this.find([path], target.file);
    const wanted = stringAt(value, "extends") ?? stringAt(target, "service");
    const parent = file && depth < MOST_EXTENDS ? this.servicesOf(file).find((one) => one.name === wanted) : undefined;
    if (!parent) return { ...own, missing: "the service that it extends was not found" };
    return over(this.extended(parent, depth + 1), own);
  }

  named(name: string, file: SourceFile | undefined): Service | undefined {
    const entry = file && this.servicesOf(file).find((one) => one.name === name);
    return entry && this.extended(entry);
  }
}

function over(lower: Service, upper: Service): Service {
  return { ...upper, layers: [...lower.layers, ...upper.layers], missing: upper.missing ?? lower.missing };
}

/** The services that a file defines or changes. `merged` says that they are also read with the file beneath it. */
export function servicesOf(file: SourceFile, context: ReadContext): { services: Service[]; merged: boolean } {
  const project = new Project(file, context);
  const entries = project.servicesOf(file);
  const services = entries.map((entry) => project.extended(entry));
  const name = baseName(file);
  if (BASE_NAMES.includes(name)) {
    const override = project.find(BASE_NAMES.map((base) => base.replace(".", ".override.")));
    const changed = services.map((service) => {
      const upper = project.named(service.name, override);
      return upper ? { ...over(service, upper), at: service.at } : service;
    });
    const added = (override ? project.servicesOf(override) : []).filter((one) => !project.named(one.name, file));
    return { services: [...changed, ...added.map((entry) => project.extended(entry))], merged: false };
  }
  const base = /compose/.test(name) ? project.find(BASE_NAMES) : undefined;
  const merged = base !== undefined && BASE_NAMES.includes(name.replace(".override.", "."));
  // Compose refuses a service with no image, so a file that has one is only run over another.
  const partial = merged || !entries.every(hasOrigin);
  return {
    merged,
    services: services.map((service) => {
      const lower = project.named(service.name, base);
      if (lower && partial) return over(lower, service);
      const alone = !lower && ORIGINS.some((key) => valueAt(service, key));
      return alone ? service : { ...service, missing: "its file may be laid over another Compose file" };
    }),
  };
}
