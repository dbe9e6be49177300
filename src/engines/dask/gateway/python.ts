// The Python that configures a gateway: a dask_gateway_config.py, or the chart's `extraConfig`.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import type { Recorder } from "../../../model/fact.js";
import { append } from "../../../model/lists.js";
import { checkSettings } from "../../../settings/check.js";
import { refine, type Setting, type Table } from "../../../settings/table.js";
import { type Entry, mappingOf, scalarOf } from "../../../value/node.js";
import { dottedNames, originOf, type Program } from "../../../value/program.js";
import { generatedRows } from "../tables.js";
import { GATEWAY, MEMORY } from "./sizes.js";

const crossed = "Kubernetes refuses the pod, unless the cluster's options change them";
/** The caps are compared by a rule of their own. */
const BY_HAND: Readonly<Record<string, Setting>> = {
  worker_cores: { atMost: ["worker_cores_limit"], crossed },
  scheduler_cores: { atMost: ["scheduler_cores_limit"], crossed },
  worker_memory: { ...MEMORY, atMost: ["worker_memory_limit"], crossed },
  scheduler_memory: { ...MEMORY, atMost: ["scheduler_memory_limit"], crossed },
  worker_memory_limit: MEMORY,
  scheduler_memory_limit: MEMORY,
  cluster_max_memory: MEMORY,
};

/** What is set on the base class reaches every backend, of which Kubernetes' takes the most. */
function configTable(className: string): Table {
  const rows = generatedRows(className === "ClusterConfig" ? "KubeClusterConfig" : className);
  const fields = Object.fromEntries(Object.entries(BY_HAND).filter(([name]) => name in rows.fields));
  const subject = /(^|_)(cores?|cpus?|gpus?|mem|memory|threads|max|workers)(_|$)/;
  return refine(rows, { ...GATEWAY, title: className, subject, fields });
}

/** `Number.__init__` of options.py checks the default against the bounds, also where it is left at 0. */
function optionTable(title: string): Table {
  const type = title === "Integer" ? "integer" : "number";
  const fields = {
    min: { type, atMost: ["default"] },
    default: { type, default: 0, atMost: ["max"] },
    max: { type },
  } as const;
  return { ...GATEWAY, title, noun: "argument", onUnknown: "refuses", rules: { other: GATEWAY.rules.other }, fields };
}

/** Checks the settings, options and handlers of a program, and returns the settings that it surely assigns. */
export function checkProgram(program: Program, recorder: Recorder): Entry[] {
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
      checkSettings(mappingOf(entries[0].key, entries, []), configTable(group.replace(/ .*/, "")), recorder);
  for (const { callee, args, keywords } of program.calls) {
    const type = /^dask_gateway_server\.options\.(Integer|Float)$/.exec(dottedNames(callee)[0] ?? "")?.[1];
    const placed = args.items.slice(1, 4).map((value, index) => {
      const name = ["default", "min", "max"][index] ?? "";
      return { name, key: scalarOf(value, name), value };
    });
    const given = { ...keywords, entries: [...placed, ...keywords.entries], open: keywords.open ?? args.open };
    if (type) checkSettings(given, optionTable(type), recorder);
  }
  // An options handler returns the settings of one cluster.
  for (const dict of /handler *=/.test(program.file.text) ? program.literals() : []) {
    const isReturned = /\breturn\s*$/.test(dict.file.text.slice(Math.max(0, dict.start - 20), dict.start));
    const isSettings = dict.kind === "mapping" && dict.entries.some(({ name }) => Object.hasOwn(BY_HAND, name));
    if (isReturned && isSettings)
      checkSettings(dict, { ...configTable("ClusterConfig"), subject: undefined }, recorder);
  }
  return surely;
}

export function read(program: Program, context: ReadContext): Outcome {
  checkProgram(program, context);
  return { kind: "python" };
}
