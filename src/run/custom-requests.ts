// Reads the files that the config's `customRequests` covers, and finds its paths that match nothing.
import type { Source } from "../carriers/input.js";
import type { Outcome } from "../carriers/reader.js";
import { ENGINES } from "../engines/registry.js";
import { findRequests, follow, readCustomRequests } from "../formats/request/custom.js";
import { report } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import type { CustomRequests } from "../model/request.js";
import type { Located } from "../model/source.js";
import { nearest } from "../model/spelling.js";
import { listOf, quote } from "../model/wording.js";
import { parseDocuments } from "../syntax/document.js";
import { entriesOf, type Node } from "../value/node.js";
import type { Candidate } from "../workspace/discover.js";
import { coveredBy } from "../workspace/globs.js";
import { matchReaders } from "./classify.js";
import { Recording, type Run, type StepResult } from "./step.js";
import { contextOf, unwrap } from "./unwrap.js";

const DIALECTS = ENGINES.flatMap(({ requests }) => requests ?? []);
const ENGINE_READERS = new Set(ENGINES.flatMap(({ readers }) => readers));

/** A file with such requests may hold an engine's settings too, and is in no format of ours. */
export async function readCovered(
  source: Source,
  all: readonly CustomRequests[],
  step: Recording,
  { settings: { daskLayout } }: Run,
): Promise<Outcome> {
  const parses = new Map();
  const own = await readCustomRequests(all, DIALECTS, contextOf(source, step, daskLayout, parses));
  const { routes, documents } = matchReaders(source);
  const readers = { routes, documents: documents.filter((reader) => !own || ENGINE_READERS.has(reader)) };
  const other = await unwrap(source, step, daskLayout, readers, parses);
  return own ?? other ?? { kind: "request" };
}

/** `within` has the mappings that the path starts from. The help names the keys at its first step that fails. */
function describeUnmatched({ value: path, at }: Located<string>, within: readonly Node[], what: string): Problem {
  const steps = path.split(".");
  const reach = (count: number): Node[] =>
    within.flatMap((value) => follow({ value }, steps.slice(0, count).join(".")).map((place) => place.value));
  const failing = steps.findIndex((_, index) => reach(index + 1).length === 0);
  const keys = new Set(failing < 0 ? [] : reach(failing).flatMap((node) => entriesOf(node).map(({ name }) => name)));
  const meant = nearest(steps[failing] ?? "", keys);
  const choices = keys.size > 0 ? `; the keys there are ${listOf([...keys].map(quote), "and", 6)}` : "";
  return {
    at,
    message: `${quote(path)} matches no ${what}, so nothing is checked for it`,
    help: meant ? `did you mean ${quote(steps.with(failing, meant).join("."))}?` : `correct it or remove it${choices}`,
  };
}

function findUnmatched(custom: CustomRequests, candidates: readonly Candidate[], run: Run): Problem[] {
  const paths = candidates.map(({ absolutePath }) => absolutePath).filter(custom.covers);
  const idle = custom.files.filter(
    ({ value }) => !value.startsWith("!") && !paths.some(coveredBy([value], run.settings.config.directory, true)),
  );
  const problems = idle.map(({ value, at }) => ({
    at,
    message: `${quote(value)} matches no YAML or JSON file, so nothing is checked for it`,
    help: "correct it or remove it; it is relative to the config",
  }));
  const parsed = paths.flatMap((path) => run.load(path) ?? []).map(parseDocuments);
  if (parsed.length === 0 || parsed.some(({ fault }) => fault)) return problems;
  const documents = parsed.flatMap((one) => one.documents);
  const requests = findRequests(documents, custom).map(({ value }) => value);
  if (requests.length === 0) return [...problems, describeUnmatched(custom.at, documents, "mapping in its files")];
  const unmatched = [...custom.resources.values(), ...(custom.replicas ? [custom.replicas] : [])].filter((path) =>
    requests.every((value) => follow({ value }, path.value).length === 0),
  );
  return [...problems, ...unmatched.map((path) => describeUnmatched(path, requests, "key of these requests"))];
}

/** A run may have only some of the files, so a path is tried on the whole project before it is reported. */
export async function checkCustomPaths(
  candidates: readonly Candidate[],
  listProject: () => Promise<readonly Candidate[]>,
  run: Run,
): Promise<StepResult> {
  const step = new Recording(run);
  const doubtful = run.settings.config.customRequests.filter((one) => findUnmatched(one, candidates, run).length > 0);
  const all = doubtful.length > 0 ? [...candidates, ...(await listProject())] : [];
  for (const problem of doubtful.flatMap((one) => findUnmatched(one, all, run)))
    report(step, "custom-request-path", problem);
  return step.finish();
}
