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
  /** The cloud or the site that a folder on its path is named for. Another's pools do not serve it. */
  readonly cloud?: string;
  /** True for a test program. Its pools serve only tests, and no other test program. */
  readonly isTest?: boolean;
  /** True for a conftest.py, whose pools serve only tests. */
  readonly isTestSetup?: boolean;
}

export interface InScope<Subject> {
  readonly subject: Subject;
  readonly scope: FileScope;
}

const TESTS =
  /^(_*tests?_*|testing|e2e|sandbox(es)?|playground|scratch|((unit|integration|e2e|smoke|system)[-_]?tests?))$/i;
/** Each child of these is a project of its own. */
const EXAMPLES = /^(examples?|samples?|demos?|tutorials?|_*fixtures?_*|test[-_]?data)$/i;
const TEST_PROGRAM = /^(test_.*|.*_test)\.(py|ipynb|sh|cc|cpp)$|(Tests?|Suite|Spec)\.(java|scala)$/;
/** Folders that are named for the kind of thing in them, and not for whose it is. */
const GENERIC =
  /^(shared|common|base|global|default|platform|infra(structure)?|ops|deploy(ments?)?|conf(igs?)?|etc|clusters?|k8s|kubernetes|manifests|docker|compose|hadoop|yarn)$|(^|[-_])(workers?|pools?|nodes)$/i;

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
  return folder.slice(0, folder.lastIndexOf("/", folder.length - 2) + 1);
}

/** A folder and those above it, the root last. */
export function ancestorsOf(folder: string): string[] {
  return folder === "" ? [""] : [folder, ...ancestorsOf(parentOf(folder))];
}

export function commonFolder(a: string, b: string): string {
  return b.startsWith(a) ? a : commonFolder(parentOf(a), b);
}

function partsOf(folder: string): string[] {
  return folder.split("/").slice(0, -1);
}

/** Whose a folder is: `vision/` for both `vision/prod/` and `vision/shared/workers/`. */
export function ownerOf(folder: string): string {
  const parts = partsOf(folder).filter(
    (part, index, all) => !environmentOfFolder(part, all[index - 1]) && !ENVIRONMENTS_FOLDER.test(part),
  );
  return parts
    .slice(0, parts.findLastIndex((part) => !GENERIC.test(part)) + 1)
    .map((part) => `${part}/`)
    .join("");
}

function folderScope(folder: string): Pick<FileScope, "environment" | "privateTo" | "cloud"> {
  const parts = partsOf(folder);
  let depth = 0;
  for (const [index, part] of parts.entries()) {
    if (environmentOfFolder(part, parts[index - 1])) continue;
    if (TESTS.test(part) || EXAMPLES.test(part)) depth = index + 1;
    else if (EXAMPLES.test(parts[index - 1] ?? "") && !GENERIC.test(part)) depth = index + 1;
  }
  return {
    environment: environmentOfPath(folder),
    cloud: parts.flatMap((part) => Object.entries(CLOUDS).find(([, names]) => names.test(part))?.[0] ?? []).at(-1),
    privateTo: depth > 0 ? `${parts.slice(0, depth).join("/")}/` : undefined,
  };
}

/** Returns a function that gives a file's scope, and reads each folder's name once. */
export function scopeFinder(): (file: { readonly path: string; readonly projectPath: string }) => FileScope {
  const folders = new Map<string, ReturnType<typeof folderScope>>();
  return ({ path, projectPath }) => {
    const folder = projectPath.slice(0, projectPath.lastIndexOf("/") + 1);
    const name = projectPath.slice(folder.length);
    let known = folders.get(folder);
    if (!known) folders.set(folder, (known = folderScope(folder)));
    return {
      path,
      folder,
      environment: known.environment ?? environmentOfFile(name),
      privateTo: known.privateTo,
      cloud: known.cloud,
      isTest: TEST_PROGRAM.test(name),
      isTestSetup: name === "conftest.py",
    };
  };
}

export function isExample({ privateTo = "" }: FileScope): boolean {
  return partsOf(privateTo)
    .slice(-2)
    .some((part) => EXAMPLES.test(part));
}

/** Whether the pools of a file are hidden from a request because they are a test's or another cloud's, wherever the two are. */
export function isHiddenFrom(request: FileScope, pool: FileScope): boolean {
  if (request.cloud && pool.cloud && request.cloud !== pool.cloud) return true;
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
