import type { ScopedRequest } from "../model/assessment.js";
import { environmentId } from "../model/environment.js";
import type { Graph } from "../model/graph.js";
import { append, compareText, memoized } from "../model/lists.js";
import type { Gap, Pool } from "../model/pool.js";
import type { ClusterSource } from "../model/report.js";
import type { Request } from "../model/request.js";
import { commonFolder, type FileScope, type InScope } from "./file-scope.js";
import { inOrder, Reach, type Reached, reached, type Workers } from "./reach.js";
import { Runners } from "./runners.js";
import { scopedRequest, serve, type Served, serveStated } from "./serve.js";

/** A request with its pools, and with its cluster if its environment or the config gives it one. */
interface Use {
  readonly scope: FileScope;
  readonly found: Reached;
  readonly cluster: string | undefined;
}

interface Neighbourhoods {
  /** For each use, the clusters that it is in. */
  readonly ofRequests: readonly (readonly (string | undefined)[])[];
  /** The workers that no environment has, by their cluster. */
  readonly workers: ReadonlyMap<string | undefined, Workers[]>;
}

/** Files and folders that belong together. */
class Groups {
  private readonly parents = new Map<string, string>();

  find(key: string): string {
    let root = key;
    for (let parent; (parent = this.parents.get(root)) !== undefined;) root = parent;
    if (root !== key) this.parents.set(key, root);
    return root;
  }

  join(a: string, b: string): void {
    const [first, second] = [this.find(a), this.find(b)];
    if (first !== second) this.parents.set(second, first);
  }
}

/**
 * Gives the requests of no environment their clusters. One that shares pools with some environments is in each of them.
 * The rest form a cluster for each folder that keeps to itself; the root's has no name, and nor has an only one.
 */
function neighbourhoods(uses: readonly Use[], unlisted: readonly Workers[]): Neighbourhoods {
  const groups = new Groups();
  const loose = uses.filter(({ cluster, found }) => cluster === undefined && found.members.length > 0);
  // No file's path ends with a slash.
  const keyOf = ({ folder }: Reached): string => `${folder}/`;
  const reaches = new Set(loose.map(({ found }) => found));
  for (const found of reaches) for (const { scope } of found.members) groups.join(keyOf(found), scope.path);
  for (const { scope, found } of loose) groups.join(keyOf(found), scope.path);

  const folders = new Map<string, string>();
  for (const found of reaches) {
    const group = groups.find(keyOf(found));
    folders.set(group, commonFolder(folders.get(group) ?? found.folder, found.folder));
  }
  const shared = new Map<string, Set<string>>();
  const seen = new Map<string, Set<Reached>>();
  for (const { scope, found, cluster } of uses) {
    if (cluster === undefined) continue;
    const known = seen.get(cluster) ?? new Set();
    const paths = known.has(found) ? [] : found.members.map((one) => one.scope.path);
    seen.set(cluster, known.add(found));
    for (const group of [scope.path, ...paths].map((path) => groups.find(path)))
      shared.set(group, (shared.get(group) ?? new Set<string>()).add(cluster));
  }

  const isOnly = shared.size === 0 && new Set(folders.values()).size <= 1;
  const clustersOf = (path: string): (string | undefined)[] => {
    const group = groups.find(path);
    return [...(shared.get(group) ?? [(!isOnly && folders.get(group)?.slice(0, -1)) || undefined])];
  };
  const workers = new Map<string | undefined, Workers[]>();
  for (const one of unlisted) for (const name of clustersOf(one.scope.path)) append(workers, name, one);
  return {
    ofRequests: uses.map(({ scope, cluster }) => (cluster === undefined ? clustersOf(scope.path) : [cluster])),
    workers,
  };
}

export interface ScopedCluster {
  readonly name: string | undefined;
  readonly evidence: ClusterSource;
  readonly pools: readonly Pool[];
  readonly gaps: readonly Gap[];
  readonly requests: readonly ScopedRequest[];
  /** The paths of the files that its pools, gaps and requests come from. */
  readonly paths: { readonly workers: ReadonlySet<string>; readonly requests: ReadonlySet<string> };
}

/** Each list is in the order of its files and lines. */
export interface Resources {
  readonly workers: readonly Workers[];
  readonly requests: readonly InScope<Request>[];
}

interface Member extends Served {
  readonly request: InScope<Request>;
}

function clusterOf(
  name: string | undefined,
  evidence: ClusterSource,
  own: readonly Workers[],
  members: readonly Member[],
): ScopedCluster {
  const used = [...new Set(members.map(({ found }) => found))].flatMap((found) => found.members);
  const isOwn = new Set(used.length > 0 ? own : []);
  const workers = used.every((one) => isOwn.has(one)) ? own : inOrder(own.concat(used));
  const { served: pools, gaps } = reached("", workers);
  const stated = (evidence === "config" || evidence === "environment") && { kind: evidence, cluster: name ?? "" };
  return {
    name,
    evidence,
    pools,
    gaps,
    requests: members.map((member) =>
      scopedRequest(
        member.request.subject,
        stated && member.evidence?.kind === "project" ? { ...member, evidence: stated } : member,
      ),
    ),
    paths: {
      workers: new Set(workers.map(({ scope }) => scope.path)),
      requests: new Set(members.map(({ request }) => request.scope.path)),
    },
  };
}

/** A cluster of the config: every pool serves every request that does not choose for itself. */
export function statedCluster(name: string, { workers, requests }: Resources): ScopedCluster {
  const flat = <Subject>({ subject, scope }: InScope<Subject>): InScope<Subject> => ({
    subject,
    scope: { path: scope.path, folder: "" },
  });
  const reach = new Reach(workers.map(flat));
  const members = requests.map(flat).map((request) => ({ request, ...serveStated(request, reach) }));
  return clusterOf(name, "config", reach.all, members);
}

const NO_GRAPH: Graph = { into: new Map(), outOf: new Map(), connections: new Map() };

const environmentOf = ({ scope }: { readonly scope: FileScope }): string | undefined => scope.environment?.id;

/** An environment goes by the spelling that its files agree on. */
function namesOf({ workers, requests }: Resources): Map<string, string> {
  const names = new Map<string, string>();
  for (const { scope } of [...workers, ...requests]) {
    if (!scope.environment) continue;
    const { id, spelling } = scope.environment;
    names.set(id, (names.get(id) ?? spelling) === spelling ? spelling : id);
  }
  return names;
}

/** Layers make a copy for each environment, of which a cluster that lists the file gets its own. */
function suits(name: string, one: InScope<unknown>, environments: ReadonlyMap<string, string>): boolean {
  const id = environmentId(name);
  return !one.scope.layered || !environments.has(id) || environmentOf(one) === id;
}

/**
 * Works out the clusters: one for each environment, and one for each part of the project that shares nothing with them.
 * `listed` gives the config's clusters with `infer` that a file is in. They take the place of its environment.
 */
export function inferClusters(
  resources: Resources,
  listed: ReadonlyMap<string, readonly string[]>,
  graph: Graph = NO_GRAPH,
): ScopedCluster[] {
  const { workers, requests } = resources;
  const names = namesOf(resources);
  const runners = new Runners(graph, workers, requests);
  const reachIn = memoized(
    (id: string | undefined) =>
      new Reach(id === undefined ? workers : workers.filter((one) => (environmentOf(one) ?? id) === id)),
  );
  const environmentsIn = memoized((found: Reached) => [
    ...new Set(found.members.flatMap((one) => environmentOf(one) ?? [])),
  ]);

  const own = new Map<string, Workers[]>();
  const unlisted: Workers[] = [];
  for (const one of workers) {
    const stated = listed.get(one.scope.path)?.filter((name) => suits(name, one, names));
    const environment = names.get(environmentOf(one) ?? "");
    for (const name of stated ?? (environment ? [environment] : [])) append(own, name, one);
    if (!stated && !environment) unlisted.push(one);
  }
  const inListed = memoized((name: string) => new Reach(own.get(name) ?? []));

  const placed: { readonly member: Member; readonly cluster?: string }[] = [];
  for (const request of requests) {
    const from = (reach: Reach): Member[] => serve(request, reach, runners).map((served) => ({ request, ...served }));
    const stated = listed.get(request.scope.path);
    const environment = environmentOf(request);
    const anywhere = environment ? [] : from(reachIn(undefined));
    const ids = environment ? [environment] : [...new Set(anywhere.flatMap(({ found }) => environmentsIn(found)))];
    if (stated) {
      for (const cluster of stated.filter((name) => suits(name, request, names))) {
        // A pool that the cluster does not list may still be the one that was meant.
        const evidence = from(reachIn(ids.find((id) => id === environmentId(cluster)) ?? environment))[0]?.evidence;
        for (const member of from(inListed(cluster))) {
          const isNear = evidence?.kind === "nearness" && member.evidence?.kind !== "link";
          placed.push({ member: isNear ? { ...member, evidence } : member, cluster });
        }
      }
      continue;
    }
    if (ids.length === 0) for (const member of anywhere) placed.push({ member });
    for (const id of ids) for (const member of from(reachIn(id))) placed.push({ member, cluster: names.get(id) });
  }

  const parts = neighbourhoods(
    placed.map(({ member: { request, found }, cluster }) => ({ scope: request.scope, found, cluster })),
    unlisted,
  );
  const members = new Map<string | undefined, Member[]>();
  for (const [index, { member }] of placed.entries())
    for (const name of parts.ofRequests[index] ?? []) append(members, name, member);
  const owned = new Map<string | undefined, Workers[]>(own);
  for (const [name, list] of parts.workers)
    owned.set(name, owned.has(name) ? inOrder(list.concat(owned.get(name) ?? [])) : list);
  const stated = new Set([...listed.values()].flat());
  const environments = new Set(names.values());
  const evidenceFor = (name: string | undefined): ClusterSource =>
    name === undefined ? "project" : stated.has(name) ? "config" : environments.has(name) ? "environment" : "nearness";
  return [...new Set([...owned.keys(), ...members.keys()])]
    .sort((a, b) => compareText(a ?? "", b ?? ""))
    .map((name) => clusterOf(name, evidenceFor(name), owned.get(name) ?? [], members.get(name) ?? []));
}
