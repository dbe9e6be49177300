// Required affinities, as conditions on the labels of nodes.
import type { LabelRequirement, Selector } from "../../../model/constraints.js";
import type { Need } from "../../../model/request.js";
import type { Span } from "../../../model/source.js";
import { type Node, scalarValue } from "../../../value/node.js";
import { argumentOf, dottedNames, makerOf } from "../../../value/program.js";

type Operator = Exclude<LabelRequirement["operator"], "Gt" | "Lt">;

/** A required affinity. Without `labels`, which nodes meet it is not known. */
export interface Affinity {
  readonly at: Span;
  /** All must hold. */
  readonly labels?: readonly (LabelRequirement & { readonly operator: Operator })[];
  readonly anti?: boolean;
}

/** By Python's and Java's constants, and by C++'s classes. */
const OPERATORS: readonly (readonly [RegExp, Operator])[] = [
  [/^(LABEL_IN|LabelInOperator)$/, "In"],
  [/^(LABEL_NOT_IN|LabelNotInOperator)$/, "NotIn"],
  [/^(LABEL_EXISTS|LabelExistsOperator)$/, "Exists"],
  [/^(LABEL_NOT_EXISTS|LabelDoesNotExistOperator)$/, "DoesNotExist"],
];
const OPPOSITES = { In: "NotIn", NotIn: "In", Exists: "DoesNotExist", DoesNotExist: "Exists" } as const;

/** A node gives itself these when it starts. */
const OWN_LABELS = ["NODE_ID", "HOST_IP"];

function lastName(node: Node | undefined): string {
  return dottedNames(node)[0]?.split(".").at(-1) ?? "";
}

/** The items of a list, with one more for those that cannot be read. Any other value is its own only item. */
function listItems(node: Node): readonly Node[] {
  return node.kind === "sequence" ? [...node.items, ...(node.open ? [node.open] : [])] : [node];
}

function readRequirement(node: Node): NonNullable<Affinity["labels"]>[number] | undefined {
  const call = makerOf(node);
  if (!call) return undefined;
  const isGeneral = lastName(call.callee) === "LabelOperator";
  const name = lastName(isGeneral ? argumentOf(call, "operator_type", 0) : call.callee);
  const operator = OPERATORS.find(([pattern]) => pattern.test(name))?.[1];
  const at = argumentOf(call, "key", Number(isGeneral));
  const list = argumentOf(call, "values", Number(isGeneral) + 1);
  const key = scalarValue(at);
  const values = list ? listItems(list).map(scalarValue) : [];
  if (!operator || typeof key !== "string" || OWN_LABELS.includes(key)) return undefined;
  return values.every((value) => typeof value === "string") ? { key, operator, values, at } : undefined;
}

/** One affinity from its parts; none if it is only preferred. `type` may be the constant's name. */
export function makeAffinity(at: Span, kind: string, type: Node | string | undefined, operators?: Node): Affinity[] {
  const strength = typeof type === "string" ? type : lastName(type);
  if (strength.startsWith("PREFERRED")) return [];
  // The labels of instances come and go with the instances.
  if (kind !== "RESOURCE" || !strength.startsWith("REQUIRED") || !operators) return [{ at }];
  const labels = listItems(operators).map(readRequirement);
  const isKnown = labels.length > 0 && labels.every((one) => one !== undefined);
  return [isKnown ? { at, labels, anti: strength.endsWith("ANTI") } : { at }];
}

/** The required ones in a list of affinities, or in one. */
export function readAffinities(node: Node): Affinity[] {
  return listItems(node).flatMap((item) => {
    const call = makerOf(item);
    const name = lastName(call?.callee);
    const [, kind, type] = /^(RESOURCE|INSTANCE)(\w+)AFFINITY$/.exec(name.toUpperCase()) ?? [];
    if (call && kind) return makeAffinity(call, kind, type, call.args.items[0]);
    if (!call || name !== "Affinity") return { at: item };
    const parameters = ["affinity_kind", "affinity_type", "label_operators"];
    const [first, second, third] = parameters.map((keyword, index) => argumentOf(call, keyword, index));
    return makeAffinity(call, lastName(first), second, third);
  });
}

/** What some affinities demand of a node's labels. Any one of the plain ones will do. */
export function selectNodes(affinities: readonly Affinity[]): { selectors: Selector[]; doubts: Need[] } {
  const antis = affinities.filter(({ anti }) => anti);
  // How several anti-affinities combine depends on the options' priority flags.
  const unknown = affinities.find(({ labels }) => !labels) ?? antis[1];
  if (unknown) {
    const reason = "which nodes meet its affinities is known only at run time";
    return { selectors: [], doubts: [{ kind: "unknown", at: unknown.at, reason }] };
  }
  const wanted = affinities.flatMap(({ anti, labels }) => (anti || !labels ? [] : [labels]));
  const avoided = antis.flatMap(({ labels = [] }) =>
    labels.map((one) => [{ ...one, operator: OPPOSITES[one.operator] }]),
  );
  return { selectors: [wanted, avoided].filter((terms) => terms.length > 0), doubts: [] };
}
