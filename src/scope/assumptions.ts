// Nearness finds some pools for every request, if the project has any. These are the joins too weak to carry an error.
import { memoized } from "../model/lists.js";
import { ancestorsOf, type FileScope, ownerOf } from "./file-scope.js";
import { isPool, type Reached } from "./reach.js";

const DOCUMENT = /\.(json|ya?ml)$/;
/** Such a file describes a cluster as much as a job. */
const DEFAULTS = /\.(conf|properties|cfg)$/;

export const ANOTHER_DIRECTORY = "if it is run on another directory's pools";

function isApart({ privateTo, isTest, isTestSetup }: FileScope): boolean {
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
