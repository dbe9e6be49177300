import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { LIMITS } from "../../../model/limits.js";
import { unknownWord } from "../../../model/word.js";
import type { Call, Expression, Module } from "../../../syntax/python/module.js";
import { dottedNames, methodOf, receiverOf } from "../../../syntax/python/names.js";
import { type Fields, fieldsOf, follow, itemsOf, keywordsOf, valueOf } from "../../../syntax/python/values.js";
import { WordReader } from "../../../syntax/python/words.js";
import { sequenceOf } from "../../../syntax/edit.js";
import { type Mapping, mappingOf, type Node, scalarOf, unknownAt } from "../../../value/node.js";
import { PROGRAM_WORDS } from "../detect.js";
import { findIn } from "./find.js";
import { Found } from "./found.js";
import { toNode } from "./fields.js";

/** Names can double a value at each step. */
const MOST_NODES = 200_000;

function calleeOf(call: Call): string {
  const own = methodOf(call) === "partial" ? (receiverOf(call) ?? call.callee) : call.callee;
  return dottedNames(own)[0]?.replace(/.*\./, "") ?? methodOf(call) ?? "";
}

/** Makes trees of a program's values. A class's keyword arguments are its fields, as in the platforms' SDKs. */
class TreeMaker {
  /** The dicts, lists and calls that are part of some tree. */
  readonly used = new Set<Expression>();
  private left = MOST_NODES;

  constructor(private readonly module: Module) {}

  private mapping(at: Expression, { fields, open }: Fields, depth: number): Mapping {
    const entries = Array.from(fields, ([name, { key, value }]) => ({ name, key, value: this.node(value, depth + 1) }));
    return { ...mappingOf(at, entries, []), open: open && unknownAt(open, "it is worked out at run time") };
  }

  call(call: Call, depth = 0): Node {
    this.used.add(call);
    const operator = {
      name: "operator",
      key: scalarOf(call.callee, "operator"),
      value: scalarOf(call.callee, calleeOf(call)),
    };
    const own = this.mapping(call, keywordsOf(this.module, call), depth);
    return { ...own, entries: [...own.entries, operator] };
  }

  private list(origin: Expression, depth: number): Node | undefined {
    const items = itemsOf(this.module, origin);
    const isPlain = items?.every(({ kind }) => kind !== "operation") ?? false;
    const hasParts = items?.some((item) => /^(dict|call)$/.test(follow(this.module, item).kind) && this.isObject(item));
    if (items && (isPlain || hasParts))
      return sequenceOf(
        origin,
        items.map((item) => this.node(item, depth + 1)),
      );
    const words = new WordReader(this.module).list(origin);
    return words && sequenceOf(origin, words.map(toNode));
  }

  private isObject(expression: Expression): boolean {
    const origin = follow(this.module, expression);
    if (origin.kind !== "call") return origin.kind === "dict";
    return /^(dict$|[A-Z])/.test(calleeOf(origin)) && origin.keywords.length > 0;
  }

  node(expression: Expression, depth = 0): Node {
    if (this.left-- < 0 || depth > LIMITS.depth) return toNode(unknownWord(expression));
    const { module } = this;
    const origin = follow(module, expression);
    this.used.add(origin);
    const fields = fieldsOf(module, origin);
    if (fields) return this.mapping(origin, fields, depth);
    if (origin.kind === "call") {
      // Airflow's ClusterGenerator(…).make() gives a cluster's config.
      const receiver = methodOf(origin) === "make" ? receiverOf(origin) : undefined;
      if (receiver) return this.node(receiver, depth + 1);
      if (this.isObject(origin)) return this.call(origin, depth);
    }
    const value = valueOf(module, expression);
    if (value.kind === "scalar" && typeof value.value !== "string") return value;
    return this.list(origin, depth) ?? toNode(new WordReader(module).text(expression));
  }
}

/** The dict or list that a constant is written in, however deep. */
function outermost(expression: Expression): Expression {
  const { parent } = expression;
  return parent?.kind === "dict" || parent?.kind === "list" ? outermost(parent) : expression;
}

/** Reads the calls that hand values to a platform, and then the dicts that no such call is seen to get. */
export function read(module: Module, context: ReadContext): Outcome {
  const [found, maker] = [new Found(context), new TreeMaker(module)];
  const isTelling = (text: unknown): boolean => typeof text === "string" && PROGRAM_WORDS.test(`${text}=`);
  const calls = module.calls.filter(
    (call) =>
      isTelling(calleeOf(call)) ||
      call.keywords.some(({ key }) => key?.kind === "constant" && (isTelling(key.value) || isRequestKey(key.value))),
  );
  const trees = [];
  // A call comes after those in its arguments, and after those whose results it takes.
  for (const call of calls.toReversed()) if (!maker.used.has(call)) trees.push(maker.call(call));
  const literals = new Set(module.constants.filter(({ value }) => isTelling(value)).map(outermost));
  for (const literal of [...literals].reverse())
    if (literal.kind !== "constant" && !maker.used.has(literal)) trees.push(maker.node(literal));
  for (const tree of trees.reverse()) findIn(tree, found);
  return found.record() ? { kind: "python" } : undefined;
}

function isRequestKey(name: unknown): boolean {
  return name === "cluster_config" || name === "job_flow_overrides";
}
