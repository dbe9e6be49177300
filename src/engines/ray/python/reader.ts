// The requests of a Python program that uses Ray, each with the cluster that it goes to.
import { partsIn as wordsIn } from "../../../model/word.js";
import { findProgram, LAUNCHED, linkTo } from "../../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { type Recorder, REQUEST, UNHEARD } from "../../../model/fact.js";
import { CONNECTION } from "../../../model/graph.js";
import { append, memoized } from "../../../model/lists.js";
import { lineOf, type Span, spanOf, stem } from "../../../model/source.js";
import { isUnknown } from "../../../syntax/template.js";
import { callKey, comesFrom, distinctCalls, partsIn, repeatKey } from "../../../value/calls.js";
import { AS_WRITTEN, type Form, formsOf, withKeys } from "../../../value/forms.js";
import { merge } from "../../../value/merge.js";
import { type Call, type Node, nodeAt, statedAt, stringAt } from "../../../value/node.js";
import { argumentOf, isNamed, makerOf, methodOf, type Program, receiverOf, toWord } from "../../../value/program.js";
import { assuming, type Body, checked } from "../demand.js";
import { ENGINE } from "../detect.js";
import { withEngine } from "../llm.js";
import { withRuntimeVariables } from "../node.js";
import { checkMember, DEPLOYMENT_SIZING, readDemand, readDeployment, readRemoteOptions } from "../options.js";
import { SIZING } from "../settings.js";
import { PROGRAM, type ProgramRequest } from "../topics.js";
import { type Destination, locateRequests, ownCluster, readConnections } from "./init.js";
import { bundlesOf, checkCall, PLACEMENT_GROUP, readCall } from "./libraries.js";
import { findRemotes, holdFinder, isDoubtful, isWithin, type Remote } from "./remotes.js";

/** One thing that a program asks for, however often its place is reached. */
interface Asked extends Omit<ProgramRequest, "request"> {
  readonly name: string;
  readonly at: Span;
  readonly forms: readonly Body[];
  /** The calls that start it. */
  readonly places: readonly Call[];
  readonly remote?: Remote;
}

/** Whether code may be skipped, as it is where a program first asks whether there is a GPU. */
function isConditional({ conditions }: Call): boolean {
  return conditions.some((one) => one.kind === "branch" && isDoubtful(one));
}

/** `.options` replaces values key by key. */
function mergeOptions(layers: readonly Node[]): Node {
  return layers.reduce((lower, upper) => merge(lower, upper, { depth: 1, standsAt: "upper" }) ?? upper);
}

/** The call that makes the placement group which a remote's options name. */
function findGroup(options: Node): Call | undefined {
  const strategy = makerOf(nodeAt(options, "scheduling_strategy"));
  const group = makerOf(
    strategy && isNamed(strategy.callee, /\.PlacementGroupSchedulingStrategy$/)
      ? argumentOf(strategy, "placement_group", 0)
      : nodeAt(options, "placement_group"),
  );
  return isNamed(group?.callee, PLACEMENT_GROUP) ? group : undefined;
}

/**
 * A request for each form that some trees can take. Only the trees as they are go to the rules, since a form may
 * combine values that never come together.
 */
function readForms(
  trees: readonly Node[],
  read: (form: Form, recorder: Recorder) => Body | undefined,
  context: ReadContext,
): Body[] {
  const whole = read(AS_WRITTEN, context);
  const forms = formsOf(trees);
  if (!whole || forms.length === 1) return whole ? [whole] : [];
  return forms.map((form) => ({ ...(read(form, UNHEARD) ?? whole), refusal: whole.refusal, form: form.label }));
}

const ENGINE_CALL = /^vllm(\.\w+)*\.(LLM|(Async)?EngineArgs)$/;

const listEngines = memoized(({ calls }: Program) => calls.filter(({ callee }) => isNamed(callee, ENGINE_CALL)));

/** The arguments of the one vLLM engine that is made in a remote's code, or whose arguments it is started with. */
function findEngine({ body }: Remote, starts: readonly Call[], program: Program): Node | undefined {
  if (listEngines(program).length === 0) return undefined;
  const given = starts.flatMap(({ args, keywords }) => [args, keywords].flatMap(partsIn)).map(makerOf);
  const engines = listEngines(program).filter((call) => given.includes(call) || (body && isWithin(call, body)));
  return distinctCalls(engines).length === 1 ? engines[0]?.keywords : undefined;
}

/** None if a placement group has asked for its room. */
function readRemote(
  { name, at, holder, layers, facts, foreign }: Remote,
  engine: Node | undefined,
  context: ReadContext,
): Body[] {
  const options = mergeOptions(layers);
  const group = holder === "replica" ? undefined : findGroup(options);
  if (group) {
    checkMember(name, readDemand(options, holder, at), bundlesOf(group), group.callee, context);
    return [];
  }
  const keys = holder === "replica" ? DEPLOYMENT_SIZING : SIZING;
  // What states no size is of interest only beside nodes.
  const onlyIfServed = !keys.some((key) => statedAt(options, key) && !(foreign && isUnknown(nodeAt(options, key))));
  const read = ({ choose }: Form, recorder: Recorder): Body => {
    const chosen = mergeOptions(layers.map(choose));
    const readOwn = (own: Recorder): Body =>
      holder === "replica" ? readDeployment(chosen, name, at, own) : readRemoteOptions(chosen, holder, at);
    const body = { ...checked(recorder, readOwn, facts), onlyIfServed };
    return engine ? withEngine(body, engine, chosen, at, recorder) : body;
  };
  const sizes = layers.map((layer) => withKeys(layer, keys));
  return readForms(sizes, read, context);
}

function readRemotes(starts: ReadonlyMap<Remote, readonly Call[]>, program: Program, context: ReadContext): Asked[] {
  const alike = new Map<string, Remote[]>();
  for (const remote of starts.keys()) append(alike, remote.name + repeatKey(remote.at, ...remote.layers), remote);
  return [...alike.values()].flatMap((remotes) => {
    const [remote] = remotes;
    if (!remote) return [];
    const { name, at, holder, layers } = remote;
    const started = remotes.flatMap((one) => starts.get(one) ?? []);
    return {
      name,
      at,
      forms: readRemote(remote, findEngine(remote, started, program), context),
      places: started.length > 0 ? started : remotes.map(({ origin }) => origin),
      remote,
      unused: started.length === 0,
      deployment: holder === "replica" ? (stringAt(mergeOptions(layers), "name") ?? name) : undefined,
    };
  });
}

function readCalls(program: Program, context: ReadContext): Asked[] {
  const alike = new Map<string, Call[]>();
  for (const call of program.calls) {
    if (readCall(call, program, UNHEARD) && comesFrom(call, program.file)) append(alike, callKey(call), call);
  }
  return [...alike.values()].flatMap((places) => {
    const [call] = places;
    if (!call) return [];
    const read = ({ choose }: Form, recorder: Recorder): Body | undefined =>
      readCall({ ...call, args: choose(call.args), keywords: choose(call.keywords) }, program, recorder);
    const forms = readForms([call.args, call.keywords], read, context);
    return { name: `${forms[0]?.name} ${stem(call.file)}:${lineOf(call)}`, at: call.callee, forms, places };
  });
}

/** Records the program that a client of the jobs API submits. */
function recordSubmitted(call: Call, recorder: Recorder): void {
  const line = methodOf(call) === "submit_job" ? nodeAt(call.keywords, "entrypoint") : undefined;
  const program = line && findProgram(wordsIn(toWord(line), /\S+/g));
  if (!program) return;
  const client = makerOf(receiverOf(call));
  const address = client && argumentOf(client, "address", 0);
  const environment = withRuntimeVariables(new Map(), nodeAt(call.keywords, "runtime_env"));
  recorder.record(LAUNCHED, {
    ...program,
    at: line,
    environment,
    place: "remote",
    link: linkTo(address && toWord(address)),
  });
}

/** Options that are kept under a name which their file never reads. A program that starts other work has no use for them. */
function isShelved(call: Span): boolean {
  const { text } = call.file;
  const line = text.slice(text.lastIndexOf("\n", call.start) + 1, call.end);
  const name = /^\s*(\w+) *= *[\w.]*(?:\.options|ScalingConfig)\(/.exec(line)?.[1];
  return name !== undefined && !/\)\s*\.\w+\(/.test(line) && text.split(new RegExp(`\\b${name}\\b`), 3).length === 2;
}

function keyOf({ link, ifUnlinked }: Destination): string {
  return link?.kind === "ids" ? link.ids.join() : link?.kind === "address" ? link.host : `${link?.kind}${ifUnlinked}`;
}

export function read(program: Program, context: ReadContext): Outcome {
  const { file, imports } = program;
  const { starts, resizesOthers } = findRemotes(program, context);
  const usesRay = imports.some((name) => /^ray(\.|$)/.test(name));
  if (!usesRay && starts.size === 0) return undefined;
  for (const call of program.calls) recordSubmitted(call, context);
  const connections = readConnections(program, context);
  const locate = locateRequests(program, connections);
  const requests: ProgramRequest[] = [];
  const all = [...readRemotes(starts, program, context), ...(usesRay ? readCalls(program, context) : [])];
  const checks = usesRay ? program.calls.filter((call) => call.file === file && checkCall(call, program, context)) : [];
  const findHolds = holdFinder(program);
  const isDriver = connections.length > 0 && all.some(({ unused }) => unused === false);
  for (const { name, at, forms, places, remote, ...more } of all) {
    if (isDriver && places.every(isShelved)) continue;
    const held = more.unused ? {} : findHolds(places, remote);
    const destinations = new Map(places.map(locate).map((one) => [keyOf(one), one]));
    for (const body of forms) {
      const asked = places.every(isConditional) ? assuming(body, "if this branch is taken") : body;
      for (const destination of destinations.values()) {
        const common = { at, engine: ENGINE, replicas: 1, independent: true };
        const request = { ...common, ...held, ...destination, ...asked, name, tasks: [...asked.tasks] };
        context.record(REQUEST, request);
        requests.push({ request, ...more });
      }
    }
  }
  if (connections.length > 0) context.record(CONNECTION, { at: spanOf(file, 0), link: ownCluster(connections) });
  context.record(PROGRAM, { requests, resizesOthers });
  return requests.length + checks.length > 0 || connections.some(({ call }) => comesFrom(call, file))
    ? { kind: "python" }
    : undefined;
}
