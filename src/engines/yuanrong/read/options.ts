// What an options object holds at each of its uses: it is followed from its constructor, through each branch that sets it.
import { isTestFile, lineOf, type Span, textOf } from "../../../model/source.js";
import { listOf } from "../../../model/wording.js";
import { formsOf } from "../../../value/forms.js";
import {
  type Call,
  type Condition,
  type Entry,
  type Mapping,
  mappingOf,
  type Node,
  scalarOf,
  type Unknown,
  unknownAt,
} from "../../../value/node.js";
import {
  chainOf,
  type Change,
  identityOf,
  isNamed,
  makerOf,
  methodOf,
  type Program,
  receiverOf,
} from "../../../value/program.js";
import {
  type Affinity,
  constructorSteps,
  type Field,
  FUNCTION_GROUP_OPTIONS,
  GROUP_OPTIONS,
  innerSteps,
  INVOKE_OPTIONS,
  NATIVE_OPTIONS,
  type OptionsClass,
  ownSteps,
  type Step,
  unknownSteps,
} from "./steps.js";

interface ConditionalStep extends Step {
  readonly conditions: readonly Condition[];
}

/** An options object as it is at one of its uses. */
export interface OptionsUse {
  readonly at: Span;
  readonly steps: readonly ConditionalStep[];
  /** Those that hold where it is made, and where it is used. */
  readonly conditions: readonly Condition[];
  /** Undefined if the program only leaves it for other code. */
  readonly call?: Call;
}

interface History {
  readonly type: OptionsClass;
  readonly at: Span;
  /** Undefined if it comes from outside. */
  readonly made?: Call;
  /** It is known to be of its class, and not only taken for one by the names of its fields. */
  readonly isTyped: boolean;
  readonly steps: ConditionalStep[];
  /** Each time that it is handed on, with the number of steps before that. */
  readonly handovers: { readonly change: Change; readonly stepCount: number }[];
  /** The options that hold it as their `resource_group_options`. */
  readonly holders: History[];
  /** What it is a copy of. */
  readonly original?: History;
  /** The number of its steps that a copy has taken over. */
  copied: number;
}

/** openYuanrong's calls that take options, and leave them as they are. */
const INVOKES = /^(options|Options|create_function_group|invoke|instance)$/;
const COPIES = /^(dataclasses\.replace|copy\.(deep)?copy)$/;
const ONLY_LOOKS = /^(print\w*|str|repr|isinstance|id|type|debug|info|warn\w*|error|assert\w*|(EXPECT|ASSERT)_\w+)$/;
const NOT_FOLLOWED = "the options are passed to code that is not followed";
/** An object that is used in more states than this is judged in only the first. */
const MOST_USES = 64;

class Histories {
  readonly all = new Set<History>();
  private readonly known = new Map<unknown, History>();
  private readonly classes: readonly [OptionsClass, ...OptionsClass[]];

  constructor(isPython: boolean) {
    this.classes = isPython ? [INVOKE_OPTIONS, FUNCTION_GROUP_OPTIONS, GROUP_OPTIONS] : [NATIVE_OPTIONS];
  }

  private start(object: Unknown, traits: Pick<History, "type" | "made" | "isTyped">, from?: History): History {
    const at = from?.made && methodOf(traits.made ?? from.made) === "build" ? from.at : (traits.made?.callee ?? object);
    const history = {
      ...traits,
      at,
      original: from,
      steps: [...(from?.steps ?? [])],
      handovers: [],
      holders: [],
      copied: 0,
    };
    if (from) from.copied = from.steps.length;
    this.known.set(identityOf(object), history);
    this.all.add(history);
    return history;
  }

  /** The history of a value, if it is an options object. */
  find(node: Node | undefined): History | undefined {
    if (node?.kind !== "unknown") return undefined;
    const [known, origin, made] = [this.known.get(identityOf(node)), node.origin, makerOf(node)];
    if (known) return known;
    const [first, second] = made?.args.items ?? [];
    const source = isNamed(made?.callee, COPIES) ? this.find(first) : undefined;
    const type =
      source?.type ??
      this.classes.find((one) => isNamed(origin?.kind === "parameter" ? origin.type : made?.callee, one.name));
    if (!type) return undefined;
    const isCopy = source !== undefined || (type === NATIVE_OPTIONS && first?.kind === "unknown" && !second);
    const original = isCopy ? this.find(first) : undefined;
    const traits = { type, isTyped: true, made: isCopy && !original?.made ? undefined : made };
    const history = this.start(node, traits, original);
    // A copy's keywords replace the original's fields.
    const given = made && isCopy ? { ...made, args: { ...made.args, items: [] } } : made;
    if (given) this.add(history, constructorSteps(given, type), given.conditions);
    return history;
  }

  private add(history: History, steps: readonly Step[], conditions: readonly Condition[]): void {
    for (const step of steps) {
      const added = step.field === "group" ? this.joinGroup(history, step) : [{ ...step, conditions: [] }];
      const placed = added.map((one) => (one.conditions.length > conditions.length ? one : { ...one, conditions }));
      for (const { steps: list } of [history, ...history.holders]) list.push(...placed);
    }
  }

  /** The name and the index in a `ResourceGroupOptions` count as fields of the options that hold it. */
  private joinGroup(holder: History, step: Step): ConditionalStep[] {
    const group = this.find(step.value);
    if (!group?.made) return [{ ...step, field: "groupName", conditions: [] }];
    group.holders.push(holder);
    const reset: ConditionalStep = { ...step, field: "bundleIndex", value: scalarOf(step.at, -1), conditions: [] };
    return [reset, ...group.steps.map((one) => ({ ...one, at: step.at }))];
  }

  /** The object and the field that `opt.custom_resources` or `opt.getCustomResources()` stands for. */
  private findField({ origin }: Unknown): [Unknown, Field] | undefined {
    if (origin?.kind === "result") {
      const owner = methodOf(origin.call) === "getCustomResources" ? receiverOf(origin.call) : undefined;
      return owner && [owner, "custom"];
    }
    const field =
      origin?.kind === "member" && (this.find(origin.object)?.type ?? this.classes[0]).fields.get(origin.name);
    return field ? [origin.object, field] : undefined;
  }

  follow(change: Change): void {
    const [object, field] = this.findField(change.object) ?? [change.object];
    let history = this.find(object);
    const type = history?.type ?? this.classes[0];
    if (change.kind === "passed" || change.kind === "escaped") {
      const isCopied = change.kind === "passed" && this.find(change.call.result) !== undefined;
      if (!field && !isCopied) history?.handovers.push({ change, stepCount: history.steps.length });
      else if (field === "custom" && history && !isCopied && !leavesAlone(change)) {
        const why = unknownAt(change.object, "the resources are passed to code that is not followed");
        this.add(history, unknownSteps(why, [field]), change.conditions);
      }
      return;
    }
    // A dict is told of again when it escapes to an object from outside, which here is taken for options.
    if (change.kind === "member" && history && !history.made && history.steps.at(-1)?.at === change.at) return;
    const steps =
      field && field !== "group" ? innerSteps(change, field) : ownSteps(change, field ? GROUP_OPTIONS : type);
    if (steps.length > 0)
      this.add((history ??= this.start(object, { type, isTyped: false })), steps, change.conditions);
    if (!history?.isTyped || type !== NATIVE_OPTIONS || field || change.kind !== "call") return;
    const { call, method } = change;
    if (method === "build") this.start(call.result, { ...history, made: history.made && call }, history);
    else if (!/^(get|is[A-Z]|toString)/.test(method)) this.known.set(identityOf(call.result), history);
  }
}

const calledName = (change: Change): string => (change.kind === "passed" && methodOf(change.call)) || "";

function leavesAlone(change: Change): boolean {
  return (
    ONLY_LOOKS.test(calledName(change)) ||
    /^(len|dict|update|putAll|(set)?[cC]ustomResources)$/.test(calledName(change))
  );
}

function listUses({ type, at, made, steps, handovers, copied, original }: History): OptionsUse[] {
  const handed = handovers.filter((one) => !ONLY_LOOKS.test(calledName(one.change)));
  const known = made?.conditions ?? steps[0]?.conditions ?? [];
  // A unit test builds options only to look at them, and an example may only show how they are set.
  const isShown = (one: Condition): boolean =>
    isTestFile(at.file) ||
    (made !== undefined &&
      /example/i.test(at.file.projectPath) &&
      !/\b(return|yield|global|self|this)\b/.test(textOf(one)));
  if (handed.length === 0 && known.some((one) => one.kind === "uncalled" && isShown(one))) return [];
  // A parameter that is passed by value is a copy, which may go nowhere while its original is used.
  if (handed.length === 0 && original && original.handovers.length > 0) return [];
  const lastInvocation = handed.findLastIndex((one) => INVOKES.test(calledName(one.change)));
  const first = made ? [] : unknownSteps(unknownAt(at, "the options are made by code that is not followed"));
  const sofar: ConditionalStep[] = first.map((step) => ({ ...step, conditions: [] }));
  const uses: OptionsUse[] = [];
  let [taken, judged] = [0, made && type === FUNCTION_GROUP_OPTIONS ? -1 : sofar.length];
  const use = (stepCount: number, conditions: readonly Condition[], call?: Call): void => {
    while (taken < stepCount) sofar.push(...steps.slice(taken, ++taken));
    const isGroup = call !== undefined && methodOf(call) === "create_function_group";
    // Preferred affinities ask for nothing.
    const isNew = judged < 0 || sofar.slice(judged).some(({ affinities }) => affinities?.length !== 0);
    if ((isNew || isGroup) && uses.length < MOST_USES)
      uses.push({ at: steps[taken - 1]?.at ?? at, steps: [...sofar], conditions: [...known, ...conditions], call });
    judged = sofar.length;
  };
  for (const [index, one] of handed.entries()) {
    const { change, stepCount } = one;
    const call = change.kind === "passed" ? change.call : undefined;
    if (index > lastInvocation || INVOKES.test(calledName(one.change))) use(stepCount, change.conditions, call);
    else {
      // Code that gets the options before they are invoked with may change them.
      while (taken < stepCount) sofar.push(...steps.slice(taken, ++taken));
      const why = change.kind === "escaped" ? change.why : unknownAt(call ?? at, NOT_FOLLOWED);
      sofar.push(...unknownSteps(why).map((step) => ({ ...step, conditions: change.conditions })));
    }
  }
  if (copied === 0 || copied < steps.length)
    use(steps.length, steps.at(-1)?.conditions.filter(({ kind }) => kind === "uncalled") ?? []);
  return uses.length === 1 ? uses.map((only) => ({ ...only, at })) : uses;
}

/** Each state in which an options object is used, and the options that are invoked with and cannot be read at all. */
export function findOptions(program: Program): { uses: OptionsUse[]; unread: Unknown[] } {
  const histories = new Histories(program.language === "python");
  for (const change of program.changes) histories.follow(change);
  for (const { result } of program.calls) histories.find(result);
  const mayBeOptions = program.language !== "python" || program.imports.some((name) => /^yr\b/.test(name));
  const namesResource = ({ value }: Step): boolean => value.kind === "mapping" && value.entries.length > 0;
  const isOptions = ({ type, isTyped, steps }: History): boolean =>
    type !== GROUP_OPTIONS && (isTyped || (mayBeOptions && steps.some(namesResource)));
  const unread = program.calls.flatMap((call) => {
    const [given = call.args.open] =
      /^options$/i.test(methodOf(call) ?? "") && isFromEngine(call) ? call.args.items : [null];
    const history = given ? histories.find(given) : undefined;
    const isRead = history && isOptions(history) && (history.made !== undefined || history.steps.length > 0);
    return given?.kind === "unknown" && !isRead ? given : [];
  });
  return { uses: [...histories.all].filter(isOptions).flatMap(listUses), unread };
}

/** Whether a method is called on what openYuanrong made of a function or a class. */
function isFromEngine(call: Call): boolean {
  return isNamed(chainOf(call.result).root, /^(yr|YR)\b|\.yuanrong\./);
}

export interface Options {
  readonly at: Span;
  /** What tells it from the other forms of its use, if there are any. */
  readonly form: string | undefined;
  /** It rests on several branches, which the program may never take together. */
  readonly mayNotOccur: boolean;
  readonly fields: ReadonlyMap<Field, Entry>;
  readonly custom: readonly Mapping[];
  readonly affinities: readonly Affinity[];
}

/** With more ways than this, what a branch sets is unknown. */
const MOST_WAYS = 16;

/** A value as a map of resources, as far as it can be read. */
export function toMap(node: Node): Mapping {
  if (node.kind === "mapping") return node;
  const open = node.kind === "unknown" ? node : unknownAt(node, "it is no map");
  // C++'s `{}` is an empty map too.
  const isEmpty = node.kind === "sequence" && node.items.length === 0 && !node.open;
  return { ...mappingOf(node, [], []), open: isEmpty ? undefined : open };
}

/** Without those that a later one undoes. */
function dropReplaced<One extends Step>(steps: readonly One[]): One[] {
  const last = new Map<Field, number>();
  for (const [index, { field, adds }] of steps.entries())
    if (!adds || (field !== "custom" && field !== "affinities")) last.set(field, index);
  return steps.filter(({ field }, index) => index >= (last.get(field) ?? 0));
}

/** The steps that run on each way through the branches, or undefined if there are too many ways. */
function listWays({ steps, conditions }: OptionsUse): ConditionalStep[][] | undefined {
  const ways: ConditionalStep[][] = [];
  const pending = [new Map(conditions.map((condition) => [condition, true]))];
  for (let decided; (decided = pending.pop());) {
    const taken: ReadonlyMap<Condition, boolean> = decided;
    // The two branches of an `if` exclude each other, and one of them runs.
    const holds = (one: Condition): boolean | undefined => {
      const sibling = one.among && [...taken].find(([other]) => other !== one && other.among === one.among);
      return taken.get(one) ?? (sibling && !sibling[1]);
    };
    const possible = steps.filter((step) => step.conditions.every((one) => holds(one) !== false));
    const open = possible.flatMap((step) => step.conditions).find((one) => holds(one) === undefined);
    if (open) pending.push(new Map(taken).set(open, false), new Map(taken).set(open, true));
    else ways.push(dropReplaced(possible));
    if (ways.length + pending.length > MOST_WAYS) return undefined;
  }
  const isSame = (a: readonly Step[], b: readonly Step[]): boolean =>
    a.length === b.length && a.every((step, i) => step === b[i]);
  return ways.filter((way, index) => ways.findIndex((other) => isSame(way, other)) === index);
}

function inDoubt(step: ConditionalStep): ConditionalStep {
  const value = unknownAt(step.value, "it is set in too many branches");
  return { ...step, value, affinities: step.affinities && [{ at: step.at }] };
}

function mergeResources(steps: readonly Step[]): Mapping[] {
  const entries = new Map<string, Entry>();
  let open: Unknown | undefined;
  for (const { value, adds } of steps) {
    const map = toMap(value);
    // The keys that cannot be read may replace those that are there.
    if (map.open && adds !== "missing")
      for (const entry of entries.values()) entries.set(entry.name, { ...entry, value: map.open });
    for (const entry of map.entries)
      if (adds !== "missing" || !entries.has(entry.name))
        entries.set(entry.name, adds === "missing" && open ? { ...entry, value: open } : entry);
    open ??= map.open;
  }
  return steps[0] ? [{ ...toMap(steps[0].value), entries: [...entries.values()], open }] : [];
}

function applySteps(steps: readonly Step[]): Pick<Options, "fields" | "custom" | "affinities"> {
  const plain = steps.filter(({ field }) => field !== "custom" && field !== "affinities");
  return {
    fields: new Map(plain.map(({ field, key, value }) => [field, { name: String(key.value), key, value }])),
    custom: mergeResources(steps.filter(({ field }) => field === "custom")),
    affinities: steps.flatMap(({ affinities }) => affinities ?? []),
  };
}

/** The forms that the options take at a use: at least one. */
export function listForms(use: OptionsUse): Options[] {
  const isCertain = ({ conditions }: ConditionalStep): boolean =>
    conditions.every((one) => use.conditions.includes(one));
  const ways = listWays(use) ?? [dropReplaced(use.steps.map((step) => (isCertain(step) ? step : inDoubt(step))))];
  return ways.flatMap((steps) => {
    const lines = steps.filter((step) => !isCertain(step)).map(({ at }) => `line ${lineOf(at)}`);
    const way =
      lines.length > 0 ? `the setting in ${listOf([...new Set(lines)])}` : "the settings outside its branches";
    return formsOf(steps.map(({ value }) => value)).map(({ label, choose }) => {
      const parts = [...(ways.length > 1 ? [way] : []), ...(label ? [label] : [])];
      const chosen = steps.map((step) => ({ ...step, value: choose(step.value) }));
      const form = parts.length > 0 ? listOf(parts) : undefined;
      return { at: use.at, form, mayNotOccur: ways.length > 2, ...applySteps(chosen) };
    });
  });
}
