// Spark is configured through builders: objects whose methods change them and return them. This replays what a program
// does to its builders, and gives what each holds when it is used.
import { type Span, textOf } from "../../../model/source.js";
import { clip, quote } from "../../../model/wording.js";
import { type Call, type Node, scalarOf, type Unknown, unknownAt } from "../../../value/node.js";
import {
  alwaysRunsWith,
  type Change,
  excludeEachOther,
  identityOf,
  isNamed,
  makerOf,
  methodOf,
  originOf,
  type Program,
  receiverOf,
  variantsOf,
} from "../../../value/program.js";
import { type Branch, MOST_COPIED_SETTINGS, splitChoices } from "../conf/setting.js";
import { KEY } from "../conf/table.js";

/** One thing that a call does to a builder. */
export type Effect<Item> =
  | { readonly kind: "add"; readonly item: Item }
  /** It adds what another builder holds at that moment. */
  | { readonly kind: "copy"; readonly from: Node }
  /** It may change anything. */
  | { readonly kind: "unread"; readonly why: Unknown }
  /** Spark acts on what the builder holds. */
  | { readonly kind: "use" };

interface BuilderApi<Item, Kind> {
  /** The kind of builder that a value is, if it is a new one. `call` is of one of its methods. */
  readonly classify: (node: Unknown, call?: Call) => Kind | undefined;
  /** The methods that return their builder. */
  readonly fluent: RegExp;
  /** What making a builder, or calling a method of one, does to it. Undefined if the method is not understood. */
  readonly effects: (call: Call, kind: Kind, isMaking: boolean) => readonly Effect<Item>[] | undefined;
}

export type Step<Item> = { readonly when: readonly Branch[]; readonly isCopied?: true } & (
  | { readonly kind: "add"; readonly item: Item; readonly call: Call }
  | { readonly kind: "unread" | "escaped"; readonly why: Unknown }
);

/** A builder when it is used, or else at the end of the program. */
export interface Built<Item, Kind> {
  readonly kind: Kind;
  readonly node: Unknown;
  /** The first builder that it copies. */
  readonly source?: Unknown;
  /** Their branches are only those that the use itself does not take. */
  readonly steps: readonly Step<Item>[];
  readonly usedBy?: Call;
}

interface Builder<Item, Kind> extends Pick<Built<Item, Kind>, "kind" | "node"> {
  readonly madeWhen: readonly Branch[];
  readonly steps: Step<Item>[];
  source?: Unknown;
  /** Its last use or copy, and how many steps that saw. */
  taken?: { readonly by: Call; readonly steps: number };
  lastUse?: { readonly call: Call; readonly when: readonly Branch[]; readonly index: number };
  /** It holds something that no use or copy has seen, and that one may yet see. */
  isPending: boolean;
}

/** A builder that a value is, in some branches. */
interface Reference<Item, Kind> {
  readonly builder: Builder<Item, Kind>;
  readonly when: readonly Branch[];
}

/** Functions and methods that only look at a builder. */
const ONLY_READS = /^(print\w*|str|repr|len|type|isinstance|format|debug|info|warn(ing)?|error|log\w*|assert\w*)$/;
const GETTER = /^(get|contains|to[A-Z]|is[A-Z]|validate|__)/;
/** These add packages to the builder that they are given, and return it. */
const PASSES_ON = /\.configure_spark_with_delta_pip$/;

/** Matches the name of one of Spark's classes, or of their members, in any of its languages. */
export function sparkName(name: string): RegExp {
  return new RegExp(`^((pyspark|org\\.apache\\.spark)\\.[\\w.]*)?(${name})$`);
}

const CONSTANT = sparkName("(SparkLauncher|ResourceProfile|ResourceUtils|(Executor|Task)ResourceRequest)\\.[A-Z_]+");
/** The other constants spell what they stand for, as EXECUTOR_MEMORY and GPU do. */
const CONSTANTS: Readonly<Record<string, string>> = {
  SPARK_MASTER: KEY.master,
  DEPLOY_MODE: KEY.deployMode,
  DRIVER_EXTRA_JAVA_OPTIONS: "spark.driver.extraJavaOptions",
  EXECUTOR_EXTRA_JAVA_OPTIONS: "spark.executor.extraJavaOptions",
  OVERHEAD_MEM: "memoryOverhead",
  PYSPARK_MEM: "pyspark.memory",
  OFFHEAP_MEM: "offHeap",
};

/** An argument, with the text in place of one of Spark's own constants. */
export function withConstant(node: Node): Node {
  if (node.kind !== "unknown" || node.origin?.kind !== "member" || !isNamed(node, CONSTANT)) return node;
  const { name } = node.origin;
  return scalarOf(node, CONSTANTS[name] ?? name.toLowerCase().replace(/^(driver|executor)_/, "spark.$1."));
}

/** What stands for a value that cannot be read as the thing that a call needs. */
export function unread(node: Node): Effect<never> {
  return { kind: "unread", why: node.kind === "unknown" ? node : unknownAt(node, "it is worked out at run time") };
}

function branchesOf({ conditions }: Pick<Call, "conditions">): Branch[] {
  return conditions.map((condition) => ({ decision: condition.among ?? condition, option: condition, options: 2 }));
}

function isSameBranch(first: Branch, second: Branch): boolean {
  return first.decision === second.decision && first.option === second.option;
}

/** The conf of a running context, whose settings are judged where that is started. */
function isRunningConf(node: Node): boolean {
  const origin = originOf(makerOf(node)?.callee ?? node);
  return origin?.kind === "member" && /^(getConf|_conf)$/.test(origin.name);
}

/** The object that a member belongs to. A builder's own parts start with an underscore. */
function ownerOf(node: Unknown): Unknown {
  return node.origin?.kind === "member" && node.origin.name.startsWith("_") ? ownerOf(node.origin.object) : node;
}

/** The steps that may have run, where it is given that some branches were taken. */
function stepsGiven<Item>(steps: readonly Step<Item>[], given: readonly Branch[]): Step<Item>[] {
  const taken = new Map(given.map(({ decision, option }) => [decision, option]));
  return steps
    .filter(({ when }) => when.every(({ decision, option }) => (taken.get(decision) ?? option) === option))
    .map((step) => ({ ...step, when: step.when.filter(({ decision }) => !taken.has(decision)) }));
}

class Replay<Item, Kind> {
  readonly built: Built<Item, Kind>[] = [];
  readonly builders = new Map<unknown, Builder<Item, Kind>>();
  /** What each fluent call returns. */
  private readonly returned = new Map<Call, readonly Reference<Item, Kind>[]>();
  private readonly seen = new Set<Call>();
  private readonly understood = new Set<Call>();
  private copied = 0;

  constructor(private readonly api: BuilderApi<Item, Kind>) {}

  private create(node: Unknown, call: Call): Builder<Item, Kind> | undefined {
    const maker = makerOf(node);
    const kind = this.api.classify(node, maker === call ? undefined : call);
    if (kind === undefined) return undefined;
    // A builder that no call makes, and that a variable holds, may be older than the branch that first uses it.
    const conditions = (maker ?? call).conditions.filter((one) => maker ?? (!node.heldIn || one.kind === "uncalled"));
    const builder = { kind, node, madeWhen: branchesOf({ conditions }), steps: [], isPending: false };
    this.builders.set(this.keyOf(node), builder);
    return builder;
  }

  /** `SparkSession.builder` gives a new builder each time that it is read. */
  private keyOf(node: Unknown): unknown {
    return isNamed(node, /\.builder$/) ? node.origin : identityOf(node);
  }

  /** With `call`, which is of a method of the value, it may be a builder that has not been seen. */
  private find(node: Node | undefined, call?: Call): readonly Reference<Item, Kind>[] {
    if (node?.kind !== "unknown") return [];
    if (node.choices) {
      const each = splitChoices(node).map(({ value, when }) => ({ found: this.find(value, call), when }));
      const all = each.flatMap(({ found, when }) => found.map((one) => ({ ...one, when: [...when, ...one.when] })));
      const isOne = each.every(({ found }) => found.length === 1 && found[0]?.builder === all[0]?.builder);
      return isOne && all[0] ? [{ ...all[0], when: [] }] : all;
    }
    const maker = makerOf(node);
    const returned = maker && this.returned.get(maker);
    if (returned) return returned;
    // An earlier round of a loop is not among the program's calls.
    if (maker && this.api.fluent.test(methodOf(maker) ?? "") && !this.seen.has(maker))
      return this.find(receiverOf(maker), call);
    // Scala calls a method that takes nothing without parentheses.
    if (node.origin?.kind === "member" && this.api.fluent.test(node.origin.name))
      return this.find(node.origin.object, call);
    const builder = this.builders.get(this.keyOf(node)) ?? (call && this.create(node, call));
    return builder ? [{ builder, when: [] }] : [];
  }

  /** Notes that a call sees a builder's steps, and gives them unless too many have been copied. */
  private take(builder: Builder<Item, Kind>, call: Call): readonly Step<Item>[] {
    builder.taken = { by: call, steps: builder.steps.length };
    builder.isPending = false;
    if ((this.copied += builder.steps.length) <= MOST_COPIED_SETTINGS) return builder.steps;
    return [{ kind: "unread", why: unknownAt(call, "the program copies too many settings"), when: [] }];
  }

  private apply(builder: Builder<Item, Kind>, effect: Effect<Item>, call: Call, when: readonly Branch[]): void {
    if (effect.kind === "use") {
      // One use is a call for each thing that its receiver can be, and together they take no branch for given.
      const twin = builder.lastUse;
      const isTwin =
        twin &&
        contains(twin.call, call) &&
        contains(call, twin.call) &&
        (twin.call === call || excludeEachOther(twin.call, call));
      const given = isTwin ? when.filter((branch) => twin.when.some((other) => isSameBranch(other, branch))) : when;
      const index = isTwin ? twin.index : this.built.length;
      builder.lastUse = { call, when: given, index };
      const steps = stepsGiven(this.take(builder, call), [...builder.madeWhen, ...given]);
      this.built[index] = { ...builder, steps, usedBy: call };
      return;
    }
    builder.isPending ||= !builder.taken || !alwaysRunsWith(builder.taken.by, call);
    if (effect.kind === "add") builder.steps.push({ ...effect, call, when });
    else if (effect.kind === "unread") builder.steps.push({ ...effect, when });
    else {
      for (const choice of splitChoices(effect.from)) {
        const sources = this.find(choice.value).filter((source) => source.builder !== builder);
        if (sources.length === 0 && !isRunningConf(choice.value))
          this.apply(builder, unread(choice.value), call, [...when, ...choice.when]);
        for (const source of sources) {
          builder.source ??= source.builder.node;
          // Where it is the one that is copied, it has been made.
          for (const step of stepsGiven(this.take(source.builder, call), source.builder.madeWhen))
            builder.steps.push({
              ...step,
              when: [...when, ...choice.when, ...source.when, ...step.when],
              isCopied: true,
            });
        }
      }
    }
  }

  private escape(node: Node, why: Unknown, change: Pick<Call, "conditions">): void {
    for (const { builder } of this.find(node)) {
      builder.isPending ||= builder.steps.slice(builder.taken?.steps).some(({ kind }) => kind === "add");
      builder.steps.push({ kind: "escaped", why, when: branchesOf(change) });
    }
  }

  call(call: Call): void {
    this.seen.add(call);
    const [method = "", receiver] = [methodOf(call), receiverOf(call)];
    if (isNamed(call.callee, PASSES_ON)) {
      this.understood.add(call);
      this.returned.set(call, this.find(call.args.items[0] ?? call.keywords.entries[0]?.value));
      return;
    }
    const made = this.create(call.result, call);
    const targets = made ? [{ builder: made, when: [] }] : this.find(receiver, call);
    if (!made && targets.length > 0 && this.api.fluent.test(method)) this.returned.set(call, targets);
    const variants = targets.length > 0 ? variantsOf(call) : [];
    const choices = [...call.args.items, ...call.keywords.entries.map(({ value }) => value)].filter(
      (node): node is Unknown => node.kind === "unknown" && node.choices !== undefined,
    );
    const decision = (choices[0]?.choices?.length === variants.length && choices[0].decidedBy) || call;
    for (const { builder, when } of targets) {
      for (const [option, variant] of variants.entries()) {
        const effects = this.api.effects(variant, builder.kind, made !== undefined);
        if (effects) this.understood.add(call);
        else if (receiver && !GETTER.test(method))
          this.escape(receiver, unknownAt(call, `what ${quote(clip(method))} does is not known`), call);
        const chosen = variants.length > 1 ? [{ decision, option, options: variants.length }] : [];
        for (const effect of effects ?? [])
          this.apply(builder, effect, call, [...branchesOf(call), ...when, ...chosen]);
      }
    }
  }

  change(change: Change): void {
    if (change.kind === "escaped") this.escape(change.object, change.why, change);
    else if (change.kind === "member" || change.kind === "item") {
      const why = unknownAt(change.at, "an assignment may change it");
      for (const node of [ownerOf(change.object), change.value]) this.escape(node, why, change);
    } else if (change.kind === "call") {
      // A method of one of its parts, as in `builder._options.update(…)`.
      if (this.find(change.object).length === 0 && !GETTER.test(change.method) && change.method !== "items")
        this.escape(ownerOf(change.object), unknownAt(change.call, "one of its parts is changed"), change);
    } else if (change.kind === "passed") {
      const { call, object } = change;
      if (this.understood.has(call) || ONLY_READS.test(methodOf(call) ?? "")) return;
      const name = quote(clip(methodOf(call) ?? textOf(call.callee)));
      const why = unknownAt(call, `it is passed to ${name}, which is not followed`);
      // A builder that nothing has been set on is handed over to be filled in.
      const isBare = this.find(object).length === 0 && this.api.classify(object) !== undefined;
      const bare = isBare ? this.create(object, call) : undefined;
      if (bare) this.apply(bare, { kind: "unread", why }, call, []);
      else this.escape(object, why, change);
    }
  }
}

/** What each builder of a program holds at each of its uses. One that nothing is seen to use counts as it ends up. */
export function replayBuilders<Item, Kind>(program: Program, api: BuilderApi<Item, Kind>): Built<Item, Kind>[] {
  const replay = new Replay(api);
  const calls = [...program.onImport.calls, ...program.calls];
  const positions = new Map(calls.map((call, index) => [call, index]));
  let next = 0;
  const runThrough = (last: number): void => {
    for (let call; next <= last && (call = calls[next]); next++) replay.call(call);
  };
  for (const change of [...program.onImport.changes, ...program.changes]) {
    const call = "call" in change ? change.call : makerOf(change.object);
    runThrough((call && positions.get(call)) ?? -1);
    replay.change(change);
  }
  runThrough(Infinity);
  const pending = [...replay.builders.values()].filter(({ isPending }) => isPending);
  return [...replay.built, ...pending.map((one) => ({ ...one, steps: stepsGiven(one.steps, one.madeWhen) }))];
}

export function contains(outer: Span, inner: Span): boolean {
  return outer.file === inner.file && outer.start <= inner.start && inner.end <= outer.end;
}
