// The rules on names that do not match across a project: of pools, of requests, of resources and of the config's files.
import type { Problem, Rule } from "../../model/finding.js";
import { append, compareText, memoized } from "../../model/lists.js";
import { idOf, type Pool } from "../../model/pool.js";
import { namedNeeds } from "../../model/request.js";
import { homeOf, type Span } from "../../model/source.js";
import { isSlip, MOST_CANDIDATES } from "../../model/spelling.js";
import { HOST_NAMES } from "../../model/supply.js";
import { quote } from "../../model/wording.js";
import { ownerOf, scopeFinder } from "../../scope/file-scope.js";
import { tidyName } from "../explain.js";
import { type JudgedCluster, PROJECT, type Project } from "../topics.js";
import { explainPoolName } from "./unplaceable.js";

export const unknownPool: Rule<Project> = {
  id: "unknown-pool",
  on: PROJECT,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  summary: "One of a request's pools that does not exist",
  explanation:
    'A request\'s "pool" lists a name that no pool in any cluster has, so it runs only on the others that it lists. ' +
    "Where none of its names is a pool's, the finding is unplaceable.",
  *check({ clusters }) {
    // A name may be another cluster's, so it is looked for in them all.
    const known = new Set(clusters.flatMap((cluster) => cluster.pools.map(({ name }) => name)));
    for (const { pools, assessments } of clusters) {
      for (const { request, served, gaps } of assessments) {
        const names = request.choice?.pools ?? [];
        if (names.length < 2 || served.length === 0 || gaps.length > 0) continue;
        for (const name of names.filter(({ value }) => !known.has(value)))
          yield { message: `${quote(request.name)} names a pool that does not exist`, ...explainPoolName(name, pools) };
      }
    }
  },
};

export const clusterGlob: Rule<Project> = {
  id: "cluster-glob",
  on: PROJECT,
  severity: "warning",
  summary: "A cluster's glob or directory that matches no file",
  explanation:
    "A slip in a glob takes files out of their cluster, and their requests then pass unchecked. It is an error where " +
    "it leaves a cluster's requests with no workers at all.",
  *check({ clusters, unmatched }) {
    for (const { cluster, side, value, at } of unmatched) {
      const { pools = [], gaps = [], assessments = [] } = clusters.find(({ name }) => name === cluster) ?? {};
      const strands = side === "workers" && pools.length + gaps.length === 0 && assessments.length > 0;
      const what = `cluster ${quote(cluster)} lists ${quote(value)}, which matches no file`;
      const other = /\.(ya?ml)$/.exec(value)?.[1];
      const extensions = other ? `; "*.${other}" does not match .${other === "yml" ? "yaml" : "yml"} files` : "";
      yield {
        at,
        severity: strands ? "error" : "warning",
        message: strands ? `${what}, so its requests have no workers` : what,
        help: `correct it or remove it; it is relative to the config${extensions}`,
      };
    }
  },
};

export const duplicateName: Rule<Project> = {
  id: "duplicate-name",
  on: PROJECT,
  severity: "warning",
  crossFile: true,
  summary: "Two pools of one cluster, or two requests of one folder, with the same name",
  explanation:
    "Both count, but reports cannot tell them apart, and neither can a request's pool or --replicas. It is usually " +
    "a copy that was never renamed. Only names that are written in worker and request files are compared, and only " +
    "within one environment.",
  *check({ clusters, named }) {
    const ids = new Set(named.map(idOf));
    const scopeOf = scopeFinder();
    for (const { pools, assessments } of clusters) {
      const members = { pool: pools, request: assessments.map(({ request }) => request) };
      for (const [kind, subjects] of Object.entries(members)) {
        const earlier = new Map<string, Span>();
        for (const { name, at } of subjects) {
          if (!ids.has(idOf({ name, at }))) continue;
          // Each team and environment may have its own pool of a name, and each folder its own request.
          const { environment, folder } = scopeOf(homeOf(at.file));
          const key = JSON.stringify([name, environment?.id, kind === "pool" ? ownerOf(folder) : folder]);
          const first = earlier.get(key);
          if (!first) earlier.set(key, at);
          else
            yield {
              at,
              message: `another ${kind} is already named ${quote(name)}`,
              related: [{ at: first, message: "this has the name too" }],
              help: "rename one of them; or, if they are the same, keep one and raise its replicas",
            };
        }
      }
    }
  },
};

const LONGEST_NAME = 64;

/** The pools whose names should agree: one team's or one program's, where the same names mean the same. */
function peerGroups(clusters: readonly JudgedCluster[]): Pool[][] {
  const scopeOf = scopeFinder();
  const ownerAt = ({ file }: Span): string => ownerOf(scopeOf(homeOf(file)).folder);
  return clusters.flatMap(({ pools, assessments }) => {
    const owners = new Map(pools.map((pool) => [pool, ownerAt(pool.at)]));
    // The pools that serve a request above them all are one team's, whichever folders they are in.
    for (const [served, request] of new Map(assessments.map(({ served, request }) => [served, request]))) {
      const owner = ownerAt(request.at);
      for (const pool of served) if (owners.get(pool)?.startsWith(owner)) owners.set(pool, owner);
    }
    const groups = new Map<string, Pool[]>();
    for (const pool of pools) {
      const owner = pool.linkedOnly ? pool.at.file.path : owners.get(pool);
      append(groups, JSON.stringify([owner, pool.host ?? "workers", pool.fixedNames && pool.engine]), pool);
    }
    return [...groups.values()].filter(({ length }) => length > 1);
  });
}

/** By name, the pools that offer it. A triplet or a name with a domain has rules of its own. */
function poolsByName(pools: readonly Pool[]): Map<string, Pool[]> {
  const byName = new Map<string, Pool[]>();
  for (const pool of pools)
    for (const name of pool.resources.keys())
      if (!name.includes("/") && name.length <= LONGEST_NAME) append(byName, name, pool);
  return byName;
}

/** Some engines take a pool's CPU, memory and cards from these names, though no request spells them. */
function isKnownByMeaning(name: string): boolean {
  return Object.hasOwn(HOST_NAMES.cpu, name) || Object.hasOwn(HOST_NAMES.memory, name) || /^[gn]pu$/.test(name);
}

/** Each resource that nothing asks for, and that is one slip from a likelier name among the pool's peers. */
function* findStrayNames({ clusters }: Project): Generator<Problem> {
  const groups = peerGroups(clusters);
  if (groups.length === 0) return;
  const requests = clusters.flatMap(({ assessments }) => assessments.map(({ request }) => request));
  const asked = new Set(requests.flatMap(namedNeeds).map(({ name }) => name));
  // One order holds for the whole run, so that no two findings advise opposite things.
  const everywhere = poolsByName(groups.flat());
  const standing = (name: string): number => (asked.has(name) ? 2 : Number(isKnownByMeaning(name)));
  const count = (name: string): number => everywhere.get(name)?.length ?? 0;
  const likelier = (a: string, b: string): number => standing(b) - standing(a) || count(b) - count(a);
  for (const byName of groups.map(poolsByName)) {
    // No slip changes a digit, so a name is compared only with those that have the same ones.
    const soundWith = memoized<string, [string, Pool[]][]>(() => []);
    for (const [name, pools] of [...byName].sort(([a], [b]) => likelier(a, b) || compareText(a, b))) {
      const sound = soundWith(name.replace(/\D/g, ""));
      const isWanted = asked.has(name) || /^(cpu|memory)$/i.test(name);
      const [meant = "", [other] = []] = (!isWanted && sound.find(([one]) => isSlip(name, one))) || [];
      if (!other && sound.length < MOST_CANDIDATES) sound.push([name, pools]);
      const [to, isSure] = [other ? tidyName(meant, other) : name, likelier(meant, name) < 0];
      // The rules on names already ask the other pools to spell it as this one does.
      if (!other || to === name) continue;
      for (const { resources, engine, at } of pools) {
        if (resources.has(meant) || (engine && other.engine && engine !== other.engine)) continue;
        const message = `pool ${quote(other.name)} offers ${quote(meant)}`;
        yield {
          at: resources.get(name)?.at ?? at,
          message: `nothing asks for ${quote(name)}, which looks like a misspelling of ${quote(meant)}`,
          related: [{ at: other.resources.get(meant)?.at ?? other.at, message }],
          help: isSure ? `write ${quote(to)}, as on the other pools` : "spell it the same on every pool",
          rename: isSure ? { from: name, to } : undefined,
        };
      }
    }
  }
}

export const misspeltResource: Rule<Project> = {
  id: "misspelt-resource",
  on: PROJECT,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  weak: true,
  summary: "A pool's resource that nothing asks for, one slip from a name that other pools offer",
  explanation:
    "Engines match a resource's name exactly, so a pool that offers gpus stays idle while requests for gpu queue " +
    "for the others. Names that differ in a digit or in a short word's first letter, as a100 and h100 or memory_gb " +
    "and memory_mb do, are different names. The fix is offered where requests or most pools say which is meant.",
  check: findStrayNames,
};
