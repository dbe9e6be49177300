import type { Outcome, ReadContext } from "../../../../carriers/reader.js";
import { REQUEST } from "../../../../model/fact.js";
import { lineOf, type Span, stem } from "../../../../model/source.js";
import type { Block, Call, Expression, Module } from "../../../../syntax/python/module.js";
import { importsFrom, isNamed } from "../../../../syntax/python/names.js";
import { argumentOf, follow, keywordsOf } from "../../../../syntax/python/values.js";
import { stringAt } from "../../../../value/node.js";
import { assuming, type Body, checked, refusedBy } from "../../demand.js";
import { ENGINE } from "../../detect.js";
import { DEPLOYMENT_SIZING, readDeployment, recordMember } from "../../groups.js";
import { bodyOf, demandOf, SIZING } from "../../options.js";
import { PROGRAM, type ProgramRequest } from "../../topics.js";
import { isUnknown, statedAt } from "../../values.js";
import { type Destination, destinationAt, ownCluster, readConnections } from "./init.js";
import { bundlesOf, PLACEMENT_GROUP, readCall } from "./libraries.js";
import { type Remote, Remotes } from "./remotes.js";

/** A branch that always runs, or runs whenever the file is the program. */
const ALWAYS = /(^|\n)[ \t]*(try|finally|(async +)?(for|while)\b.*|if\b.*__main__.*?)[ \t]*:?$/;

/** Whether code may be skipped, as it is where a program first asks whether there is a GPU. */
function isConditional({ block: own, file }: Expression): boolean {
  for (let block: Block | undefined = own; block; block = block.parent) {
    if (block.kind === "branch" && !ALWAYS.test(file.text.slice(Math.max(0, block.start - 300), block.start)))
      return true;
  }
  return false;
}

/** The call that makes the placement group which a remote's last options name. */
function groupOf(module: Module, { origin }: Remote): Call | undefined {
  if (origin.kind !== "call") return undefined;
  const { fields } = keywordsOf(module, origin);
  const given = fields.get("scheduling_strategy")?.value;
  const strategy = given && follow(module, given);
  const named =
    strategy?.kind === "call" && isNamed(strategy.callee, /\.PlacementGroupSchedulingStrategy$/)
      ? argumentOf(module, strategy, "placement_group", 0)
      : fields.get("placement_group")?.value;
  const group = named && follow(module, named);
  return group?.kind === "call" && isNamed(group.callee, PLACEMENT_GROUP) ? group : undefined;
}

/** Undefined if a placement group has asked for its room. */
function readRemote(module: Module, remote: Remote, context: ReadContext): Body | undefined {
  const { name, at, holder, options, facts } = remote;
  const keys = holder === "replica" ? DEPLOYMENT_SIZING : SIZING;
  // What states no size is of interest only beside nodes.
  const onlyIfServed = !keys.some(
    (key) => statedAt(options, key) && (!remote.foreign || !isUnknown(statedAt(options, key)?.value)),
  );
  if (holder === "replica")
    return checked(context, (own) => ({
      ...readDeployment(options, name, at, own),
      ...refusedBy(facts),
      onlyIfServed,
    }));
  const group = groupOf(module, remote);
  if (!group) return { ...bodyOf(options, holder, at), ...refusedBy(facts), onlyIfServed };
  recordMember({ name }, demandOf(options, holder, at), bundlesOf(module, group), group.callee, context);
  return undefined;
}

export function read(module: Module, context: ReadContext): Outcome {
  if (!importsFrom(module, "ray")) return undefined;
  const connections = readConnections(module, context);
  const requests: ProgramRequest[] = [];
  function add(body: Body & { name: string }, at: Span, places: readonly Expression[], more = {}): void {
    const destinations = places.map((place) => destinationAt(place, connections, module));
    const distinct = new Map(destinations.map((one): [string, Destination] => [keyOf(one), one]));
    const asked = places.every(isConditional) ? assuming(body, "if this branch is taken") : body;
    for (const destination of distinct.values()) {
      const request = {
        at,
        engine: ENGINE,
        replicas: 1,
        independent: true,
        ...destination,
        ...asked,
        tasks: [...asked.tasks],
      };
      context.record(REQUEST, request);
      requests.push({ request, ...more });
    }
  }

  const remotes = new Remotes(module, context);
  const unused = new Set(remotes.unused);
  for (const remote of [...remotes.starts.keys(), ...unused]) {
    const body = readRemote(module, remote, context);
    const deployment = remote.holder === "replica" ? (stringAt(remote.options, "name") ?? remote.name) : undefined;
    const places = remotes.starts.get(remote) ?? [remote.origin];
    if (body) add({ ...body, name: remote.name }, remote.at, places, { unused: unused.has(remote), deployment });
  }
  for (const call of module.calls) {
    const body = readCall(module, call, context);
    if (body) add({ ...body, name: `${body.name} ${stem(context.file)}:${lineOf(call)}` }, call.callee, [call]);
  }
  const { file } = context;
  const [connects, own] = [connections.length > 0, ownCluster(connections)];
  context.record(PROGRAM, {
    file,
    requests,
    imports: module.imports,
    connects,
    own,
    resizesOthers: remotes.resizesOthers,
  });
  return connects || requests.length > 0 ? { kind: "python" } : undefined;
}

function keyOf({ link, ifUnlinked }: Destination): string {
  return link?.kind === "ids" ? link.ids.join() : link?.kind === "address" ? link.host : `${link?.kind}${ifUnlinked}`;
}
