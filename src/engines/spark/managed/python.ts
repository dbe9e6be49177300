// The values that a Python program hands to a platform, through its SDK or through Airflow's operators.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import type { Span } from "../../../model/source.js";
import { comesFrom, distinctCalls } from "../../../value/calls.js";
import { type Call, type Mapping, type Node, scalarOf } from "../../../value/node.js";
import { dottedNames, makerOf, methodOf, type Program, receiverOf } from "../../../value/program.js";
import { PROGRAM_WORDS } from "../detect.js";
import { Found, replaceNodes } from "./fields.js";
import { findIn } from "./find.js";

const REQUEST_KEYS = ["cluster_config", "job_flow_overrides"];

/** The class or function that a call is of. Airflow's `Operator.partial(…)` takes the operator's arguments. */
function calleeName(call: Call): string {
  const own = methodOf(call) === "partial" ? receiverOf(call) : undefined;
  return dottedNames(own)[0]?.replace(/.*\./, "") ?? methodOf(call) ?? "";
}

function isTelling(name: string): boolean {
  return PROGRAM_WORDS.test(`${name}=`) || REQUEST_KEYS.includes(name);
}

function isRequest(call: Call): boolean {
  return isTelling(calleeName(call)) || call.keywords.entries.some(({ name }) => isTelling(name));
}

function placeKey({ file, start, end }: Span): string {
  return `${file.path}:${start}:${end}`;
}

/** Makes trees of a program's values. A class's keyword arguments are its fields, as in the platforms' SDKs. */
class TreeMaker {
  /** The places of the dicts, lists and calls that are part of some tree. */
  readonly used = new Set<string>();
  private readonly trees = new Map<Call, Node>();

  private readonly expand = (node: Node): Node | undefined => {
    if (node.kind === "mapping" || node.kind === "sequence") this.used.add(placeKey(node));
    if (node.kind === "unknown" && node.choices)
      return { ...node, choices: node.choices.map((one) => this.value(one)) };
    const call = makerOf(node);
    if (!call) return undefined;
    // Airflow's ClusterGenerator(…).make() gives a cluster's config.
    const receiver = methodOf(call) === "make" ? receiverOf(call) : undefined;
    if (receiver) return this.expand(receiver);
    if (!/^[A-Z]/.test(calleeName(call)) || call.keywords.entries.length === 0) return undefined;
    this.used.add(placeKey(call));
    return this.call(call);
  };

  value(node: Node): Node {
    return replaceNodes(node, this.expand);
  }

  call(call: Call): Node {
    const { callee, keywords, file, start, end } = call;
    const operator = { name: "operator", key: scalarOf(callee, "operator"), value: scalarOf(callee, calleeName(call)) };
    const fields = (): Mapping["entries"] => keywords.entries.map((one) => ({ ...one, value: this.value(one.value) }));
    const tree = this.trees.get(call) ?? { ...keywords, file, start, end, entries: [...fields(), operator] };
    this.trees.set(call, tree);
    return tree;
  }
}

/** Reads the calls that hand values to a platform, and then the dicts that no such call is seen to get. */
export function read(program: Program, context: ReadContext): Outcome {
  const [found, maker] = [new Found(context), new TreeMaker()];
  const trees: Node[] = [];
  // A call comes after those in its arguments, and after those whose results it takes.
  for (const call of distinctCalls(program.calls.filter(isRequest)).reverse())
    if (comesFrom(call, program.file) && !maker.used.has(placeKey(call))) trees.push(maker.call(call));
  const passed = program.calls.flatMap(({ args, keywords }) => [
    ...args.items,
    ...keywords.entries.map(({ value }) => value),
  ]);
  // The largest first, so that a part is read with its whole. What a call got counts before what is left in the end.
  const blocks = [...passed, ...program.literals()].sort((a, b) => b.end - b.start - (a.end - a.start));
  for (const node of blocks) {
    const isBlock = node.kind === "mapping" || node.kind === "sequence";
    if (isBlock && node.file === program.file && !maker.used.has(placeKey(node))) trees.push(maker.value(node));
  }
  for (const tree of trees.reverse()) findIn(tree, found);
  return found.record("python");
}
