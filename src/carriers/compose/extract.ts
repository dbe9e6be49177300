// What each service of a Compose file runs, and in which container, with the project's variables filled in.
import { baseName, lineOf, type Located, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { madeWord, splitAssignment, unknownWord, type Word, wordAt } from "../../model/word.js";
import { interpolate, type Lookup, parseDotenv } from "../../syntax/dotenv.js";
import { splitWords } from "../../syntax/shell/options.js";
import type { Environment, Surroundings, Variable } from "../../syntax/shell/script.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { entriesOf, itemsOf, listIn, type Node, nodeAt, scalarValue, stringAt, wordToNode } from "../../value/node.js";
import { amountIn, bytesIn, imageIn, npusIn, parseStart, unknownMounts } from "../docker/container.js";
import type { Stage } from "../docker/extract.js";
import type { Carried, Container } from "../input.js";
import type { ReadContext } from "../reader.js";
import { loadBeside } from "../referred.js";
import { alsoReadElsewhere, carriedScripts } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";
import { builderOf, dockerfileOf, isIncluded, type Service, servicesOf, tagOf, targetOf } from "./services.js";

/** Reads the fields of one service, with the project's variables filled in. */
class ServiceFields {
  private unreadFile: string | undefined;

  constructor(
    readonly service: Service,
    private readonly lookup: Lookup,
    private readonly surroundings: Surroundings,
    private readonly context: ReadContext,
  ) {}

  word(node: Node | undefined): Word | undefined {
    if (node?.kind !== "scalar" || node.value === null) return undefined;
    // Compose hands on the number that YAML reads, so 2.0 becomes "2".
    const isNumber = typeof node.value === "number" && /^[\d.]+$/.test(textOf(node));
    const text = typeof node.value === "string" || isNumber ? String(node.value) : textOf(node);
    const written = isNumber ? madeWord(text, node) : wordAt(text, node);
    return interpolate(written, this.lookup, this.surroundings);
  }

  field(...path: readonly string[]): Word | undefined {
    return this.word(nodeAt(this.service.fields, ...path));
  }

  private items(...path: readonly string[]): readonly Node[] {
    return itemsOf(nodeAt(this.service.fields, ...path));
  }

  /** `command` or `entrypoint`; undefined if the image's own holds. */
  argumentList(key: string): Word[] | undefined {
    const node = nodeAt(this.service.fields, key);
    if (node?.kind === "sequence") return node.items.map((item) => this.word(item) ?? unknownWord(item));
    const line = this.word(node);
    if (!line) return undefined;
    const words = splitWords(line);
    // Such a line only works in an image whose entry point hands it to a shell.
    const needsShell = words.some(({ at }) => /^(&&?|\|\|?|2?>.*)$|;$/.test(textOf(at)));
    return needsShell ? [madeWord("sh", line.at), madeWord("-c", line.at), line] : words;
  }

  /** A field that is either a mapping or a list of `NAME=value`. A name alone takes the project's value. */
  variables(...path: readonly string[]): Variable[] {
    const variable = (name: Word, value: Word | undefined): Variable => ({
      name: name.text,
      at: name.at,
      value: value ?? this.lookup(name.text) ?? unknownWord(name.at),
    });
    const variables = new Map<string, Variable>();
    for (const item of this.items(...path)) {
      const word = this.word(item);
      const parts = word && splitAssignment(word);
      if (word) variables.set((parts?.name ?? word).text, variable(parts?.name ?? word, parts?.value));
      for (const entry of entriesOf(item)) {
        if (tagOf(entry) === "reset") variables.delete(entry.name);
        else variables.set(entry.name, variable(madeWord(entry.name, entry.key), this.word(entry.value)));
      }
    }
    return [...variables.values()];
  }

  environment(ofImage: Environment): Environment {
    const environment = new Map(ofImage);
    for (const item of this.items("env_file")) {
      const path = this.word(nodeAt(item, "path") ?? item);
      const file = path && loadBeside(path, this.context);
      if (file)
        for (const [name, variable] of parseDotenv(file, this.lookup, this.surroundings))
          environment.set(name, variable);
      else {
        this.unreadFile = "a file in its env_file was not found";
        for (const variable of environment.values())
          environment.set(variable.name, { ...variable, value: unknownWord(variable.at) });
      }
    }
    for (const variable of this.variables("environment")) environment.set(variable.name, variable);
    return environment;
  }

  private gpus(): Located<number> | undefined {
    const devices = this.items("deploy", "resources", "reservations", "devices").filter((device) =>
      itemsOf(nodeAt(device, "capabilities")).some((capability) => scalarValue(capability) === "gpu"),
    );
    const [device, ...others] = [...devices, ...this.items("gpus")];
    const ids = nodeAt(device, "device_ids");
    if (others.length > 0) return undefined;
    if (!ids) return amountIn(this.word(nodeAt(device, "count")));
    const single = itemsOf(ids).every((id) => /^[\w-]+$/.test(this.word(id)?.text ?? ""));
    return single && itemsOf(ids).length > 0 ? { value: itemsOf(ids).length, at: ids } : undefined;
  }

  /** Whether a script or the project's manual starts it with `--scale`. */
  private isScaled(): boolean {
    const { name } = this.service;
    if (nodeAt(this.service.fields, "container_name")) return false;
    const scales = (line: string): boolean => line.includes(`${name}=`);
    return this.context
      .search("scale")
      .some(({ text }) => text.match(/(--|(compose|service) )scale\b.*/g)?.some(scales));
  }

  private replicas(): number | undefined {
    if (this.isScaled()) return undefined;
    const count = this.field("deploy", "replicas") ?? this.field("scale");
    if (count) return /^\d{1,9}$/.test(count.text) ? Number(count.text) : undefined;
    return this.service.missing || this.field("deploy", "mode")?.text === "global" ? undefined : 1;
  }

  /** Only the sizes are filled in, since each use of an example's variable is recorded as an assumption. */
  fillSizes(node: Node): Node {
    const word = String(scalarValue(node)).includes("$") && this.word(node);
    if (word) return wordToNode(word);
    if (node.kind === "sequence") return { ...node, items: node.items.map((item) => this.fillSizes(item)) };
    if (node.kind !== "mapping") return node;
    const isSize = /^(deploy|resources|limits|reservations|devices|count|replicas|scale|cpus|shm_size|mem\w+)$/;
    const entries = node.entries.map((one) =>
      isSize.test(one.name) ? { ...one, value: this.fillSizes(one.value) } : one,
    );
    return { ...node, entries };
  }

  /** Call it after `environment`. `base` is the image that its Dockerfile starts from. */
  container(base: Word | undefined): Container {
    const { name, at, missing } = this.service;
    const aliases = this.items("networks")
      .flatMap(entriesOf)
      .flatMap(({ value }) => itemsOf(nodeAt(value, "aliases")).map((alias) => this.word(alias)));
    const names = [this.field("hostname"), this.field("container_name"), ...aliases].flatMap((one) => one?.value ?? []);
    const mounts = [...this.items("volumes").map(textOf), ...this.items("configs").map(() => "config")];
    const replicas = (): number | undefined => this.replicas();
    return {
      name,
      at,
      // It searches the project, so it is worked out only for a service that some reader takes.
      get replicas() {
        return replicas();
      },
      image: imageIn(this.field("image") ?? base),
      cpus: amountIn(this.field("deploy", "resources", "limits", "cpus") ?? this.field("cpus")),
      memoryBytes: bytesIn(this.field("deploy", "resources", "limits", "memory") ?? this.field("mem_limit")),
      gpus: this.gpus(),
      devices: npusIn(this.items("devices").map((device) => this.word(device))),
      hostNames: [...new Set([name, ...names])],
      unknownConfig: missing ?? this.unreadFile ?? unknownMounts(mounts),
    };
  }
}

/** What a project commits in place of a `.env` that git ignores. */
const ENV_FILES = [".env", ".env.example", ".env.sample", ".env.template", ".env.dist"];

/** The variables that Compose fills into its files. */
function projectVariables(beside: SourceFile, context: ReadContext, surroundings: ProjectSurroundings): Lookup {
  for (const name of ENV_FILES) {
    const file = loadBeside(madeWord(name, spanOf(beside, 0)), context);
    if (!file) continue;
    const variables = parseDotenv(file, () => undefined, surroundings);
    return (wanted) => {
      const value = variables.get(wanted)?.value;
      if (name === ".env") return value;
      // An example's text is often only a hint of what to write.
      if (!value || !/\d/.test(value.text)) return undefined;
      surroundings.assume(value, `if .env is a copy of ${name}`);
      return value;
    };
  }
  return () => undefined;
}

/** An included file has variables of its own, beneath those of the project that includes it. */
function includedVariables(
  { at, includedBy }: Service,
  outer: Lookup,
  context: ReadContext,
  surroundings: ProjectSurroundings,
): Lookup {
  if (!includedBy) return outer;
  const [stated, folder] = [nodeAt(includedBy, "env_file"), stringAt(includedBy, "project_directory")];
  const paths = stated ? listIn(stated).map(scalarValue) : folder ? [`${folder}/.env`] : [];
  const files = paths.flatMap((path) => loadBeside(madeWord(String(path), includedBy), context) ?? []);
  const variables = new Map(files.flatMap((file) => [...parseDotenv(file, outer, surroundings)]));
  const own =
    paths.length > 0 ? (name: string) => variables.get(name)?.value : projectVariables(at.file, context, surroundings);
  return (name) => outer(name) ?? own(name);
}

/** The stage of a Dockerfile that a service builds. */
async function imageOf(builder: ServiceFields, context: ReadContext): Promise<Stage | undefined> {
  const file = dockerfileOf(builder.service, context);
  if (!file) return undefined;
  const given = new Map(builder.variables("build", "args").map((variable) => [variable.name, variable]));
  const { stages } = (await import("../docker/extract.js")).buildOf(file, new ProjectSurroundings(context), given);
  const target = targetOf(builder.service);
  return stages.findLast(({ name }) => target === undefined || name === target);
}

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file } = context;
  const { fault } = context.parse(parseYaml);
  if (fault) {
    const skipped = `a Compose file that does not parse: line ${lineOf(fault.at)}: ${fault.message}`;
    return /compose|stack/.test(baseName(file)) ? [{ kind: "script", unreadable: { skipped } }] : [];
  }
  const { services, merged } = servicesOf(file, context);
  const onHost = new ProjectSurroundings(context, true);
  const shared = projectVariables(file, context, onHost);
  const images = new Map<unknown, Stage | undefined>();
  const carried: Carried[] = [];
  const filled: Node[] = [];
  let included: boolean | undefined;
  for (const service of services) {
    const lookup = includedVariables(service, shared, context, onHost);
    const builder = builderOf(service, services);
    if (builder && !images.has(builder))
      images.set(builder, await imageOf(new ServiceFields(builder, lookup, onHost, context), context));
    const image = images.get(builder);
    const fields = new ServiceFields(service, lookup, onHost, context);
    const environment = fields.environment(image?.environment ?? new Map());
    const [entrypoint, command] = [fields.argumentList("entrypoint"), fields.argumentList("command")];
    // An entry point of the service's own also drops the image's command.
    const start = {
      environment,
      entrypoint: entrypoint ?? image?.entrypoint,
      command: command ?? (entrypoint ? undefined : image?.command),
    };
    const text = [service.name, image?.base?.text, ...service.parts.map(textOf)].join("\n");
    const container = Object.assign(fields.container(image?.base), { services: filled });
    filled.push(fields.fillSizes(service.fields));
    carried.push(...carriedScripts(await parseStart(start, onHost), text, container));
  }
  return alsoReadElsewhere(carried, () => merged || (included ??= isIncluded(context)));
}
