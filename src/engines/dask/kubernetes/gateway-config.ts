// The Python that configures dask-gateway, in a dask_gateway_config.py or under `extraConfig`.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { knownWord } from "../../../carriers/templates/unknowns.js";
import { entryOf } from "../../../hosts/kubernetes/build.js";
import { type Recorder, reportAll, SKIPPED } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { append } from "../../../model/lists.js";
import { parseQuantity } from "../../../model/quantity.js";
import type { SourceFile } from "../../../model/source.js";
import { isSlip } from "../../../model/spelling.js";
import { embeddedFile } from "../../../model/word.js";
import { checkSettings } from "../../../settings/check.js";
import { type Dialect, refine, type Setting, type Table } from "../../../settings/table.js";
import { type Call, entriesOf, type Entry, mappingOf, type Node, scalarValue } from "../../../value/node.js";
import { isNamed, methodOf, originOf, type Program } from "../../../value/program.js";
import { findTinySize, generatedRows, LEAST_USABLE_BYTES } from "../tables.js";

export const KINDS = ["cores", "memory"] as const;
export type SizeKind = (typeof KINDS)[number];

/** What a worker or a scheduler asks for if the values do not say. */
export const DEFAULT_REQUEST = { cores: 1, memory: "2G" } as const;

/** An amount as the gateway's `Float` and `MemoryLimit` traits read it; undefined where they refuse it. */
export function parseAmount(kind: SizeKind, value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0 ? value : undefined;
  const [, number, suffix = ""] = /^(\d+\.?\d*|\.\d+) *([KMGT])$/.exec(String(value)) ?? [];
  return kind === "memory" && number ? Math.trunc(Number(number) * 1024 ** ("KMGT".indexOf(suffix) + 1)) : undefined;
}

/** An amount that has no finding of its own, or else NaN. */
export function readSound(kind: SizeKind, node: Node | undefined): number {
  const value = parseAmount(kind, scalarValue(node));
  return value && (kind === "cores" || value >= LEAST_USABLE_BYTES) ? value : NaN;
}

function adviseOnMemory(text: string): string {
  const [, number, unit] = /^([\d.]+) *([kmgt]?)i?b?$/i.exec(text) ?? [];
  if (number && !unit) return `add the unit, as in ${number}${Number(number) < 500 ? "G" : "M"}`;
  return `write ${number && unit ? number + unit.toUpperCase() : "a size such as 4G"}; its K, M, G and T are powers of 1024`;
}

export const AMOUNTS: Readonly<Record<SizeKind, Setting>> = {
  cores: {
    type: "number",
    least: 0,
    help: (text) => `write a number without quotes, such as ${parseQuantity(text) ?? 2}`,
  },
  memory: {
    unit: {
      name: "bytes, or a number with K, M, G or T",
      parse: (_, value) => parseAmount("memory", value),
      help: adviseOnMemory,
    },
    validate(at) {
      const tiny = findTinySize(at, "nothing can run in it", parseAmount("memory", scalarValue(at)));
      return tiny.map((problem) => ({ ...problem, help: adviseOnMemory(String(scalarValue(at))) }));
    },
  },
};

export const GATEWAY: Dialect = {
  readBy: "the gateway",
  rules: { key: "dask-gateway-key", other: "dask-gateway-size" },
  onUnknown: "ignores",
  partial: true,
};

/** The server's own settings for sizes, such as `worker_cores`, each with its role and its kind. */
export const SIZES = ["worker", "scheduler"].flatMap((role) =>
  KINDS.map((kind) => [`${role}_${kind}`, role, kind] as const),
);

/** What is set on the base class reaches every backend, of which Kubernetes' takes the most. */
function describeConfig(className: string): Table {
  const rows = generatedRows(className === "ClusterConfig" ? "KubeClusterConfig" : className);
  const crossed = "Kubernetes refuses the pod, unless the cluster's options change them";
  const sizes = SIZES.flatMap(([name, , kind]): [string, Setting][] => [
    [name, { ...AMOUNTS[kind], atMost: [`${name}_limit`], crossed }],
    [`${name}_limit`, AMOUNTS[kind]],
  ]);
  const fields = {
    ...Object.fromEntries(sizes.filter(([name]) => name in rows.fields)),
    cluster_max_memory: AMOUNTS.memory,
  };
  const subject = /(^|_)(cores?|cpus?|gpus?|mem|memory|threads|max|workers)(_|$)/;
  return refine(rows, { ...GATEWAY, title: className, subject, fields });
}

/** `Number.__init__` of options.py checks the default against the bounds, also where it is left at 0. */
function checkOption({ args, keywords }: Call, title: string, recorder: Recorder): void {
  const type = title === "Integer" ? "integer" : "number";
  const fields = {
    default: { type, default: 0, atMost: ["max"] },
    min: { type, atMost: ["default"] },
    max: { type },
  } as const;
  const placed = Object.keys(fields).flatMap((name, index) =>
    args.items.slice(index + 1, index + 2).map((value) => entryOf(name, value)),
  );
  const given = { ...keywords, entries: [...placed, ...keywords.entries], open: keywords.open ?? args.open };
  const rules = { other: GATEWAY.rules.other };
  checkSettings(given, { ...GATEWAY, title, noun: "argument", onUnknown: "refuses", rules, fields }, recorder);
}

/** A handler reads each option as an attribute, and fails on one that is declared under another spelling. */
function* findMisspeltOptions(options: readonly Call[], { text }: SourceFile): Iterable<Problem> {
  const names = options.flatMap(({ args }) => args.items.slice(0, 1));
  const read = new Set(text.match(/(?<=\boptions\.)\w+/g));
  const undeclared = [...read].filter((name) => !text.includes(`"${name}",`) && !text.includes(`'${name}',`));
  for (const at of names) {
    const name = String(scalarValue(at));
    const meant = !read.has(name) && undeclared.find((one) => isSlip(one, name));
    if (meant)
      yield { at, message: `the handler reads options.${meant}, and no option has that name`, help: `write ${meant}` };
  }
}

/** Checks the settings, options and handlers of a program, and returns the settings that it surely assigns. */
function checkProgram(program: Program, recorder: Recorder): Entry[] {
  const surely: Entry[] = [];
  const groups = new Map<string, Entry[]>();
  for (const change of program.changes) {
    const origin = originOf(change.object);
    const className = origin?.kind === "member" ? origin.name : "";
    if (change.kind !== "member" || change.key.kind !== "scalar") continue;
    if (!/^(Kube|Slurm|PBS|Yarn)?ClusterConfig$/.test(className)) continue;
    const entry = { name: String(change.key.value), key: change.key, value: change.value };
    append(groups, `${className} ${change.conditions.at(-1)?.start}`, entry);
    if (change.conditions.length === 0) surely.push(entry);
  }
  for (const [group, entries] of groups)
    if (entries[0])
      checkSettings(mappingOf(entries[0].key, entries, []), describeConfig(group.replace(/ .*/, "")), recorder);
  const options = program.calls.filter(({ callee }) =>
    isNamed(callee, /^dask_gateway_server\.options\.(Integer|Float)$/),
  );
  for (const option of options) checkOption(option, methodOf(option) ?? "", recorder);
  reportAll(recorder, "dask-gateway-key", findMisspeltOptions(options, program.file));
  // An options handler returns the settings of one cluster.
  for (const dict of /handler *=/.test(program.file.text) ? program.literals() : []) {
    const isReturned = /\breturn\s*$/.test(dict.file.text.slice(Math.max(0, dict.start - 20), dict.start));
    if (isReturned && entriesOf(dict).some(({ name }) => /^(worker|scheduler|cluster_max)_(cores|memory)/.test(name)))
      checkSettings(dict, { ...describeConfig("ClusterConfig"), subject: undefined }, recorder);
  }
  return surely;
}

export function read(program: Program, context: ReadContext): Outcome {
  checkProgram(program, context);
  return { kind: "python" };
}

/** The Python that the gateway runs after it has read the values. */
export interface ExtraConfig {
  readonly text: string;
  /** The settings that it surely assigns. */
  readonly assigned: ReadonlyMap<string, Node>;
}

export async function readExtraConfig(config: Node | undefined, context: ReadContext): Promise<ExtraConfig> {
  const texts = config?.kind === "mapping" ? config.entries.map(({ value }) => value) : [config];
  const words = texts.flatMap((node) => knownWord(node) ?? []);
  const assigned = new Map<string, Node>();
  for (const word of words.filter(({ text }) => /ClusterConfig\.|Options\(/.test(text))) {
    const { evaluatePython } = await import("../../../carriers/python/program.js");
    const program = await evaluatePython({ ...context, file: embeddedFile(word) }, [undefined]);
    if ("skipped" in program) context.record(SKIPPED, { at: word.at, reason: program.skipped });
    else for (const { name, value } of checkProgram(program, context)) assigned.set(name, value);
  }
  return { text: words.map(({ text }) => text).join("\n"), assigned };
}
