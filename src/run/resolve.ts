import type { ResolveContext } from "../carriers/plugin.js";
import type { Environment } from "../model/environment.js";
import { type FactIndex, GAP, indexFacts, POOL, REQUEST, SUPERSEDED } from "../model/fact.js";
import type { Finding } from "../model/finding.js";
import { append, memoized } from "../model/lists.js";
import type { Gap, Pool } from "../model/pool.js";
import type { Request } from "../model/request.js";
import { compareSpans, type Span } from "../model/source.js";
import type { Fact, Topic } from "../model/topic.js";
import type { Resources } from "../scope/clusters.js";
import type { FileScope, InScope } from "../scope/file-scope.js";
import { isPool, Reach, type Workers } from "../scope/reach.js";
import { contentOf, environmentsNear, joinPoolForms, mergeVariants, withDoubts } from "../scope/variants.js";
import { resolveForms } from "./forms.js";
import { PLUGINS } from "./plugins.js";
import { type LastRuns, type Recording, type Run, runSteps, type StepResult } from "./step.js";

export interface ScopedFile {
  readonly scope: FileScope;
  readonly facts: readonly Fact[];
}

/** What some files say, by themselves and joined. */
export interface Resolved extends Resources {
  readonly findings: readonly InScope<Finding>[];
  /** Each step's, with the environment that it was run for. */
  readonly results: readonly { readonly result: StepResult; readonly environment: string | undefined }[];
}

const STEPS = PLUGINS.flatMap(({ resolve }) => resolve ?? []);
const JOINED = new Set([POOL, GAP, ...STEPS.flatMap(({ on }) => on)]);

type ScopeOf = (at: Span) => FileScope;
type RunsAt = (zoneAndEnvironment: string) => LastRuns;
type Subject = Pool | Gap | Request;

function isSubject(fact: Fact): fact is Fact<Subject> {
  return fact.topic === POOL || fact.topic === GAP || fact.topic === REQUEST;
}

function subjectsOf(facts: readonly Fact[], scopeOf: ScopeOf): InScope<Subject>[] {
  return facts.filter(isSubject).map(({ subject }) => ({ subject, scope: scopeOf(subject.at) }));
}

const isRequest = (one: InScope<Subject>): one is InScope<Request> => "tasks" in one.subject;
const isWorkers = (one: InScope<Subject>): one is Workers => !isRequest(one);

function isIn(id: string | undefined, { scope }: { readonly scope: FileScope }): boolean {
  return id === undefined || (scope.environment?.id ?? id) === id;
}

function sorted<One extends InScope<Subject>>(list: One[]): One[] {
  return list.sort((a, b) => compareSpans(a.subject.at, b.subject.at));
}

/** The pools and gaps that a test's or an example's files may use beside their own. */
const OUTSIDE: Topic<Reach> = { name: "workers outside a zone", shared: true };

function contextMaker(scopeOf: ScopeOf, { graph }: Run) {
  return (recording: Recording, facts: FactIndex): ResolveContext => {
    let own: Reach | undefined;
    const near: ResolveContext["near"] = (at, engine, hosts = ["workers"]) => {
      own ??= new Reach(
        sorted([...facts(POOL), ...facts(GAP)].map((subject) => ({ subject, scope: scopeOf(subject.at) }))),
      );
      const accepts = (one: Pool | Gap): boolean =>
        hosts.includes(one.host ?? "workers") &&
        !(isPool(one) && one.linkedOnly) &&
        ((one.host ?? "workers") !== "workers" || (one.engine ?? engine) === engine);
      const [from, search] = [scopeOf(at), { key: `${engine} ${hosts.join()}`, accepts }];
      const found = own.nearest(from, search) ?? facts(OUTSIDE)[0]?.nearest(from, search);
      return { pools: found?.served ?? [], gaps: found?.gaps ?? [] };
    };
    return Object.assign(recording, {
      facts,
      near,
      launchesOf: graph?.launchesOf ?? (() => []),
      locate: graph?.locate ?? (() => undefined),
    });
  };
}

/** Joins the files of each environment with those that have none. */
async function resolveEach(
  files: readonly ScopedFile[],
  scopeOf: ScopeOf,
  outside: (environment: string | undefined) => readonly Reach[],
  run: Run,
  lastRuns: (environment: string | undefined) => LastRuns,
): Promise<Resolved> {
  const environments = new Map<string | undefined, Environment | undefined>();
  for (const { scope } of files) if (scope.environment) environments.set(scope.environment.id, scope.environment);
  if (environments.size === 0) environments.set(undefined, undefined);
  const runs = [];
  for (const [id, environment] of environments) {
    const own = indexFacts(files.filter((file) => isIn(id, file)));
    const known = ((topic: Topic<unknown>) => (topic === OUTSIDE ? outside(id) : own(topic))) as FactIndex;
    const steps = await runSteps(STEPS, known, contextMaker(scopeOf, run), run, lastRuns(id));
    const facts = steps.flatMap((step) => step.facts);
    runs.push({ environment, steps, facts, superseded: new Set<Subject>(indexFacts(steps)(SUPERSEDED)) });
  }
  // A file may record what is written in another, as an overlay does of its base.
  const read: InScope<Subject>[] = [];
  files.forEach(({ scope, facts }) =>
    facts.forEach((fact) => isSubject(fact) && read.push({ subject: fact.subject, scope })),
  );
  const superseded = new Set(runs.flatMap((one) => [...one.superseded]));
  const replaced = read.filter(({ subject }) => superseded.has(subject));
  const made = new Map<Environment | undefined, InScope<Subject>[]>();
  const findings = new Map<Environment | undefined, InScope<Finding>[]>();
  for (const { environment, steps, facts, superseded: gone } of runs) {
    const all = replaced.filter((one) => isIn(environment?.id, one)).concat(subjectsOf(facts, scopeOf));
    made.set(
      environment,
      all.filter(({ subject }) => !gone.has(subject)),
    );
    findings.set(
      environment,
      steps.flatMap((step) => step.findings).map((subject) => ({ subject, scope: scopeOf(subject.at) })),
    );
  }
  const joined = runs.length > 1 ? files.filter(({ facts }) => facts.some(({ topic }) => JOINED.has(topic))) : [];
  const near = environmentsNear(joined.map(({ scope }) => scope));
  const subjects = sorted(
    read.filter(({ subject }) => !superseded.has(subject)).concat(mergeVariants(made, contentOf, near)),
  );
  return {
    ...withDoubts({ workers: joinPoolForms(subjects.filter(isWorkers)), requests: subjects.filter(isRequest) }),
    findings: mergeVariants(findings, ({ rule, at, message }) => `${rule} ${at.start} ${message}`, near),
    results: runs.flatMap(({ steps, environment }) =>
      steps.map((result) => ({ result, environment: environment?.id })),
    ),
  };
}

/** Runs the engines' resolve steps, so that none joins files across environments, tests or examples. */
async function resolveZones(files: readonly ScopedFile[], scopeOf: ScopeOf, run: Run, last: RunsAt): Promise<Resolved> {
  const zones = new Map<string | undefined, ScopedFile[]>();
  const zoneOf = ({ privateTo, isTest, path }: FileScope): string | undefined =>
    privateTo ?? (isTest ? path : undefined);
  for (const file of files) {
    // What runs a program outweighs its folder.
    const launches = run.graph?.launchesAt(file.scope.path) ?? [];
    const homes = launches.length > 0 ? launches.map(({ at }) => scopeOf(at)) : [file.scope];
    for (const zone of new Set(homes.map(zoneOf))) append(zones, zone, file);
  }
  const lastIn = (zone?: string) => (id: string | undefined) => last(`${id}\0${zone}`);
  const common = await resolveEach(zones.get(undefined) ?? [], scopeOf, () => [], run, lastIn());
  zones.delete(undefined);
  if (zones.size === 0) return common;
  const outside = memoized((id: string | undefined) => [new Reach(common.workers.filter((one) => isIn(id, one)))]);
  const parts = [common];
  for (const [zone, own] of zones) parts.push(await resolveEach(own, scopeOf, outside, run, lastIn(zone)));
  return {
    workers: sorted(parts.flatMap((part) => part.workers)),
    requests: sorted(parts.flatMap((part) => part.requests)),
    findings: parts.flatMap((part) => part.findings),
    results: parts.flatMap((part) => part.results),
  };
}

/** Joins what the files say into pools and requests. */
export function resolveFiles(files: readonly ScopedFile[], scopeOf: ScopeOf, run: Run): Promise<Resolved> {
  // Few steps, in few zones, read anything that differs from one form to the next.
  const last = memoized((): LastRuns => new Map());
  return resolveForms(files, (each) => resolveZones(each, scopeOf, run, last));
}
