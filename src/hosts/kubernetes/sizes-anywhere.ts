// The sizes and counts that a chart, an operator or a pipeline passes on to pods, where no table says who reads them.
import {
  allAmounts,
  type Amount,
  type Amounts,
  isExtended,
  isStandard,
  isTinyMemory,
  readAmounts,
  readQuantities,
  respelt,
} from "../../carriers/kubernetes/amounts.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { withUnknowns } from "../../carriers/templates/unknowns.js";
import { type Recorder, report } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { isSlip, nearest } from "../../model/spelling.js";
import { formatBytes, quote } from "../../model/wording.js";
import { listFaults } from "../../settings/check.js";
import type { Setting, Table } from "../../settings/table.js";
import { parseDocuments } from "../../syntax/document.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { entriesOf, type Entry, entryAt, itemsOf, type Node, nodeAt, scalarValue } from "../../value/node.js";
import { findOversize } from "../container/excess.js";
import { describeSizes } from "../container/topics.js";
import { describeMisspeltDevice, RULES } from "./resources.js";
import { describeAmounts } from "./size.js";

const RULE = "pod-settings";
const SIDES = ["limits", "requests"];
const NAMES = ["cpu", "memory", "ephemeral-storage"];

/** KubeSpawner's `ByteSpecification`, whose units are powers of 1024. */
function parseSpawnerSize(text: string, value: unknown): number | undefined {
  const [, number, unit = ""] = /^([\d.]+)([KMGT])$/.exec(text) ?? [];
  return typeof value === "number" ? value : Number(number) * 1024 ** ("KMGT".indexOf(unit) + 1) || undefined;
}

function* findSpawnerFaults(at: Node, kind: "cpus" | "memory"): Iterable<Problem> {
  const value =
    kind === "cpus" ? Number(scalarValue(at)) : (parseSpawnerSize(String(scalarValue(at)), scalarValue(at)) ?? 0);
  yield* findOversize(describeSizes({ [kind]: { value, at } }));
  if (kind === "memory" && value > 0 && value < 2 ** 20)
    yield { at, message: `this is ${formatBytes(value)} of memory`, help: `add the unit, as in ${value}G` };
}

const BYTES: Setting = {
  also: [""],
  unit: {
    name: "bytes, or a number with K, M, G or T",
    parse: parseSpawnerSize,
    help: () => "write a size such as 4G",
  },
  validate: (at) => findSpawnerFaults(at, "memory"),
};
const CPUS: Setting = { type: "number", also: [""], converts: true, validate: (at) => findSpawnerFaults(at, "cpus") };
const DEVICES: Setting = { validate: (node) => findOversize(describeAmounts(readQuantities(node).values(), "it")) };
const pair = (row: Setting, least: string, most: string): Setting["fields"] => ({
  [least]: { ...row, atMost: [most], outcome: "Kubernetes refuses the pod" },
  [most]: row,
});

const UNCLAIMED = { rules: { other: RULE }, onUnknown: "ignores", partial: true, layered: true } as const;
const SPAWNER = { ...UNCLAIMED, readBy: "KubeSpawner" };

/** By the key that they stand under. JupyterHub starts the notebooks' pods in the charts that bundle it with an engine. */
const TABLES = new Map<string, Table>([
  [
    "kubespawner_override",
    {
      ...SPAWNER,
      fields: {
        ...pair(BYTES, "mem_guarantee", "mem_limit"),
        ...pair(CPUS, "cpu_guarantee", "cpu_limit"),
        extra_resource_limits: DEVICES,
      },
    },
  ],
  [
    "singleuser",
    {
      ...SPAWNER,
      fields: {
        memory: { fields: pair(BYTES, "guarantee", "limit") },
        cpu: { fields: pair(CPUS, "guarantee", "limit") },
      },
    },
  ],
]);

/** A problem for which a pod's own check has a warning too goes under that rule, so that the two are one finding. */
type Slip = Problem & { readonly rule?: string };

/** What stays a slip whatever a chart does with the block. Outside an object, a chart may add a bare number's unit. */
function findBlockFaults(block: Node, isObject: boolean): Slip[] {
  const { limits, requests, strays } = readAmounts(block);
  const isBare = ({ name, text }: Amount): boolean => !isObject && !name.includes("/") && /^[\d.]+$/.test(text);
  const isTelling = (amount: Amount): boolean => {
    const { name, text, value } = amount;
    if (!isStandard(name))
      return name.includes("/") ? typeof value === "number" : name !== "cpus" && !!nearest(name, NAMES);
    if (typeof value !== "number") return respelt(text) !== undefined;
    // Small agents do ask for as little as 5Mi.
    return !isTinyMemory(amount) || (value < 2 ** 20 && !isBare(amount));
  };
  const keep = (side: Amounts["limits"]): Amounts["limits"] => new Map([...side].filter(([, one]) => isTelling(one)));
  const misspelt = strays.filter(({ name, value }) => value.kind === "mapping" && nearest(name, SIDES));
  const amounts = { limits: keep(limits), requests: keep(requests), strays: misspelt, ofPod: true };
  // A count of CPUs beside a quantity of memory is a quantity too.
  const inOwnUnits = allAmounts({ ...amounts, limits, requests }).some((one) => one.name === "memory" && isBare(one));
  // A device's request is left to its limit.
  const devices = [...amounts.limits].filter(([name]) => isExtended(name));
  const sides = inOwnUnits ? [devices] : [amounts.limits, [...amounts.requests, ...devices]];
  const sizes = sides.map((side) => new Map(side).values());
  const oversize = sizes.flatMap((side) => findOversize(describeAmounts(side, "it")));
  return [
    ...RULES.flatMap(({ check, weak }) => (weak ? [] : [...check(amounts)])),
    ...oversize.map((problem) => ({ ...problem, rule: "oversized" })),
  ];
}

const BOUND = /^(min|max)[_-]?(replicas|replicaCount|size|count|nodes|workers|instances|capacity)$/i;
const TWINS: Readonly<Record<string, string>> = { min: "max", Min: "Max", max: "min", Max: "Min" };

/** A bound on a count has a twin, which is near its name. */
function* findEntryFaults({ name, key, value }: Entry, holder: Node): Iterable<Slip> {
  const amount = value.kind === "scalar" ? Number(value.value ?? NaN) : NaN;
  const device = amount >= 0 && describeMisspeltDevice(name, key);
  if (device) yield { ...device, rule: "misspelt-device" };
  if (!BOUND.test(name)) return;
  const other = name.replace(/^.../, (word) => TWINS[word] ?? word);
  const twin = nodeAt(holder, other);
  const slip = twin ? undefined : entriesOf(holder).find((one) => !BOUND.test(one.name) && isSlip(one.name, other));
  if (slip)
    yield { at: slip.key, message: `${quote(slip.name)} is no twin of ${name}`, help: `did you mean ${quote(other)}?` };
}

/** Reports the slips anywhere in a document, and says whether there are any. Each gives way to a surer rule's finding. */
export function checkSizes(root: Node, recorder: Recorder): boolean {
  const isObject = entryAt(root, "apiVersion") !== undefined && entryAt(root, "kind") !== undefined;
  const problems: Slip[] = [];
  const seen = new Set<Node>();
  const visit = (node: Node): void => {
    if (node.kind === "scalar" || seen.size === seen.add(node).size) return;
    itemsOf(node).forEach(visit);
    for (const entry of entriesOf(node)) {
      const table = TABLES.get(entry.name);
      if (table) problems.push(...listFaults(entry.value, { ...table, title: entry.name }));
      const isBlock = /resources$/i.test(entry.name) || nodeAt(entry.value, "requests")?.kind === "mapping";
      if (isBlock) problems.push(...findBlockFaults(entry.value, isObject));
      problems.push(...findEntryFaults(entry, node));
      // What is under `deploy` is in Compose's units, and a status is what a cluster has taken.
      if (!(entry.name === "deploy" && nodeAt(entry.value, "resources")) && entry.name !== "status") visit(entry.value);
    }
  };
  visit(root);
  const places = new Set<number>();
  for (const { rule = RULE, ...problem } of problems.filter(({ at }) => places.size < places.add(at.start).size)) {
    // A chart may want the value as it is written.
    const unsafe = problem.fix && { fix: { ...problem.fix, safe: false } };
    report(recorder, rule, { ...problem, ...unsafe, severity: "warning" });
  }
  return problems.length > 0;
}

/** Nothing here says whose the file is, so it counts as read only if it has a slip. */
export function read(context: ReadContext): Outcome {
  const { documents } = context.parse(context.format === "json" ? parseDocuments : parseYaml);
  const faulty = withUnknowns(documents, context.file).filter((document) => checkSizes(document, context));
  return faulty.length > 0 ? { kind: "kubernetes", partly: true } : undefined;
}
