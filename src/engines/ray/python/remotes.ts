// Follows tasks, actors and deployments from their decorators through `.options` to where they are started, and for how
// long they hold their room. Time is counted in a program's calls, and every stretch is the least that is certain.
import { type Recorder, SKIPPED, UNHEARD } from "../../../model/fact.js";
import { append, memoized } from "../../../model/lists.js";
import type { Hold, Request } from "../../../model/request.js";
import { type Span, textOf } from "../../../model/source.js";
import type { Fact } from "../../../model/topic.js";
import { clip } from "../../../model/wording.js";
import { calleeSpan, comesFrom, isComputedCallee, repeatKey } from "../../../value/calls.js";
import {
  type Call,
  type Condition,
  entriesOf,
  itemsOf,
  type Node,
  nodeAt,
  statedAt,
  type Unknown,
  unknownAt,
} from "../../../value/node.js";
import { isNamed, makerOf, methodOf, originOf, type Program, receiverOf } from "../../../value/program.js";
import { openingIn } from "../amounts.js";
import { tracked } from "../demand.js";
import { checkDeployment, checkOptions, DEPLOYMENT_SIZING } from "../options.js";
import { type OptionHolder, SIZING } from "../settings.js";
import { PLACEMENT_GROUP } from "./libraries.js";

/** A task, an actor or a deployment, with the options that it has at one place. */
export interface Remote {
  readonly name: string;
  readonly at: Span;
  readonly holder: OptionHolder;
  /** Where its function or class is written. */
  readonly body?: Span;
  /** The decorator's options, and then those of each `.options`. */
  readonly layers: readonly Node[];
  /** Those of the options, and of all that they are laid over. */
  readonly facts: readonly Fact[];
  /** The call that gives it its last options. */
  readonly origin: Call;
  /** The file defines it, or gives it some of its options. */
  readonly isOwn: boolean;
  /** It comes from code that is not followed, and may not be Ray's at all. */
  readonly foreign?: boolean;
}

interface Remotes {
  /** Those that the file sizes, each with the calls that start it. One that only serves for `.options` is left out. */
  readonly starts: ReadonlyMap<Remote, readonly Call[]>;
  /** The file gives other sizes to remotes that it does not define. */
  readonly resizesOthers: boolean;
}

const REMOTE = /^ray\.remote$/;
const DEPLOYMENT = /^ray\.serve(\.api)?\.deployment$/;
const STARTS = /^(remote|bind)$/;

/** Records one set of options for the rules, and returns the facts. */
type RecordOptions = (call: Call, holder: OptionHolder) => readonly Fact[];

/** The function or class inside other decorators, such as `serve.ingress`. */
function unwrap(wrapped: Node): Node {
  const inner = makerOf(wrapped)?.args.items[0];
  return originOf(inner) && inner ? unwrap(inner) : wrapped;
}

function nameOf(thing: Node): string | undefined {
  const origin = originOf(thing);
  if (origin && "name" in origin) return origin.name;
  return thing.kind === "unknown" ? thing.heldIn : undefined;
}

/** `ray.remote(f)` or `ray.remote(num_gpus=1)(f)`, which is also what a decorator does. */
function define(call: Call, record: RecordOptions): Omit<Remote, "isOwn"> | undefined {
  const maker = [call, makerOf(call.callee)].find(
    (one) => isNamed(one?.callee, REMOTE) || isNamed(one?.callee, DEPLOYMENT),
  );
  const argument = maker && call.args.items[0];
  if (!argument || !maker || (maker !== call && maker.args.items.length > 0)) return undefined;
  const wrapped = unwrap(argument);
  const made = originOf(wrapped);
  const [kind, body] = [made?.kind, made && "at" in made ? made.at : undefined];
  const own = kind === "function" ? "task" : kind === "class" ? "actor" : "remote";
  const holder = isNamed(maker.callee, DEPLOYMENT) ? "replica" : own;
  const name = nameOf(wrapped) ?? "remote";
  const facts = record(maker, holder);
  return { name, at: maker.callee, holder, body, layers: [maker.keywords], facts, origin: maker };
}

/** The `.options` of something that is not followed. Other libraries have one too, and start nothing with it. */
function resizeForeign(
  call: Call,
  receiver: Unknown,
  isStarted: boolean,
  record: RecordOptions,
): Omit<Remote, "isOwn"> | undefined {
  const { keywords } = call;
  const has = (keys: readonly string[]): boolean => statedAt(keywords, ...keys) !== undefined;
  const holder = has(DEPLOYMENT_SIZING) ? "replica" : "remote";
  // An actor's methods take no sizes.
  const origin = originOf(receiver);
  const actor = origin?.kind === "member" ? makerOf(origin.object) : undefined;
  const mayBeSized = keywords.open && !(actor && methodOf(actor) === "remote");
  if (holder === "remote" && !has(SIZING) && !mayBeSized) return undefined;
  const name = receiver.heldIn ?? nameOf(receiver) ?? clip(textOf(receiver), 40);
  const layers = [unknownAt(receiver, `the definition of "${name}" is not followed`), keywords];
  const facts = isStarted ? record(call, holder) : [];
  return { name, at: calleeSpan(call), holder, layers, facts, origin: call, foreign: true };
}

export function findRemotes({ calls, file }: Program, recorder: Recorder): Remotes {
  const recorded = new Map<string, readonly Fact[]>();
  const record: RecordOptions = (call, holder) => {
    const key = holder + repeatKey(call, call.keywords);
    const read = (own: Recorder): void =>
      holder === "replica" ? checkDeployment(call.keywords, own) : checkOptions(call.keywords, holder, own);
    const facts = recorded.get(key) ?? tracked(comesFrom(call, file) ? recorder : UNHEARD, read);
    recorded.set(key, facts);
    return facts;
  };
  const startsByMaker = new Map<Call | undefined, Call[]>();
  for (const call of calls)
    if (STARTS.test(methodOf(call) ?? "")) append(startsByMaker, makerOf(receiverOf(call)), call);

  const made = new Map<Call, Remote>();
  const resized = new Set<Remote>();
  let resizesOthers = false;
  // A remote of an imported module is not among the calls, and is found through the call that made it.
  const find = memoized((call: Call): Remote | undefined => {
    const receiver = methodOf(call) === "options" ? receiverOf(call) : undefined;
    const maker = makerOf(receiver);
    const base = maker && find(maker);
    const remote = base
      ? {
          ...base,
          // A library of the project resizes the remotes of many files, and each stays with its own.
          at: call.file !== file && base.isOwn ? base.at : calleeSpan(call),
          layers: [...base.layers, call.keywords],
          facts: [...base.facts, ...record(call, base.holder)],
          origin: call,
        }
      : receiver
        ? resizeForeign(call, receiver, startsByMaker.has(call), record)
        : define(call, record);
    if (base) resized.add(base);
    if (remote && receiver && base?.at.file !== file) resizesOthers = true;
    return remote && { ...remote, isOwn: base?.isOwn === true || comesFrom(remote.origin, file) };
  });
  for (const call of calls) {
    const remote = find(call);
    if (remote) made.set(call, remote);
    else if (startsByMaker.has(call) && isComputedCallee(call) && statedAt(call.keywords, ...SIZING))
      recorder.record(SKIPPED, { at: call, reason: "it starts something with sizes that may be Ray's options" });
  }
  const starts = new Map<Remote, readonly Call[]>();
  for (const [call, remote] of made) {
    const places = startsByMaker.get(call) ?? (remote.foreign || resized.has(remote) ? undefined : []);
    if (places && remote.isOwn) starts.set(remote, places);
  }
  return { starts, resizesOthers };
}

/** Whether code may be skipped or repeated. The block under `if __name__ == "__main__"` always runs. */
export function isDoubtful(condition: Condition): boolean {
  return condition.kind !== "branch" || !/^if\b.*__main__/.test(textOf(condition));
}

const RELEASE = /^ray\.(kill|shutdown|.*remove_placement_group)$/;

/** Each start is compared with the calls after it, so only this many get more than their own moment. */
const MOST_STARTS = 1000;

export function isWithin(inner: Span, { file, start, end }: Span): boolean {
  return inner.file.path === file.path && inner.start >= start && inner.end <= end;
}

/** The calls whose results a value is, holds, or is a member of. */
function makersIn(node: Node, depth = 3): Call[] {
  const origin = originOf(node);
  if (origin?.kind === "member") return makersIn(origin.object, depth);
  const inner = depth > 0 ? [...itemsOf(node), ...entriesOf(node).map(({ value }) => value)] : [];
  return [makerOf(node) ?? [], ...inner.map((one) => makersIn(one, depth - 1))].flat();
}

/** The rest of the block in which `name = Actor.remote()`, or a list of them, keeps its handles. */
function findKeepingBlock(call: Call): Span | undefined {
  const { file, end } = call;
  const before = file.text.slice(Math.max(0, call.start - 200), call.start);
  const [, indent, name] = /(?:^|\n)([ \t]*)([\w.]+)(?: *= *(?:\[\s*)?|\.append\(\s*)$/.exec(before) ?? [];
  if (indent === undefined || file.text[end] === ".") return undefined;
  const leaves = indent ? String.raw`[ \t]{0,${indent.length - 1}}[^\s#)\]]|` : "";
  const stop = new RegExp(String.raw`\n(?:${leaves}[ \t]*(?:del\b.*\b${name}\b|${name}(?: *=|\.(?:pop|clear)\b)))|$`);
  return { file, start: end, end: end + file.text.slice(end).search(stop) };
}

/** `starts` are the calls that start one request, which is a placement group if there is no `remote`. */
type HoldFinder = (starts: readonly Call[], remote?: Remote) => Partial<Pick<Request, "holds" | "replicas">>;

export function holdFinder({ calls, file }: Program): HoldFinder {
  const order = new Map(calls.map((call, index) => [call, index]));
  const users = new Map<Call, Call[]>();
  for (const call of calls)
    for (const maker of [call.callee, call.args, call.keywords].flatMap((one) => makersIn(one)))
      append(users, maker, call);
  const timeOf = (call: Call | undefined): number => (call && order.get(call)) ?? 0;
  const runAt = (at: Span | undefined): string => `${file.path}${file.reading ?? ""}:${at?.file.path}:${at?.start}`;
  const releases = calls.filter(({ callee }) => isNamed(callee, RELEASE)).map(timeOf);
  const entries = new Set(calls.flatMap(({ conditions }) => conditions.filter(({ kind }) => kind === "uncalled")));
  let followed = 0;

  /** Ray ends an actor when its last handle goes. A placement group, or a detached actor, stays. */
  const endOf = (start: Call, stays: boolean): number => {
    const from = timeOf(start);
    if (++followed > MOST_STARTS) return from;
    const released = releases.find((time) => time > from) ?? calls.length;
    const block = findKeepingBlock(start);
    let kept = from;
    for (const call of block ? calls.slice(from + 1, released) : []) {
      const isAgain = call.start === start.start && call.end === start.end;
      if (isAgain && kept > from) break;
      if (block && isWithin(call, block)) kept = timeOf(call);
    }
    return Math.min(released, stays ? Infinity : Math.max(kept, timeOf(users.get(start)?.at(-1))));
  };

  /** Serve deploys all that is bound into one application, whose root is bound into nothing. */
  const applicationsOf = (bound: Call): Call[] => {
    const reached = new Set([bound]);
    const binders = (one: Call): Call[] => (users.get(one) ?? []).filter((user) => methodOf(user) === "bind");
    for (const one of reached) for (const binder of binders(one)) reached.add(binder);
    return [...reached].filter((one) => binders(one).length === 0);
  };

  return (starts, remote) => {
    const { holder, layers = [] } = remote ?? {};
    if (holder === "replica") return { holds: starts.flatMap(applicationsOf).map((root) => ({ run: runAt(root) })) };
    // What may be inside a placement group has no room of its own.
    const mayBeInside = (one: Node): unknown =>
      openingIn(one) ?? statedAt(one, "scheduling_strategy", "placement_group");
    if (holder === "remote" || layers.some(mayBeInside)) return {};
    const stays = !remote || layers.some((one) => nodeAt(one, "lifetime"));
    const stretches = starts.slice(0, MOST_STARTS).flatMap((start) => {
      if (!remote && !isNamed(start.callee, PLACEMENT_GROUP)) return [];
      const doubts = start.conditions.filter(isDoubtful);
      const [from, to] = [timeOf(start), holder === "task" ? timeOf(start) : endOf(start, stays)];
      // A long comprehension is followed for one of its rounds.
      const loop = doubts.at(-1);
      const rounds = holder === "actor" && to > from && isListed(start) && loop?.rounds;
      return { run: runAt(doubts.at(rounds ? -2 : -1)), from, to, copies: rounds || 1 };
    });
    const moments = stretches.map(({ run, from }) => {
      const alive = stretches.filter((one) => one.run === run && one.from <= from && from <= one.to);
      const copies = alive.reduce((sum, one) => sum + one.copies, 0);
      return { copies, hold: { run, from, to: Math.min(...alive.map(({ to }) => to)) } };
    });
    const replicas = Math.max(1, ...moments.map(({ copies }) => copies));
    const holds: Hold[] = moments.filter(({ copies }) => copies === replicas).map(({ hold }) => hold);
    // A remote holds its room while its own code starts more. A task that waits lends its CPUs.
    const body = remote?.body;
    for (const entry of body && holds.length > 0 ? entries : [])
      if (body && isWithin(entry, body)) holds.push({ run: runAt(entry), withoutCpu: holder === "task", once: true });
    return { holds, ...(holder === "actor" && { replicas }) };
  };
}

function isListed({ file, start }: Call): boolean {
  return /=\s*\[\s*$/.test(file.text.slice(Math.max(0, start - 100), start));
}
