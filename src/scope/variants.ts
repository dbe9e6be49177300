import { isDeepStrictEqual } from "node:util";
import { type Environment, TEST } from "../model/environment.js";
import { type Gap, joinForms, mostWorkers, type Offer, type Pool } from "../model/pool.js";
import { listOf, quote } from "../model/wording.js";
import type { Resources } from "./clusters.js";
import { ancestorsOf, type FileScope, type InScope } from "./file-scope.js";
import { isPool, type Workers } from "./reach.js";

/** A pool or a request as a text that is equal for equal content, whichever copy of its file it was read from. */
export function contentOf(subject: object): string {
  return JSON.stringify(subject, (_, value: unknown) => {
    if (typeof value === "object" && value !== null && Symbol.iterator in value)
      return [...(value as Iterable<unknown>)];
    return typeof value === "object" && value !== null && "file" in value && "start" in value ? value.start : value;
  });
}

/** What every one of some pools offers of a resource. */
function leastOffer(pools: readonly Pool[], name: string): Offer | undefined {
  const offers = pools.flatMap(({ resources }) => resources.get(name) ?? []);
  if (offers.length < pools.length) return undefined;
  const unread = offers.find(({ amount }) => typeof amount !== "number");
  return unread ?? offers.reduce((least, offer) => (offer.amount < least.amount ? offer : least));
}

/** The one pool that stands for several forms, or a gap if they differ in which requests they serve. */
function leastPool(forms: readonly Pool[]): Pool | Gap {
  const smallest = { ...forms.reduce((a, b) => (mostWorkers(b) < mostWorkers(a) ? b : a)), form: undefined };
  const agreeOn = (part: (pool: Pool) => unknown): boolean =>
    forms.every((form) => isDeepStrictEqual(part(form), part(smallest)));
  const reason = `it may be started with ${listOf(
    forms.map(({ form }) => form ?? ""),
    "or",
  )}`;
  if (!agreeOn(({ host, labels, taints }) => [host, labels, taints]))
    return {
      at: smallest.at,
      engine: smallest.engine,
      host: smallest.host,
      reason: `pool ${quote(smallest.name)}: ${reason}`,
    };
  const sameOffers = agreeOn(({ resources, unknownResources }) => [
    Array.from(resources, ([name, { amount }]) => [name, amount]),
    unknownResources,
  ]);
  const pool: Pool = {
    ...smallest,
    count: agreeOn(mostWorkers) ? smallest.count : "unknown",
    nthreads: agreeOn(({ nthreads }) => nthreads) ? smallest.nthreads : "unknown",
  };
  if (sameOffers && (!pool.adapt || agreeOn(mostWorkers))) return pool;
  const resources = new Map<string, Offer>();
  for (const name of smallest.resources.keys()) {
    const offer = leastOffer(forms, name);
    if (offer) resources.set(name, offer);
  }
  return { ...pool, resources, forms, unknownResources: reason };
}

/** Makes one pool of the forms of each. */
export function joinPoolForms(workers: readonly Workers[]): Workers[] {
  return joinForms(
    workers,
    ({ subject }) => (isPool(subject) ? subject : undefined),
    (forms) => ({ ...forms[0], subject: leastPool(forms.map(({ subject }) => subject).filter(isPool)) }),
  );
}

/** Returns a function that gives the environments which bear on a folder: those under the nearest that has any. */
export function environmentsNear(files: readonly FileScope[]): (folder: string) => ReadonlySet<string> | undefined {
  const byFolder = new Map<string, Set<string>>();
  for (const { folder, environment } of files) {
    if (!environment) continue;
    for (const above of ancestorsOf(folder))
      byFolder.set(above, (byFolder.get(above) ?? new Set<string>()).add(environment.id));
  }
  return (folder) => ancestorsOf(folder).flatMap((above) => byFolder.get(above) ?? [])[0];
}

/**
 * Files of no environment are joined with those of each in turn. Of what that makes of them, this keeps once what is
 * the same every time. The rest is kept for each environment near it, as that environment's own.
 */
export function mergeVariants<Subject>(
  made: ReadonlyMap<Environment | undefined, readonly InScope<Subject>[]>,
  keyOf: (subject: Subject) => string,
  near: ReturnType<typeof environmentsNear>,
): InScope<Subject>[] {
  if (made.size <= 1) return [...made.values()].flat();
  const kept: InScope<Subject>[] = [];
  const variants = new Map<string, Map<Environment, InScope<Subject>>>();
  for (const [environment, list] of made) {
    for (const one of list) {
      if (!environment || one.scope.environment) kept.push(one);
      else if (near(one.scope.folder)?.has(environment.id) ?? true) {
        const key = `${one.scope.path}\0${keyOf(one.subject)}`;
        variants.set(key, (variants.get(key) ?? new Map<Environment, InScope<Subject>>()).set(environment, one));
      }
    }
  }
  for (const copies of variants.values()) {
    for (const [environment, { subject, scope }] of copies) {
      const isShared = copies.size === (near(scope.folder) ?? made).size;
      kept.push({ subject, scope: isShared ? scope : { ...scope, environment, layered: true } });
      if (isShared) break;
    }
  }
  return kept;
}

/**
 * A word of a request's file name is an environment only if some pool has one. "test" must be a pool's own, and stand
 * beside another.
 */
export function withoutChanceEnvironments({ workers, requests }: Resources): Resources {
  const idsOf = (list: readonly InScope<unknown>[]): Set<string> =>
    new Set(list.map(({ scope }) => scope.environment?.id).filter((id) => id !== undefined));
  if (![workers, requests].some((list) => list.some(({ scope }) => scope.environment))) return { workers, requests };
  const ofWorkers = idsOf(workers);
  const hasTest = ofWorkers.has(TEST.id) && new Set([...ofWorkers, ...idsOf(requests)]).size > 1;
  if (!hasTest) ofWorkers.delete(TEST.id);
  const checked = <Subject>(one: InScope<Subject>): InScope<Subject> => {
    const { environment, layered } = one.scope;
    const holds = layered || !environment?.byName || (environment.id === TEST.id ? hasTest : ofWorkers.size > 0);
    return holds ? one : { ...one, scope: { ...one.scope, environment: undefined } };
  };
  return { workers: workers.map(checked), requests: requests.map(checked) };
}

/** Where a layer cannot be followed, a pool becomes a gap and a request is unknown. Where only more may be there, a gap is added. */
export function withDoubts({ workers, requests }: Resources): Resources {
  if (![workers, requests].some((list) => list.some(({ subject }) => subject.at.file.layering)))
    return { workers, requests };
  const opened = new Set<string>();
  return {
    workers: workers.flatMap((one): Workers | Workers[] => {
      const { at, engine, host, addresses } = one.subject;
      const { doubt, open, by } = at.file.layering ?? {};
      const gap = (reason: string): Workers => ({
        ...one,
        subject: { at, engine, host, addresses, reason } satisfies Gap,
      });
      if (doubt) return gap(doubt);
      const key = `${by?.path} ${engine} ${host}`;
      if (!open || !isPool(one.subject) || opened.has(key)) return one;
      opened.add(key);
      return [one, gap(open)];
    }),
    requests: requests.map((one) => {
      const doubt = one.subject.at.file.layering?.doubt;
      return doubt ? { ...one, subject: { ...one.subject, settled: { verdict: "unknown", reasons: [doubt] } } } : one;
    }),
  };
}
