import type { Source } from "../carriers/input.js";
import { TOO_MANY_NODES } from "../carriers/kubernetes/detect.js";
import { listMentions } from "../carriers/launches.js";
import type { Outcome } from "../carriers/reader.js";
import { mayNeedRendering } from "../carriers/templates/detect.js";
import { SYNTAX_FAULT } from "../carriers/topics.js";
import { listMachineNames, MACHINE_NAME } from "../hosts/machines/topics.js";
import { GAP, indexFacts, POOL } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { inFile, type SourceFile, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import { UNREAD_FILE, UNRECOGNIZED_FILE } from "../rules/topics.js";
import { keptParses } from "../syntax/parse-once.js";
import { suppressionsIn } from "../syntax/suppressions.js";
import { isTemplate, TEMPLATE_REASON } from "../syntax/template.js";
import type { Candidate } from "../workspace/discover.js";
import { type FileResult, Recording, type Run } from "./step.js";
import { classify, findUnreadSetting, type MatchingReaders, mayHoldCommands } from "./classify.js";
import { findEncodingFault, openSource, readBytes } from "./open.js";
import { unwrap } from "./unwrap.js";

/** The tree of a longer text is not kept for the rest of the run. */
const MOST_KEPT_LENGTH = 200_000;
const TOO_LARGE = `it is larger than the limit of ${LIMITS.fileBytes / 1e6} MB`;

function leftAlone(outcome: Outcome): FileResult {
  return { outcome, facts: [], findings: [], dependsOn: [] };
}

const UNRELATED = leftAlone(undefined);

/** A file that cannot be read as it is gets one finding, if what can be made of its text says that it is ours. */
async function refuseWhole(source: Source, fault: Problem, named: boolean, run: Run): Promise<FileResult> {
  const trial = new Recording(run);
  const legible = { ...source.file, text: source.file.text.replace(/[\0\ufffd]/g, "") };
  const outcome = await unwrap({ ...source, file: legible }, trial, run.settings.daskLayout);
  if (!outcome && !named) return UNRELATED;
  const found = indexFacts([await trial.finish()]);
  const [workers] = [...found(POOL), ...found(GAP)];
  const step = new Recording(run);
  const reason = `${source.file.path} cannot be read`;
  if (workers) step.record(GAP, { at: fault.at, engine: workers.engine, host: workers.host, reason });
  if (!outcome && source.file.text.includes("\0")) step.record(UNRECOGNIZED_FILE, source.file);
  else if (!outcome || "kind" in outcome) step.record(SYNTAX_FAULT, fault);
  return step.finish(outcome ?? { kind: "unrecognized" });
}

async function refuseNodes(file: SourceFile, run: Run): Promise<FileResult> {
  const [step, at] = [new Recording(run), spanOf(file, 0)];
  step.record(SYNTAX_FAULT, { at, ...TOO_MANY_NODES });
  step.record(GAP, { at, engine: "kubernetes", host: "kubernetes", reason: `${file.path} cannot be read` });
  return step.finish({ kind: "kubernetes-nodes" });
}

/** What a file that no reader took is to the run. */
function unclaimed(file: SourceFile, { selection }: Candidate): Outcome {
  if (selection === "walked") return undefined;
  if (isTemplate(file) && /resources|dask|spark/i.test(file.text) && !/\.(py|sh|md)$/i.test(file.path))
    return { skipped: TEMPLATE_REASON };
  return selection === "listed" ? { skipped: "it is nothing that resource-lint knows" } : { kind: "unrecognized" };
}

/** Ends the reading of a file, which the readers have `taken` for something or for nothing. */
function conclude(taken: Outcome, file: SourceFile, candidate: Candidate, step: Recording): Promise<FileResult> {
  const named = candidate.selection === "named";
  const unread = (taken && !("partly" in taken)) || named ? undefined : findUnreadSetting(file);
  const outcome = unread ? { skipped: unread.reason } : (taken ?? unclaimed(file, candidate));
  const isRead = outcome !== undefined && "kind" in outcome;
  if (unread) step.record(UNREAD_FILE, { ...unread, isWholeFile: true });
  else if (taken && "skipped" in taken)
    step.record(UNREAD_FILE, { at: spanOf(file, 0), reason: taken.skipped, isWholeFile: true });
  else if (isRead && !taken) step.record(UNRECOGNIZED_FILE, file);
  if (isRead && taken) for (const name of listMachineNames(file)) step.record(MACHINE_NAME, name);
  if (outcome) {
    // In a file that was skipped, no other rule had anything to suppress.
    const suppressions = suppressionsIn(file).filter(({ rule }) => isRead || rule === "unverified");
    for (const { rule, at, within } of suppressions)
      step.record(SUPPRESSION, { rule, at: inFile(at), within: inFile(within) });
  }
  return step.finish(outcome);
}

async function refuseLarge(source: Source, named: boolean, run: Run): Promise<FileResult> {
  const message = `the file was not checked: ${TOO_LARGE}`;
  const fault = { at: spanOf(source.file, 0), message, help: "split it into several files" };
  const result = await refuseWhole(source, fault, named, run);
  return { ...result, outcome: result.outcome ?? { skipped: TOO_LARGE } };
}

/** Reads a template with its placeholders unknown. That result stands if the file then parses and is ours. */
async function readAsTemplate(written: Source, first: FileResult, candidate: Candidate, run: Run): Promise<FileResult> {
  const step = new Recording(run);
  const source = (await import("./read-template.js")).renderSource(written, first, step);
  const second = await (source
    ? conclude(await unwrap(source, step, run.settings.daskLayout), written.file, candidate, step)
    : step.finish());
  const isRead = second.outcome && "kind" in second.outcome && second.outcome.kind !== "unrecognized";
  return {
    ...(isRead && !second.findings.some(({ rule }) => rule === "syntax") ? second : first),
    dependsOn: [...first.dependsOn, ...second.dependsOn],
    searchedFor: [...(first.searchedFor ?? []), ...(second.searchedFor ?? [])],
  };
}

/** A manifest, a chart's values or a Compose file may also be part of another, which then uses the same tree. */
function mayBeDrawnOn({ file, format }: Source, { routes }: MatchingReaders): boolean {
  return routes.length > 0 && /^ya?ml$/.test(format) && file.text.length <= MOST_KEPT_LENGTH;
}

/** Reads one file, or `content` in its place: opens it, finds its readers, and runs the rules on what they record. */
export async function readFile(candidate: Candidate, content: Buffer | undefined, run: Run): Promise<FileResult> {
  const named = candidate.selection === "named";
  const bytes = content ?? readBytes(candidate, run.fs);
  if (!Buffer.isBuffer(bytes)) return leftAlone(bytes);
  const { source, pastLimit } = await openSource(bytes, candidate, run.folders);
  if (pastLimit) return pastLimit === "nodeList" ? refuseNodes(source.file, run) : refuseLarge(source, named, run);
  const fault = findEncodingFault(source);
  if (fault) return refuseWhole(source, fault, named, run);

  const custom = run.settings.config.customRequests.filter(({ covers }) => covers(candidate.absolutePath));
  const readers = classify(custom.length > 0 ? { ...source, walked: false } : source);
  const mentions = mayHoldCommands(source) ? listMentions(source.file) : undefined;
  if (!readers) return { ...UNRELATED, mentions };
  const step = new Recording(run);
  const shared = mayBeDrawnOn(source, readers) ? run.load(candidate.absolutePath, source.file) : undefined;
  const file = shared ?? source.file;
  const outcome = await (custom.length > 0
    ? (await import("./custom-requests.js")).readCovered({ ...source, file }, custom, step, run)
    : unwrap({ ...source, file }, step, run.settings.daskLayout, readers, shared && keptParses(shared)));
  const result = await conclude(outcome, file, candidate, step);
  const isTemplated = custom.length === 0 && mayNeedRendering(source, result.outcome, result.findings.length > 0);
  return { ...(isTemplated ? await readAsTemplate(source, result, candidate, run) : result), mentions };
}
