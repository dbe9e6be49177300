// What the config and the requests state about clusters, and the files do not bear out.
import type { Assessment } from "../model/assessment.js";
import type { Recorder } from "../model/fact.js";
import { append } from "../model/lists.js";
import { type Gap, idOf, type Pool } from "../model/pool.js";
import { namedNeeds } from "../model/request.js";
import { homeOf, type Located, type Span } from "../model/source.js";
import { fold, isSlip } from "../model/spelling.js";
import { HOST_NAMES } from "../model/supply.js";
import { ownerOf, scopeFinder } from "../scope/file-scope.js";
import { EMPTY_GLOB, NAMESAKE, type Namesake, STRAY_NAME, UNKNOWN_POOL } from "./topics.js";

interface NamedCluster {
  readonly name: string | undefined;
  readonly pools: readonly Pool[];
  readonly gaps: readonly Gap[];
  readonly assessments: readonly Assessment[];
}

type Pattern = Located<string> & { readonly cluster: string; readonly side: "workers" | "requests" };

export function recordUnmatched(
  clusters: readonly NamedCluster[],
  unmatched: readonly Pattern[],
  step: Recorder,
): void {
  for (const pattern of unmatched) {
    const { pools = [], gaps = [], assessments = [] } = clusters.find(({ name }) => name === pattern.cluster) ?? {};
    const strands = pattern.side === "workers" && pools.length + gaps.length === 0 && assessments.length > 0;
    step.record(EMPTY_GLOB, { cluster: pattern.cluster, pattern, strands });
  }
}

/** A name may be another cluster's, so it is looked for in them all. */
export function recordUnknownPools(clusters: readonly NamedCluster[], step: Recorder): void {
  let known: ReadonlySet<string> | undefined;
  for (const { pools, assessments } of clusters) {
    for (const { request, served, gaps } of assessments) {
      const names = request.choice?.pools ?? [];
      if (names.length < 2 || served.length === 0 || gaps.length > 0) continue;
      known ??= new Set(clusters.flatMap((cluster) => cluster.pools.map(({ name }) => name)));
      for (const name of names) if (!known.has(name.value)) step.record(UNKNOWN_POOL, { request, name, pools });
    }
  }
}

export interface ClusterMembers {
  readonly pools: readonly Pool[];
  readonly assessments: readonly Assessment[];
}

/**
 * Records each pool that repeats the name of one in its cluster, and each request that repeats one in its folder.
 * `named` gives the ids of those whose authors chose their names. Each team and environment may have its own of a name.
 */
export function recordNamesakes(
  clusters: readonly ClusterMembers[],
  named: () => readonly string[],
  recorder: Recorder,
): void {
  let ids: ReadonlySet<string> | undefined;
  const scopeOf = scopeFinder();
  for (const { pools, assessments } of clusters) {
    const members = [
      ["pool", pools],
      ["request", assessments.map(({ request }) => request)],
    ] as const;
    for (const [kind, subjects] of members) {
      const earlier = new Map<string, Namesake["first"]>();
      const counts = new Map<string, number>();
      for (const { name } of subjects) counts.set(name, (counts.get(name) ?? 0) + 1);
      if (counts.size === subjects.length) continue;
      for (const subject of subjects) {
        if (counts.get(subject.name) === 1 || !(ids ??= new Set(named())).has(idOf(subject))) continue;
        const { environment, folder } = scopeOf(homeOf(subject.at.file));
        const key = JSON.stringify([subject.name, environment?.id, kind === "pool" ? ownerOf(folder) : folder]);
        const first = earlier.get(key);
        if (first) recorder.record(NAMESAKE, { kind, name: subject.name, at: subject.at, first });
        else earlier.set(key, subject.at);
      }
    }
  }
}

// Finds the resources that nothing asks for, and that are one slip from a name which other pools offer.

const LONGEST_NAME = 64;

/** Two names that are one slip apart share one of these, so no name is compared with every other. */
function keysOf(name: string): Set<string> {
  const folded = fold(name);
  return new Set([folded, ...Array.from(folded, (_, index) => folded.slice(0, index) + folded.slice(index + 1))]);
}

/** The pools whose names should agree: one team's or one program's, where the same names mean the same. */
function peerGroups(clusters: readonly ClusterMembers[]): Pool[][] {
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

export function recordStrayNames(clusters: readonly ClusterMembers[], recorder: Recorder): void {
  const groups = peerGroups(clusters);
  if (groups.length === 0) return;
  const requests = clusters.flatMap(({ assessments }) => assessments.map(({ request }) => request));
  const asked = new Set(requests.flatMap(namedNeeds).map(({ name }) => name));
  // One order holds for the whole run, so that no two findings advise opposite things.
  const everywhere = poolsByName(groups.flat());
  const standing = (name: string): number => (asked.has(name) ? 2 : Number(isKnownByMeaning(name)));
  const count = (name: string): number => everywhere.get(name)?.length ?? 0;
  const ordered = [...everywhere.keys()].sort((a, b) => standing(b) - standing(a) || count(b) - count(a));
  const ranks = new Map(ordered.map((name, index) => [name, index]));
  const likeliestFirst = (a: string, b: string): number => (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0);

  for (const pools of groups) {
    const byName = poolsByName(pools);
    const sound = new Map<string, string[]>();
    for (const name of [...byName.keys()].sort(likeliestFirst)) {
      const keys = [...keysOf(name)];
      const isWanted = asked.has(name) || /^(cpu|memory)$/i.test(name);
      const near = isWanted ? [] : keys.flatMap((key) => sound.get(key) ?? []);
      const [meant] = near.filter((other) => isSlip(name, other)).sort(likeliestFirst);
      const other = meant === undefined ? undefined : byName.get(meant)?.[0];
      if (meant === undefined || !other) {
        for (const key of keys) append(sound, key, name);
        continue;
      }
      const isSure = standing(meant) > standing(name) || count(meant) > count(name);
      for (const pool of byName.get(name) ?? [])
        if (!pool.resources.has(meant)) recorder.record(STRAY_NAME, { pool, name, other, meant, isSure });
    }
  }
}
