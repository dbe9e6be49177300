// The classes that hold a function's options in each language, and what a constructor, a setter or an assignment does to one.
import type { LabelRequirement, Selector } from "../../../model/constraints.js";
import type { Need } from "../../../model/request.js";
import type { Span } from "../../../model/source.js";
import {
  type Call,
  entryAt,
  itemsOf,
  mappingOf,
  type Node,
  type Scalar,
  scalarOf,
  scalarValue,
  type Unknown,
  unknownAt,
} from "../../../value/node.js";
import { argumentOf, type Change, dottedNames, makerOf, originOf } from "../../../value/program.js";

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
function makeAffinity(at: Span, kind: string, type: Node | string | undefined, operators?: Node): Affinity[] {
  const strength = typeof type === "string" ? type : lastName(type);
  if (strength.startsWith("PREFERRED")) return [];
  // The labels of instances come and go with the instances.
  if (kind !== "RESOURCE" || !strength.startsWith("REQUIRED") || !operators) return [{ at }];
  const labels = listItems(operators).map(readRequirement);
  const isKnown = labels.length > 0 && labels.every((one) => one !== undefined);
  return [isKnown ? { at, labels, anti: strength.endsWith("ANTI") } : { at }];
}

/** The required ones in a list of affinities, or in one. */
function readAffinities(node: Node): Affinity[] {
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

/** A field that holds one value. The last two are inside `resource_group_options`. */
type PlainField = "cpu" | "memory" | "cpuLimit" | "memoryLimit" | "bundleSize" | "groupName" | "bundleIndex";
export type Field = PlainField | "custom" | "affinities" | "group";

export interface OptionsClass {
  readonly name: RegExp;
  /** By the names that the language gives them. */
  readonly fields: ReadonlyMap<string, Field>;
  /** The constructor's parameters, as far as they matter. */
  readonly parameters: readonly string[];
}

function fields(names: Record<string, Field>): OptionsClass["fields"] {
  return new Map(Object.entries({ cpu: "cpu", memory: "memory", ...names }));
}

export const INVOKE_OPTIONS: OptionsClass = {
  name: /^yr\.(config\.)?InvokeOptions$/,
  fields: fields({
    cpu_limit: "cpuLimit",
    mem_limit: "memoryLimit",
    custom_resources: "custom",
    schedule_affinities: "affinities",
    resource_group_options: "group",
  }),
  parameters: ["cpu", "cpu_limit", "memory", "mem_limit", "concurrency", "custom_resources"],
};

export const FUNCTION_GROUP_OPTIONS: OptionsClass = {
  name: /^yr\.(config\.)?FunctionGroupOptions$/,
  fields: fields({ resources: "custom", scheduling_affinity_each_bundle_size: "bundleSize" }),
  parameters: ["cpu", "memory", "resources", "scheduling_affinity_type", "scheduling_affinity_each_bundle_size"],
};

export const GROUP_OPTIONS: OptionsClass = {
  name: /^yr\.(config\.)?ResourceGroupOptions$/,
  fields: new Map(Object.entries({ resource_group_name: "groupName", bundle_index: "bundleIndex" } as const)),
  parameters: ["resource_group_name", "bundle_index"],
};

/** Java's and C++'s. Its setters return the object, and a constructor's only argument is another such object. */
export const NATIVE_OPTIONS: OptionsClass = {
  name: /^(YR\.(Libruntime\.)?|([\w.]+\.)?yuanrong\.)?InvokeOptions(\.[bB]uilder)?$/,
  fields: fields({
    cpuLimit: "cpuLimit",
    memoryLimit: "memoryLimit",
    customResources: "custom",
    scheduleAffinities: "affinities",
  }),
  parameters: ["cpu", "memory", "cpuLimit", "memoryLimit", "customResources"],
};

/** One field is set, or a map or a list in one is added to. */
export interface Step {
  readonly at: Span;
  readonly field: Field;
  /** The field's name, as the program spells it. */
  readonly key: Scalar;
  readonly value: Node;
  /** "missing" leaves a key that is there as it is, as C++'s `insert` does. */
  readonly adds?: "all" | "missing";
  /** The required ones in `value`. */
  readonly affinities?: readonly Affinity[];
}

function makeStep(at: Span, field: Field, key: Scalar, value: Node, adds?: Step["adds"]): Step {
  return { at, field, key, value, adds, affinities: field === "affinities" ? readAffinities(value) : undefined };
}

/** What code that is not followed may have done. The names of the custom resources stay, to be checked. */
export function unknownSteps(why: Unknown, touched: readonly Field[] = ["cpu", "memory", "custom"]): Step[] {
  return touched.map((field) => makeStep(why, field, scalarOf(why, field), unknownAt(why, why.why, why.cause), "all"));
}

export function constructorSteps(call: Call, type: OptionsClass): Step[] {
  return [...type.fields].flatMap(([name, field]) => {
    const position = type.parameters.indexOf(name);
    const written = entryAt(call.keywords, name);
    const value = position < 0 ? written?.value : argumentOf(call, name, position);
    if (!value || scalarValue(value) === null) return [];
    return makeStep(call.callee, field, written?.key ?? scalarOf(value, name), value);
  });
}

function addResource(at: Span, key: Node, value: Node, adds: Step["adds"]): Step {
  const isNamedKey = key.kind === "scalar" && typeof key.value === "string";
  const map = isNamedKey
    ? mappingOf(at, [{ name: String(key.value), key, value }], [])
    : unknownAt(at, "the name of a resource cannot be read");
  return makeStep(at, "custom", scalarOf(at, "custom"), map, adds);
}

const READS =
  /^(get\w*|size|length|contains\w*|count|find|at|c?begin|c?end|isEmpty|empty|toString|\w+Set|keys|values|items|copy)$/;

/** What a change made in place does to the map of custom resources, or to the list of affinities. */
export function innerSteps(change: Change, field: Field): Step[] {
  if (field !== "custom" && field !== "affinities") return [];
  if (change.kind === "item" && field === "custom") return [addResource(change.at, change.key, change.value, "all")];
  if (change.kind !== "call" || READS.test(change.method)) return [];
  const { method, call } = change;
  const [first = call.keywords, second] = call.args.items;
  const key = scalarOf(call, method);
  if (/^(update|putAll|append|extend|add|addAll|(push|emplace)_back)$/.test(method))
    return [first, ...(first === call.keywords || field !== "custom" ? [] : [call.keywords])].map((value) =>
      makeStep(call, field, key, value, "all"),
    );
  if (field !== "custom" || !/^(setdefault|put\w*|insert\w*|(try_)?emplace)$/.test(method))
    return [makeStep(call, field, key, unknownAt(call, `${method}() changes it`))];
  const adds = method === "put" || method === "insert_or_assign" ? "all" : "missing";
  const [name, amount] = second ? [first, second] : itemsOf(first);
  return [name && amount ? addResource(call, name, amount, adds) : makeStep(call, field, key, first, adds)];
}

/** Java's setters and its builder, and C++'s `AddAffinity`. */
function methodSteps(call: Call, method: string): Step[] {
  const [value, second] = call.args.items;
  const origin = originOf(call.callee);
  if (!value || origin?.kind !== "member") return [];
  const name = method.replace(/^set(.)/, (_, letter: string) => letter.toLowerCase());
  const [at, key] = [call.callee, scalarOf(origin.nameAt, name)];
  if (name === "cpu" || name === "memory") return [makeStep(at, name, key, value)];
  if (name === "customResources") return [makeStep(at, "custom", key, value, name === method ? "all" : undefined)];
  if (name === "addCustomResource" && second) return [addResource(call, value, second, "all")];
  if (/^scheduleAffinit/.test(name)) return [makeStep(at, "affinities", key, value)];
  if (/^(addSchedule|Add)Affinity$/.test(name)) return [makeStep(at, "affinities", key, value, "all")];
  const kind = /^add(Resource|Instance)Affinity$/.exec(name)?.[1]?.toUpperCase();
  return kind
    ? [{ at, field: "affinities", key, value, adds: "all", affinities: makeAffinity(call, kind, value, second) }]
    : [];
}

/** What a change to an options object itself does to it. */
export function ownSteps(change: Change, type: OptionsClass): Step[] {
  if (change.kind === "call") return type === NATIVE_OPTIONS ? methodSteps(change.call, change.method) : [];
  if (change.kind !== "member") return [];
  const { key, value, at } = change;
  if (key.kind !== "scalar") return unknownSteps(unknownAt(at, "an attribute is set whose name cannot be read"));
  const field = type.fields.get(String(key.value));
  return field ? [makeStep(at, field, key, scalarValue(value) === null ? unknownAt(value, "it is None") : value)] : [];
}
