// In: pools, gaps and requests, with their files' paths. Out: clusters, and for each request the pools that serve it.
// This file reads a path; reach.ts finds the pools near one, serve.ts chooses a request's, and clusters.ts groups them.
import {
  BASE,
  type Environment,
  environmentOfFile,
  environmentOfFolder,
  environmentOfPath,
  ENVIRONMENTS_FOLDER,
} from "../model/environment.js";
import { memoized } from "../model/lists.js";
import type { Pool } from "../model/pool.js";

/** What a file's path says about the pools and requests in it. Folders end with "/", and the root is "". */
export interface FileScope {
  /** The path as reports show it. */
  readonly path: string;
  readonly folder: string;
  readonly environment?: Environment;
  /** True if the file's path names no environment, and `environment` comes from the files that are laid over it. */
  readonly layered?: boolean;
  /** The test, example or fixture folder outside which its pools serve nothing. */
  readonly privateTo?: string;
  /** The folder of retired files, or the copy of another project, which shares no engine's workers with the rest. */
  readonly island?: string;
  /** The cloud or the site that a folder on its path is named for. Another's pools do not serve it. */
  readonly cloud?: string;
  /** True for a test program. Its pools serve only tests, and no other test program. */
  readonly isTest?: boolean;
  /** True for a conftest.py, whose pools serve only tests. */
  readonly isTestSetup?: boolean;
  /** True for a worker file, a request file or a printout. Those are there to be compared with each other, wherever they are. */
  readonly isOwnFormat?: boolean;
  /** True if its `subjectFolder` has jobs of its own. */
  readonly isClaimed?: boolean;
}

export interface InScope<Subject> {
  readonly subject: Subject;
  readonly scope: FileScope;
}

const TESTS =
  /^(_*tests?_*|testing|e2e|sandbox(es)?|playground|scratch|((unit|integration|e2e|smoke|system)[-_]?tests?))$/i;
/** Each child of these is a project of its own. */
const EXAMPLES =
  /^(example|sample|demo|tutorial|benchmarks?|_*fixtures?_*|test[-_]?data)$|(^|[-_])(example|sample|demo|tutorial)s$/i;
const RETIRED = /^[._]*(old|legacy|deprecated|obsolete|archived?|attic|backups?|unused|vendor|third[-_]?party)_*$/i;
const TEST_PROGRAM = /^(test_.*|.*_test)\.(py|ipynb|sh|cc|cpp)$|(Tests?|Suite|Spec)\.(java|scala)$/;
/** Folders that are named for the kind of thing in them, and not for whose it is. */
const GENERIC =
  /^(shared|common|base|global|default|platform|infra(structure)?|ops|deploy(ments?)?|conf(igs?)?|etc|clusters?|k8s|kubernetes|manifests|docker|compose|hadoop|yarn)$|(^|[-_])(workers?|pools?|nodes)$/i;
/** Folders that are named for a tool, an engine, a cloud, a region or a step of setting workers up. */
const TOOLING =
  /^(tf|iac|modules|charts?|templates|ansible|karpenter|eksctl|kustomize|(kube)?ray|spark|dask|aws|eks|gcp|gke|azure|aks|scripts?|s?bin|slurm|hpc|tools|utils?|[a-z]{2,8}-[a-z]+-?\d)$|(^|[-_])(terraform|helm|values|clusters?|platform|infra|setup|k8s|manifests|compose|[cgn]pu|head|master|scheduler)$|^cluster[-_]/i;
/** The chapters of a course or of a collection are numbered. */
const CHAPTER = /^\d+[-._ ]/;

const CLOUDS = {
  aws: /(^|[-_])(aws|eks)($|[-_])/i,
  gcp: /(^|[-_])(gcp|gke|gce)($|[-_])/i,
  azure: /(^|[-_])(azure|aks)($|[-_])/i,
  oracle: /^(oci|oke)$/i,
  alibaba: /^(aliyun|alibaba|alicloud)$/i,
  naver: /^(ncp|ncloud)$/i,
  premises: /(^|[-_])(on[-_]?prem(ises?)?|bare[-_]?metal)($|[-_])/i,
  laptop: /^(minikube|kind|k3d)$/i,
};

function parentOf(folder: string): string {
  return folder.replace(/[^/]*\/?$/, "");
}

/** A folder and those above it, the root last. */
export function ancestorsOf(folder: string): string[] {
  return folder === "" ? [""] : [folder, ...ancestorsOf(parentOf(folder))];
}

export function commonFolder(a: string, b: string): string {
  return b.startsWith(a) ? a : commonFolder(parentOf(a), b);
}

const partsOf = (folder: string): string[] => folder.split("/").slice(0, -1);

/** The folder that a path's parts lead to, up to the last that passes a test. */
function upToLast(parts: readonly string[], test: (part: string, index: number) => boolean): string {
  const kept = parts.slice(0, parts.findLastIndex(test) + 1);
  return kept.map((part) => `${part}/`).join("");
}

function isEnvironment(part: string, index: number, parts: readonly string[]): boolean {
  return environmentOfFolder(part, parts[index - 1]) !== undefined || ENVIRONMENTS_FOLDER.test(part);
}

/** Whose a folder is: `vision/` for both `vision/prod/` and `vision/shared/workers/`. */
export function ownerOf(folder: string): string {
  const parts = partsOf(folder).filter((part, index, all) => !isEnvironment(part, index, all));
  return upToLast(parts, (part) => !GENERIC.test(part));
}

/** The parts of a path that say what its files are for, and not how or where they are set up. */
const subjectsIn = memoized((folder: string) =>
  partsOf(folder).filter(
    (part, index, all) => !GENERIC.test(part) && !TOOLING.test(part) && !isEnvironment(part, index, all),
  ),
);

/** What the workers in a folder are for: `search/` for `search/terraform/aws/`. */
export function subjectFolder(folder: string): string {
  const subjects = subjectsIn(folder);
  return upToLast(partsOf(folder), (part) => subjects.includes(part));
}

/** The part of the project under a folder that an engine's file is for. It is empty if the file is for all of it. */
export function partUnder(folder: string, scope: FileScope): string {
  return scope.isOwnFormat ? "" : subjectsIn(scope.folder.slice(folder.length)).join("/");
}

/**
 * Of the workers under a folder, those that nearness gives to the jobs elsewhere under it. Those of a part with a
 * subject of its own count only if it is the only such part, and holds nothing but workers.
 */
export function sharedUnder<One extends InScope<unknown>>(folder: string, workers: readonly One[]): One[] {
  const parts = workers.map(({ scope }) => partUnder(folder, scope));
  const isOnly = new Set(parts.filter(Boolean)).size === 1;
  return workers.filter(({ scope: { isClaimed, privateTo } }, index) => {
    const part = parts[index];
    return !part || (isOnly && !isClaimed && privateTo === undefined && !CHAPTER.test(part));
  });
}

/** Returns a function that gives a file's scope. `isProject` says whether a folder is a project in itself. */
export function scopeFinder(
  isProject: (folder: string) => boolean = () => false,
): (file: { readonly path: string; readonly projectPath: string }) => FileScope {
  const read = memoized((folder: string) => {
    const parts = partsOf(folder);
    const isPrivate = (part: string, index: number): boolean =>
      !environmentOfFolder(part, parts[index - 1]) &&
      (TESTS.test(part) || EXAMPLES.test(part) || (EXAMPLES.test(parts[index - 1] ?? "") && !GENERIC.test(part)));
    return {
      environment: environmentOfPath(folder),
      cloud: parts.flatMap((part) => Object.entries(CLOUDS).find(([, names]) => names.test(part))?.[0] ?? []).at(-1),
      privateTo: upToLast(parts, isPrivate) || undefined,
      island: ancestorsOf(folder).find((one) => one && (RETIRED.test(partsOf(one).at(-1) ?? "") || isProject(one))),
    };
  });
  return ({ path, projectPath }) => {
    const folder = projectPath.slice(0, projectPath.lastIndexOf("/") + 1);
    const name = projectPath.slice(folder.length);
    const { environment = environmentOfFile(name), privateTo, cloud, island } = read(folder);
    const [isTest, isTestSetup] = [TEST_PROGRAM.test(name), name === "conftest.py"];
    return { path, folder, environment, privateTo, cloud, island, isTest, isTestSetup };
  };
}

/** Whether a file is a test's or an example's. */
export function isApart({ privateTo, isTest, isTestSetup }: FileScope): boolean {
  return privateTo !== undefined || isTest === true || isTestSetup === true;
}

/**
 * Whether nearness lends some workers to a request. A test brings its own, and so does the reader of an example that
 * runs on Kubernetes.
 */
export function isLentTo(request: FileScope, { subject, scope }: InScope<Pick<Pool, "host">>): boolean {
  if (!isApart(request) || isApart(scope) || request.isOwnFormat || scope.isOwnFormat) return true;
  const isTest =
    request.isTest || request.isTestSetup || partsOf(request.privateTo ?? "").some((one) => TESTS.test(one));
  return !isTest && subject.host !== "kubernetes";
}

/** Whether the pools of a file are hidden from a request, however near the two are. */
export function isHiddenFrom(request: FileScope, pool: FileScope): boolean {
  if (request.cloud && pool.cloud && request.cloud !== pool.cloud) return true;
  if (request.island !== pool.island && !pool.isOwnFormat) return true;
  if (!pool.isTest && !pool.isTestSetup) return false;
  if (request.isTest) return pool.isTest === true && pool.path !== request.path;
  return pool.privateTo === undefined && pool.path !== request.path;
}

/** The scope of what is made of several files: that of its `home`, in the first environment that is named on the way to it. */
export function layeredScope(home: FileScope, by: FileScope, hints: readonly string[]): FileScope {
  const own = by.privateTo !== undefined && !home.folder.startsWith(by.privateTo) ? by : home;
  const environment =
    own.environment && own.environment !== BASE ? undefined : hints.map(environmentOfPath).find(Boolean);
  return environment ? { ...own, environment, layered: true } : own;
}
