import type { Evidence, ScopedRequest } from "../model/assessment.js";
import { obstacleTo, type Selector } from "../model/constraints.js";
import { NO_POOL } from "../model/cures.js";
import { memoized } from "../model/lists.js";
import { type Gap, type Pool } from "../model/pool.js";
import { type PoolLink, type Request, serves } from "../model/request.js";
import { listOf, quote } from "../model/wording.js";
import { ancestorsOf, commonFolder, type FileScope, type InScope, isExample, ownerOf } from "./file-scope.js";
import { inOrder, isPool, type Reach, type Reached, reached, type Search, type Workers } from "./reach.js";
import { describeChain, type Runner, type Runners } from "./runners.js";

// Nearness finds some pools for every request, if the project has any. These are the joins too weak to carry an error.

const DOCUMENT = /\.(json|ya?ml)$/;
/** Such a file describes a cluster as much as a job. */
const DEFAULTS = /\.(conf|properties|cfg)$/;

export const ANOTHER_DIRECTORY = "if it is run on another directory's pools";

export function isApart({ privateTo, isTest, isTestSetup }: FileScope): boolean {
  return privateTo !== undefined || isTest === true || isTestSetup === true;
}

/**
 * Returns a function that says what is assumed in judging a request on its nearest pools, where it may well run on none
 * of the project's. `requests` are the files of all the requests.
 */
export function assumptionFinder(
  requests: readonly FileScope[],
): (from: FileScope, found: Reached) => string | undefined {
  const owner = memoized(ownerOf);
  const folders = new Set(requests.flatMap(({ path, folder }) => (DEFAULTS.test(path) ? [] : folder)));
  const busy = new Set([...folders].flatMap((folder) => ancestorsOf(owner(folder))));
  // Worker files are written to be compared with requests, wherever those are.
  const claimants = memoized(({ members }: Reached) =>
    members.every(({ subject, scope }) => !(isPool(subject) && subject.freeNames) && busy.has(owner(scope.folder)))
      ? [...new Set(members.map(({ scope }) => owner(scope.folder)))]
      : [],
  );
  return (from, found) => {
    if (isApart(from) && !DOCUMENT.test(from.path) && !found.members.some(({ scope }) => isApart(scope)))
      return "if it is run on the project's own pools";
    const others = claimants(found);
    const isOwn = (folder: string): boolean =>
      owner(from.folder).startsWith(folder) || folder.startsWith(owner(from.folder) || "/");
    return others.length > 0 && !others.some(isOwn) ? ANOTHER_DIRECTORY : undefined;
  };
}

/** A request with its pools, and with the files that they are in. */
export interface Served extends Pick<ScopedRequest, "evidence" | "passedOver" | "assumption"> {
  readonly found: Reached;
  readonly isLocal?: boolean;
}

const NOTHING = reached("", []);

function searchFor(request: Request): Search {
  const { engine, hosts } = request;
  const key = hosts ? JSON.stringify([engine, hosts], (name, value: unknown) => (name === "at" ? 0 : value)) : engine;
  // Requests share their searches, so a pool that only a link reaches is not among what they find.
  const unlinked = request.link ? { ...request, link: undefined } : request;
  return { key, accepts: (workers) => serves(workers, unlinked) };
}

function narrowed({ key, accepts }: Search, what: string, also: Search["accepts"]): Search {
  return { key: `${key}\0${what}`, accepts: (workers) => accepts(workers) && also(workers) };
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
        narrowed(search, `pool ${name}`, (one) => isPool(one) && one.name === name),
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
    const answering = narrowed(search, `address ${link.host}`, (one) => answersTo(link.host, one));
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

function byNearness(from: FileScope, reach: Reach, search: Search): Served {
  const found = reach.nearest(from, search) ?? NOTHING;
  const others = reach.visible(from, search) ?? NOTHING;
  if (found.members.length >= others.members.length)
    return { found, evidence: { kind: "project", hasPrivate: reach.hasPrivate(search) } };
  return { found, evidence: { kind: "nearness", folder: found.folder, others } };
}

/** The workers of one thing that runs a request. `open` finds those that are started for no program. */
function byRunner(
  { chain, link, started }: Runner,
  from: FileScope,
  reach: Reach,
  search: Search,
  open: Search,
): Served | undefined {
  const [first] = chain;
  const linked = link && byLink(link, from, reach, search);
  if (linked?.evidence?.kind === "outside") return linked;
  const own = started.filter((one) => reach.has(one));
  // Workers that are launched by hand, once on each machine, join the cluster that a script beside them starts.
  const beside =
    own[0] && first?.place !== "job" ? reach.nearest(own[0].scope, narrowed(open, "joining", isJoining)) : undefined;
  const joining =
    beside?.members.filter(({ scope }) => ownerOf(scope.folder) === ownerOf(own[0]?.scope.folder ?? "")) ?? [];
  const members = linked?.found.members ?? inOrder([...own, ...joining]);
  if (members.length === 0) return undefined;
  const doubtful = chain.find(({ guessed }) => guessed) ?? chain.find(({ verb }) => verb === "imports");
  return {
    found: reached(members.map(({ scope }) => scope.folder).reduce(commonFolder, from.folder), members),
    evidence: { kind: "link", reason: describeChain(chain) || "its own script starts them" },
    assumption:
      doubtful &&
      (doubtful.guessed ? `if ${doubtful.at.file.path} runs this file` : `if it is run by ${doubtful.at.file.path}`),
  };
}

function sizeOf({ resources, labels, replicas, count, adapt, unknownResources }: Pool): string {
  const amounts = Array.from(resources, ([name, { amount }]) => [name, amount]);
  return JSON.stringify([amounts, [...(labels ?? [])], replicas, count, adapt?.maximum, !unknownResources]);
}

function isJoining(workers: Pool | Gap): boolean {
  return !isPool(workers) || workers.count !== undefined;
}

function without(reason: string): Served {
  return { found: NOTHING, evidence: { kind: "outside", reason } };
}

/** In a cluster of the config every pool serves, and a link only adds to them. */
export function serveStated({ subject, scope }: InScope<Request>, reach: Reach): Served {
  const search = searchFor(subject);
  const names = subject.choice?.pools?.map(({ value }) => value);
  if (names?.length) return byName(names, scope, reach, search);
  const all = byNearness(scope, reach, search);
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
  if (stated) return [stated];

  // A request file is written to be compared with whatever workers there are.
  const isFile = DOCUMENT.test(scope.path) && subject.at.file.name === undefined && !subject.link;
  const open = isFile ? search : narrowed(search, "open", (one) => !runners.dedicated.has(one));
  const found = runners.find(request, search, (link) => byLink(link, scope, reach, search) !== undefined);
  const ways = found.length > 0 ? found : [{ chain: [], started: runners.beside(request, search) }];
  const byWorkers = new Map<string, Served>();
  for (const served of ways.flatMap((runner) => byRunner(runner, scope, reach, search, open) ?? [])) {
    // Scripts are often copies of each other, and one verdict does for all that start the same workers.
    const { members } = served.found;
    const key = members
      .map(({ subject, scope }) => `${scope.environment?.id} ${isPool(subject) ? sizeOf(subject) : subject.reason}`)
      .join();
    if (!byWorkers.has(key) || (byWorkers.get(key)?.assumption && !served.assumption)) byWorkers.set(key, served);
  }
  if (byWorkers.size > 0) return [...byWorkers.values()];

  const near = byNearness(scope, reach, open);
  const machine =
    subject.localByDefault &&
    !near.found.served.some(({ freeNames }) => freeNames) &&
    runners.findLocalMachine(request);
  if (machine) return [{ ...without(`it names no cluster, so on ${machine} it is local`), isLocal: true }];
  if (near.found.members.length > 0 && near.found.members.every((one) => isSiblingExample(scope, one)))
    return [without(`${NO_POOL}, other than those of other examples`)];
  if (near.found.members.length === 0 && reach.nearest(scope, search))
    return [without(`${NO_POOL}, other than those that are started for other programs`)];
  return [near];
}

/** Examples may be sorted into folders of any depth, so two are apart unless one's folder holds the other's. */
function isSiblingExample(from: FileScope, { subject, scope }: Workers): boolean {
  if (!isExample(scope) || (isPool(subject) && subject.freeNames)) return false;
  const [own, theirs] = [ownerOf(from.folder), ownerOf(scope.folder.replace(/\b(scripts|s?bin|slurm)\/$/, ""))];
  return !own.startsWith(theirs) && !theirs.startsWith(own);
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
