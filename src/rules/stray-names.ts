// Finds the resources that nothing asks for, and that are one slip from a name which other pools offer.
import type { Recorder } from "../model/fact.js";
import { append } from "../model/lists.js";
import type { Pool } from "../model/pool.js";
import { namedNeeds } from "../model/request.js";
import { homeOf, type Span } from "../model/source.js";
import { fold, isSlip } from "../model/spelling.js";
import { HOST_NAMES } from "../model/supply.js";
import { ownerOf, scopeFinder } from "../scope/file-scope.js";
import type { ClusterMembers } from "./namesakes.js";
import { STRAY_NAME } from "./topics.js";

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
