import type { Source } from "../carriers/input.js";
import { isNodeList, TOO_MANY_NODES } from "../carriers/kubernetes/detect.js";
import { listMentions } from "../carriers/launches.js";
import type { Outcome } from "../carriers/reader.js";
import { mayNeedRendering } from "../carriers/templates/detect.js";
import { SYNTAX_FAULT } from "../carriers/topics.js";
import { listMachineNames, MACHINE_NAME } from "../hosts/machines/topics.js";
import { TEXT_RULES } from "../sizes/index.js";
import { causeOf, UsageError } from "../model/errors.js";
import { GAP, indexFacts, POOL } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { inFile, type SourceFile, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import { UNREAD_FILE, UNRECOGNIZED_FILE } from "../rules/topics.js";
import { extensionOf, NOTEBOOK_EXTENSION } from "../syntax/file-types.js";
import { keptParses } from "../syntax/parse-once.js";
import { suppressionsIn } from "../syntax/suppressions.js";
import { isTemplate, TEMPLATE_REASON } from "../syntax/template.js";
import type { Candidate } from "../workspace/discover.js";
import type { FileSystem } from "../workspace/file-system.js";
import { decode, type Folders } from "../workspace/files.js";
import {
  chooseFormat,
  classify,
  findUnreadSetting,
  isPrintout,
  type MatchingReaders,
  mayHoldCommands,
  READ_FORMATS,
} from "./classify.js";
import { type FileResult, Recording, type Run } from "./step.js";
import { unwrap } from "./unwrap.js";

// In: a path. Out: the file's text and format, or why it has none that can be read.

/** Formats whose engines refuse bytes that are not UTF-8. Shells and Java's properties files take them. */
const STRICT_UTF8 = ["yaml", "yml", "json", "toml", "cfg"];
/** Of a file past the limit, this much is looked at to tell whose it is. */
const HEAD_BYTES = 20_000;

interface Opened {
  readonly source: Source;
  /** Which limit on size the file is past. The source then holds only the head of its text. */
  readonly pastLimit?: "file" | "nodeList";
}

function isLongNodeList(bytes: Buffer): boolean {
  if (bytes.length <= LIMITS.fileBytes) return false;
  const text = bytes.toString("utf8", 0, HEAD_BYTES);
  return isNodeList(text) || isPrintout({ path: "", absolutePath: "", projectPath: "", text, bom: false, utf8: true });
}

/** A file's bytes, or its outcome if it has none to read. */
function readBytes({ absolutePath, path, selection }: Candidate, fs: FileSystem): Buffer | Outcome {
  const named = selection === "named";
  const extension = extensionOf(path);
  const known = READ_FORMATS.has(extension);
  try {
    if (extension === NOTEBOOK_EXTENSION) return fs.read(absolutePath, LIMITS.notebookBytes + 1, !named);
    // A named file may be a pipe, which cannot be read again.
    if (named) return fs.read(absolutePath, LIMITS.nodeListBytes + 1);
    const readWhole = (): Buffer => {
      const bytes = fs.read(absolutePath, undefined, true);
      return isLongNodeList(bytes) ? fs.read(absolutePath, LIMITS.nodeListBytes + 1, true) : bytes;
    };
    if (known) return readWhole();
    // A file of no known format may be a large binary one.
    const head = fs.read(absolutePath, HEAD_BYTES, true);
    if (head.includes(0)) return undefined;
    return head.length < HEAD_BYTES ? head : readWhole();
  } catch (error) {
    if (named) throw new UsageError(`cannot read ${path}: ${causeOf(error)}`);
    return known ? { skipped: `it cannot be read: ${causeOf(error)}` } : undefined;
  }
}

/** The text of a notebook is its code alone. */
async function decodeText(bytes: Buffer, path: string, folders: Folders): Promise<SourceFile | undefined> {
  if (extensionOf(path) === NOTEBOOK_EXTENSION && bytes.length <= LIMITS.notebookBytes) {
    const json = decode(bytes, path, folders);
    const code = (await import("../carriers/notebook/open.js")).openNotebook(json);
    return code.text.length <= LIMITS.fileBytes ? code : undefined;
  }
  const most = isLongNodeList(bytes) ? LIMITS.nodeListBytes : LIMITS.fileBytes;
  return bytes.length <= most ? decode(bytes, path, folders) : undefined;
}

async function openSource(bytes: Buffer, { absolutePath, selection }: Candidate, folders: Folders): Promise<Opened> {
  // The bytes are only good until the next read, so all that is needed of them is taken before any wait.
  const isNodes = isLongNodeList(bytes);
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES));
  const whole = await decodeText(bytes, absolutePath, folders);
  const file = whole ?? decode(head, absolutePath, folders);
  const source = { file, format: chooseFormat(file, selection === "named"), walked: selection === "walked" };
  if (whole || (source.format === "" && selection !== "named")) return { source };
  return { source, pastLimit: source.format !== "" && isNodes ? "nodeList" : "file" };
}

function findEncodingFault({ file, format }: Source): Problem | undefined {
  const help = "save it as UTF-8";
  if (file.utf8) return undefined;
  if (file.text.includes("\0"))
    return {
      at: spanOf(file, 0),
      message: "the file is not UTF-8: it has NUL bytes, as UTF-16 and binary files do",
      help,
    };
  if (!STRICT_UTF8.includes(format)) return undefined;
  const start = file.text.indexOf("\ufffd");
  return { at: spanOf(file, start, start + 1), message: "this byte is not valid UTF-8", help };
}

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

/** Worker and request files choose their own names, and what a cluster says of itself is so. */
const TAKEN_AS_WRITTEN = /^(worker|request|slurm-site|kubernetes-(nodes|pods))$|-printout$/;

/** Ends the reading of a file, which the readers have `taken` for something or for nothing. */
async function conclude(taken: Outcome, file: SourceFile, candidate: Candidate, step: Recording): Promise<FileResult> {
  const named = candidate.selection === "named";
  const unread = (taken && !("partly" in taken)) || named ? undefined : findUnreadSetting(file);
  const outcome = unread ? { skipped: unread.reason } : (taken ?? unclaimed(file, candidate));
  const isRead = outcome !== undefined && "kind" in outcome;
  if (unread) step.record(UNREAD_FILE, { ...unread, isWholeFile: true });
  else if (taken && "skipped" in taken)
    step.record(UNREAD_FILE, { at: spanOf(file, 0), reason: taken.skipped, isWholeFile: true });
  else if (isRead && !taken) step.record(UNRECOGNIZED_FILE, file);
  if (isRead && taken) for (const name of listMachineNames(file)) step.record(MACHINE_NAME, name);
  if ((unread ?? taken) && !(isRead && TAKEN_AS_WRITTEN.test(outcome.kind)))
    (await import("../sizes/read.js")).checkWrittenSizes(file, step);
  if (outcome) {
    // In a file that was skipped, no other rule had anything to suppress.
    const applies = (rule: string | null): boolean => isRead || ["unverified", ...TEXT_RULES].includes(rule ?? "");
    const suppressions = suppressionsIn(file).filter(({ rule }) => applies(rule));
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
