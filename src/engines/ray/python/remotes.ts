// Follows tasks, actors and deployments from their decorators through `.options` to where they are started.
import { type Recorder, SKIPPED, UNHEARD } from "../../../model/fact.js";
import { append, memoized } from "../../../model/lists.js";
import { type Span, textOf } from "../../../model/source.js";
import type { Fact } from "../../../model/topic.js";
import { clip } from "../../../model/wording.js";
import { calleeSpan, comesFrom, isComputedCallee, repeatKey } from "../../../value/calls.js";
import { type Call, type Node, statedAt, type Unknown, unknownAt } from "../../../value/node.js";
import { isNamed, makerOf, methodOf, originOf, type Program, receiverOf } from "../../../value/program.js";
import { tracked } from "../demand.js";
import { checkDeployment, checkOptions, DEPLOYMENT_SIZING } from "../options.js";
import { type OptionHolder, SIZING } from "../settings.js";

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
