import type { Evidence, ScopedRequest } from "../model/assessment.js";
import { obstacleTo, type Selector } from "../model/constraints.js";
import { NO_POOL } from "../model/cures.js";
import { type Gap, type Pool } from "../model/pool.js";
import { type PoolLink, type Request, serves } from "../model/request.js";
import { listOf, quote } from "../model/wording.js";
import { commonFolder, type FileScope, type InScope, isApart, ownerOf, partUnder } from "./file-scope.js";
import { inOrder, isPool, NOTHING, type Reach, type Reached, reached, type Search, type Workers } from "./reach.js";
import { describeChain, isInProgram, type Runner, type Runners } from "./runners.js";

/** A request with its pools, and with the files that they are in. */
export interface Served extends Pick<ScopedRequest, "evidence" | "passedOver" | "assumption"> {
  readonly found: Reached;
  readonly isLocal?: boolean;
}

function searchFor(request: Request): Search {
  const { engine, hosts } = request;
  const key = hosts ? JSON.stringify([engine, hosts], (name, value: unknown) => (name === "at" ? 0 : value)) : engine;
  // Requests share their searches, so a pool that only a link reaches is not among what they find.
  const unlinked = request.link ? { ...request, link: undefined } : request;
  return { key, accepts: (workers) => serves(workers, unlinked) };
}

function narrowed({ key, accepts }: Search, what: string, also: Search["accepts"], isByName = false): Search {
  return { key: `${key}\0${what}`, accepts: (workers) => accepts(workers) && also(workers), isByName };
}

/** A Kubernetes Service also answers to `NAME.NAMESPACE` and `NAME.NAMESPACE.svc…`. */
function answersTo(host: string, { addresses = [] }: Pool | Gap): boolean {
  const full = host.toLowerCase();
  const short = /^([^.]+)\.[^.]+(\.svc(\..*)?)?$/.exec(full)?.[1];
  return addresses.some((address) => address.toLowerCase() === full || address.toLowerCase() === short);
}

/** The pools that a name finds, and any nearer workers that cannot be read, since the name may be meant for those. */
function withNearerGaps(found: Reached | undefined, near: Reached | undefined): Reached | undefined {
  if (!near?.gaps.length || (found && found.folder.length >= near.folder.length)) return found;
  const gaps = near.members.filter(({ subject }) => !isPool(subject));
  return reached((found ?? near).folder, inOrder([...(found?.members ?? []), ...gaps]));
}

function byName(names: readonly string[], from: FileScope, reach: Reach, search: Search): Served {
  const each = names.flatMap(
    (name) =>
      reach.nearest(
        from,
        narrowed(search, `pool ${name}`, (one) => isPool(one) && one.name === name, true),
      ) ?? [],
  );
  const named =
    each.length > 1
      ? reached(each.map(({ folder }) => folder).reduce(commonFolder), inOrder(each.flatMap(({ members }) => members)))
      : each[0];
  const near = reach.nearest(from, search);
  const evidence: Evidence = { kind: "request", reason: `it names ${listOf(names.map(quote), "or")}` };
  const found = withNearerGaps(named, near);
  if (found || !near) return { found: found ?? NOTHING, evidence };
  return { found: near, evidence, passedOver: { by: "pool", pools: reach.visible(from, search)?.served ?? [] } };
}

function byLink(
  link: PoolLink | undefined,
  scope: FileScope,
  reach: Reach,
  search: Search,
  pending?: Request["pending"],
): Served | undefined {
  if (link?.kind === "outside") return { found: NOTHING, evidence: { kind: "outside", reason: link.reason } };
  if (link?.kind === "address") {
    const answering = narrowed(search, `address ${link.host}`, (one) => answersTo(link.host, one), true);
    const named = reach.nearest(scope, answering);
    const found = named && withNearerGaps(named, reach.nearest(scope, search));
    return found && { found, evidence: { kind: "link", reason: `its address names ${quote(link.host)}` } };
  }
  const members = inOrder(link?.ids.flatMap((id) => reach.withId(id)) ?? []);
  if (members.length === 0) return undefined;
  const folder = members.map((one) => one.scope.folder).reduce(commonFolder, scope.folder);
  return {
    found: reached(folder, members),
    evidence: { kind: "link", reason: pending ? "its printout lists them" : (link?.reason ?? "its own code says so") },
  };
}

function byNearness({ subject, scope }: InScope<Request>, reach: Reach, search: Search): Served {
  const [found = NOTHING, others = NOTHING] = [reach.nearest(scope, search), reach.visible(scope, search)];
  const isBorrowed = isApart(scope) && !scope.isOwnFormat && !found.members.some((one) => isApart(one.scope));
  const isSiblings = found.members.every((one) => partUnder(found.folder, one.scope));
  const whose = isBorrowed ? "the project's own" : isSiblings && "another directory's";
  const assumption = subject.ifUnlinked ?? (whose ? `if it is run on ${whose} pools` : undefined);
  return found.members.length >= others.members.length
    ? { found, assumption, evidence: { kind: "project", hasPrivate: reach.count(search) > others.members.length } }
    : { found, assumption, evidence: { kind: "nearness", folder: found.folder, others } };
}

/** The workers that may add to those which a file starts: a worker file's, or those that are launched by hand on each machine. */
function findJoining(own: Workers, reach: Reach, open: Search): readonly Workers[] {
  const isJoining = (one: Pool | Gap): boolean => !isInProgram(one) && (!isPool(one) || one.count !== undefined);
  if (isInProgram(own.subject))
    return reach.nearest(own.scope, open)?.members.filter(({ scope }) => scope.isOwnFormat) ?? [];
  const { members = [] } = reach.nearest(own.scope, narrowed(open, "joining", isJoining)) ?? {};
  return members.filter(({ scope }) => ownerOf(scope.folder) === ownerOf(own.scope.folder));
}

/** The workers of one thing that runs a request. `open` finds those that are started for no program. */
function byRunner(
  { chain, link, started }: Runner,
  { subject, scope: from }: InScope<Request>,
  reach: Reach,
  search: Search,
  open: Search,
): Served | undefined {
  const linked = link && byLink(link, from, reach, search);
  if (linked?.evidence?.kind === "outside") return linked;
  const own = started.filter((one) => reach.has(one));
  const joining = own[0] && chain[0]?.place !== "job" ? findJoining(own[0], reach, open) : [];
  const members = linked?.found.members ?? inOrder([...own, ...joining]);
  if (members.length === 0) return undefined;
  const doubtful = chain.find(({ guessed }) => guessed) ?? chain.find(({ verb }) => verb === "imports");
  const condition = doubtful?.guessed
    ? `if ${doubtful.at.file.path} runs this file`
    : `if it is run by ${doubtful?.at.file.path}`;
  return {
    found: reached(members.map(({ scope }) => scope.folder).reduce(commonFolder, from.folder), members),
    evidence: { kind: "link", reason: describeChain(chain) || "its own file starts them" },
    assumption: doubtful ? condition : chain.length === 0 && isInProgram(subject) ? subject.ifUnlinked : undefined,
  };
}

function sizeOf({ resources, labels, replicas, count, adapt, unknownResources }: Pool): string {
  const amounts = Array.from(resources, ([name, { amount }]) => [name, amount]);
  return JSON.stringify([amounts, [...(labels ?? [])], replicas, count, adapt?.maximum, !unknownResources]);
}

function without(reason: string): Served {
  return { found: NOTHING, evidence: { kind: "outside", reason } };
}

/** In a cluster of the config every pool serves, and a link only adds to them. */
export function serveStated({ subject, scope }: InScope<Request>, reach: Reach): Served {
  const search = searchFor(subject);
  const names = subject.choice?.pools?.map(({ value }) => value);
  if (names?.length) return byName(names, scope, reach, search);
  const all = { ...byNearness({ subject, scope }, reach, search), assumption: undefined };
  const own = subject.link?.kind === "ids" ? byLink(subject.link, scope, reach, search)?.found.members : undefined;
  return own ? { ...all, found: reached("", inOrder(all.found.members.concat(own))) } : all;
}

/**
 * The pools in reach that serve a request, on the strongest evidence: one set for each cluster that it is run on.
 * Its selector is not yet applied.
 */
export function serve(request: InScope<Request>, reach: Reach, runners: Runners): Served[] {
  const { subject, scope } = request;
  const search = searchFor(subject);
  const names = subject.choice?.pools?.map(({ value }) => value);
  const stated = names?.length
    ? byName(names, scope, reach, search)
    : byLink(subject.link, scope, reach, search, subject.pending);
  const machine = subject.localByDefault && runners.findLocalMachine(request);
  if (stated && !(machine && stated.evidence?.kind === "outside")) return [stated];

  // A request file is written to be compared with whatever workers there are.
  const open = scope.isOwnFormat ? search : narrowed(search, "open", (one) => !runners.dedicated.has(one));
  const found = runners.find(request, search, (link) => byLink(link, scope, reach, search) !== undefined);
  const ways = found.length > 0 ? found : [{ chain: [], started: runners.beside(request, search) }];
  const byWorkers = new Map<string, Served>();
  for (const served of ways.flatMap((runner) => byRunner(runner, request, reach, search, open) ?? [])) {
    // Scripts are often copies of each other, and one verdict does for all that start the same workers.
    const { members } = served.found;
    const key = members
      .map(({ subject, scope }) => `${scope.environment?.id} ${isPool(subject) ? sizeOf(subject) : subject.reason}`)
      .join();
    if (!byWorkers.has(key) || (byWorkers.get(key)?.assumption && !served.assumption)) byWorkers.set(key, served);
  }
  if (byWorkers.size > 0) return [...byWorkers.values()];

  const near = byNearness(request, reach, open);
  const { members } = near.found;
  // Unlike YARN, a standalone cluster has no machines of its own to submit from.
  const isBystander = (one: Workers): boolean => one.subject.host === "standalone" && one.scope.folder !== scope.folder;
  const isByHand = subject.localByDefault && members.length > 0 && members.every(isBystander);
  const local = isByHand ? runners.findLocalMachine(request, true) : machine;
  if (local && !members.some((one) => one.scope.isOwnFormat))
    return [{ ...without(`it names no cluster, so on ${local} it is local`), isLocal: true }];
  if (members.length > 0) return [near];
  if (reach.nearest(scope, search))
    return [without(`${NO_POOL}, other than those that are started for other programs`)];
  return [
    near.evidence?.kind === "nearness" ? without(`${NO_POOL}, other than those of other parts of the project`) : near,
  ];
}

type Candidates = Pick<Reached, "served" | "gaps">;

/** A pool that may yet find a selected label for itself counts as a gap. */
function selected(candidates: Candidates, selectors: readonly Selector[]): Candidates {
  const [served, gaps] = [[] as Pool[], [...candidates.gaps]];
  for (const pool of candidates.served) {
    const { name, at, engine, labels, detects } = pool;
    const unsure = selectors.flat(2).filter(({ key }) => !labels?.has(key) && detects?.labels?.test(key));
    const sure = selectors.map((terms) => terms.map((term) => term.filter((one) => !unsure.includes(one))));
    if (obstacleTo({ selectors: sure }, { labels })) continue;
    if (!unsure[0]) served.push(pool);
    else gaps.push({ at, engine, reason: `pool ${quote(name)} does not state its label ${quote(unsure[0].key)}` });
  }
  return { served, gaps };
}

/** Leaves out the pools that the request's own selector does. */
export function scopedRequest(
  request: Request,
  { found, evidence, passedOver, assumption, isLocal }: Served,
): ScopedRequest {
  if (isLocal) return { request: { ...request, needsNoPool: true }, served: [], gaps: [], evidence };
  const { gaps } = found;
  if (passedOver) return { request, served: [], gaps, evidence, passedOver };
  const { selector = [], affinities = [] } = request.choice ?? {};
  if (selector.length + affinities.length === 0) return { request, served: found.served, gaps, evidence, assumption };
  const selectors = [[selector], ...affinities];
  const own = selected(found, selectors);
  return {
    request,
    ...own,
    evidence: evidence?.kind === "nearness" ? { ...evidence, others: selected(evidence.others, selectors) } : evidence,
    passedOver:
      own.served.length === 0 && found.served.length > 0 ? { by: "selector", pools: found.served } : undefined,
    assumption,
  };
}
