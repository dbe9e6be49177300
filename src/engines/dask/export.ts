import { poolNodes } from "../../formats/worker/reader.js";
import { UsageError } from "../../model/errors.js";
import type { Pool } from "../../model/pool.js";
import { quote } from "../../model/wording.js";
import { startOf } from "../../syntax/schema.js";
import { parseYaml, plainValue, yamlNumber } from "../../syntax/yaml/parse.js";
import { mergeAll } from "../../value/merge.js";
import { entriesOf, type Node, nodeAt, type Scalar } from "../../value/node.js";
import type { ExportForm } from "./export-forms.js";

export interface Exported {
  readonly text: string;
  /** What the file says that this form cannot. */
  readonly notes: readonly string[];
}

type ConfigMapping = Map<string, ConfigValue>;
type ConfigValue = Scalar["value"] | ConfigValue[] | ConfigMapping;

function settingOf(node: Node): ConfigValue {
  if (node.kind === "scalar") return node.value;
  return node.kind === "sequence" ? node.items.map(settingOf) : settingsIn(node);
}

function settingsIn(node: Node | undefined): ConfigMapping {
  return new Map(entriesOf(node).map(({ name, value }) => [name, settingOf(value)]));
}

function section(settings: ConfigMapping, name: string): ConfigMapping {
  const known = settings.get(name);
  const found = known instanceof Map ? known : new Map<string, ConfigValue>();
  settings.set(name, found);
  return found;
}

/** What belongs under `distributed`: the file's own block, then the pool's, then the pool's `worker`. */
function settingsOf(pool: Pool): ConfigMapping {
  const blocks = parseYaml(pool.at.file).documents.flatMap((root) => {
    const node = poolNodes(root).find((candidate) => startOf(candidate).start === pool.at.start);
    if (node?.kind !== "mapping") return [];
    const worker = node.entries.filter(({ name, value }) => name === "worker" && value.kind === "mapping");
    return [nodeAt(root, "distributed"), nodeAt(node, "distributed"), { ...node, entries: worker }];
  });
  const settings = settingsIn(mergeAll(blocks.filter((block) => block?.kind === "mapping")));
  const resources = new Map<string, ConfigValue>();
  for (const [name, { amount }] of pool.resources) {
    if (typeof amount !== "number")
      throw new UsageError(`the amount of ${quote(name)} is unusable, so it cannot be exported`);
    resources.set(name, amount);
  }
  section(settings, "worker").set("resources", resources);
  return settings;
}

/** A string that YAML and Python read alike, and that holds nothing a terminal would obey. */
function quoted(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028-\u202e\ufeff\ufffe\uffff]/g, escape);
}

function literal(value: ConfigValue, language: "yaml" | "python"): string {
  if (value instanceof Map)
    return `{${Array.from(value, ([key, item]) => `${quoted(key)}: ${literal(item, language)}`).join(", ")}}`;
  if (Array.isArray(value)) return `[${value.map((item) => literal(item, language)).join(", ")}]`;
  if (typeof value === "string") return quoted(value);
  if (typeof value === "number" && Number.isFinite(value)) return yamlNumber(value);
  if (language === "yaml") return String(value).replace("Infinity", ".inf").replace("NaN", ".nan");
  if (typeof value === "number") return String(value).replace("Infinity", "1e999");
  return value === null ? "None" : value ? "True" : "False";
}

function yamlLines(settings: ConfigMapping, indent: string): string[] {
  return [...settings].flatMap(([name, value]) => {
    const key = /^[A-Za-z_][\w./-]*$/.test(name) && plainValue(name) === name ? name : quoted(name);
    const nested = value instanceof Map && value.size > 0;
    return nested
      ? [`${indent}${key}:`, ...yamlLines(value, `${indent}  `)]
      : [`${indent}${key}: ${literal(value, "yaml")}`];
  });
}

function shellWord(text: string): string {
  return /^[\p{L}\p{N}_=,./:+@%-]+$/u.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** Dask lower-cases a variable's name, so resources, and any other keys that would not survive, go in one value. */
function variableLines(name: string, value: ConfigValue): string[] {
  const splits =
    value instanceof Map &&
    !name.endsWith("__RESOURCES") &&
    [...value.keys()].every((key) => /^[a-z\d]+([-_][a-z\d]+)*$/.test(key));
  if (!splits) return [`export ${name}=${shellWord(literal(value, "python"))}`];
  return [...value].flatMap(([key, item]) => variableLines(`${name}__${key.toUpperCase().replaceAll("-", "_")}`, item));
}

function toArguments({ nthreads }: Pool, settings: ConfigMapping): Exported {
  const worker = section(settings, "worker");
  const items = Array.from(section(worker, "resources"), ([name, amount]) => {
    if (/[\s,=\p{C}]|^$/u.test(name))
      throw new UsageError(`--resources cannot carry the name ${quote(name)}; use --to dask-config or --to dask-env`);
    return `${name}=${literal(amount, "python")}`;
  });
  const words = [
    ...(typeof nthreads === "number" ? ["--nthreads", String(nthreads)] : []),
    ...(items.length > 0 ? ["--resources", items.join(",")] : []),
  ];
  const more = worker.size > 1 || [...settings.keys()].some((key) => key !== "worker" && key !== "version");
  const notes = more
    ? ["dask worker has no flags for memory thresholds or other settings; also use --to dask-env or --to dask-config"]
    : [];
  return { text: `${words.map(shellWord).join(" ")}\n`, notes };
}

/** A pool of a worker file, in a form that Dask reads. */
export function exportPool(pool: Pool, form: ExportForm): Exported {
  const settings = settingsOf(pool);
  if (form === "dask-args") return toArguments(pool, settings);
  const lines =
    form === "dask-env"
      ? variableLines("DASK_DISTRIBUTED", settings)
      : yamlLines(new Map([["distributed", settings]]), "");
  const notes =
    typeof pool.nthreads === "number"
      ? [`Dask has no setting for threads; start the worker with --nthreads ${pool.nthreads}`]
      : [];
  return { text: `${lines.join("\n")}\n`, notes };
}
