import type { Source } from "../carriers/input.js";
import { isNodeList, TOO_MANY_NODES } from "../carriers/kubernetes/detect.js";
import type { Outcome } from "../carriers/reader.js";
import { mayNeedRendering } from "../carriers/templates/detect.js";
import { SYNTAX_FAULT } from "../carriers/topics.js";
import { causeOf, UsageError } from "../model/errors.js";
import { GAP, indexFacts, POOL } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { inFile, type SourceFile, spanOf } from "../model/source.js";
import { SUPPRESSION } from "../model/suppression.js";
import { UNREAD_FILE, UNRECOGNIZED_FILE } from "../rules/topics.js";
import { NOTEBOOK_EXTENSION, extensionOf } from "../syntax/file-types.js";
import { suppressionsIn } from "../syntax/suppressions.js";
import { isTemplate, TEMPLATE_REASON } from "../syntax/template.js";
import { holdsOnlyDefinitions } from "../syntax/yaml/definitions.js";
import type { Candidate } from "../workspace/discover.js";
import type { FileSystem } from "../workspace/file-system.js";
import { decode } from "../workspace/files.js";
import { formatOf } from "./format-of.js";
import { type FileResult, Recording, type Run } from "./step.js";
import { READ_FORMATS, type Takers, takersOf } from "./takers.js";
import { unreadSetting } from "./unread.js";
import { unwrap } from "./unwrap.js";

export type { FileResult };

/** Formats whose engines refuse bytes that are not UTF-8. Shells and Java's properties files take them. */
const STRICT_UTF8 = ["yaml", "yml", "json", "toml", "cfg"];
/** Of a file past the limit, this much is looked at to tell whose it is. */
const HEAD_BYTES = 20_000;
const TOO_LARGE = `it is larger than the limit of ${LIMITS.fileBytes / 1e6} MB`;

function leftAlone(outcome: Outcome): FileResult {
  return { outcome, facts: [], findings: [], dependsOn: [] };
}

const UNRELATED = leftAlone(undefined);

/** Most files of a walk are none of ours, and waiting for each would cost more than looking at it. */
type Reading = FileResult | Promise<FileResult>;

function encodingFault({ file, format }: Source): Problem | undefined {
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

function isLongNodeList(bytes: Buffer): boolean {
  return bytes.length > LIMITS.fileBytes && isNodeList(bytes.toString("latin1", 0, HEAD_BYTES));
}

/** The text to read, or its head if it is too large. */
interface Opened {
  readonly file: SourceFile;
  readonly tooLarge: boolean;
}

/** A notebook's text is its code alone. */
async function openCells(bytes: Buffer, path: string, run: Run): Promise<Opened> {
  const json = decode(bytes, path, run.folders);
  const file = (await import("../carriers/notebook/open.js")).openNotebook(json);
  if (file.text.length <= LIMITS.fileBytes) return { file, tooLarge: false };
  return { file: { ...json, text: json.text.slice(0, HEAD_BYTES) }, tooLarge: true };
}

function open(bytes: Buffer, path: string, run: Run): Opened {
  const tooLarge = bytes.length > (isLongNodeList(bytes) ? LIMITS.nodeListBytes : LIMITS.fileBytes);
  return { file: decode(tooLarge ? bytes.subarray(0, HEAD_BYTES) : bytes, path, run.folders), tooLarge };
}

function bytesOf({ absolutePath, path, selection }: Candidate, fs: FileSystem): Buffer | Outcome {
  const named = selection === "named";
  const extension = extensionOf(path);
  const known = READ_FORMATS.has(extension);
  try {
    if (extension === NOTEBOOK_EXTENSION) return fs.read(absolutePath, LIMITS.notebookBytes + 1, !named);
    // A named file may be a pipe, which cannot be read again.
    if (named) return fs.read(absolutePath, LIMITS.nodeListBytes + 1);
    if (known) {
      const bytes = fs.read(absolutePath, undefined, true);
      return isLongNodeList(bytes) ? fs.read(absolutePath, LIMITS.nodeListBytes + 1, true) : bytes;
    }
    // A file of no known format may be a large binary one.
    const head = fs.read(absolutePath, HEAD_BYTES, true);
    return head.includes(0) ? undefined : head.length < HEAD_BYTES ? head : fs.read(absolutePath, undefined, true);
  } catch (error) {
    if (named) throw new UsageError(`cannot read ${path}: ${causeOf(error)}`);
    return known ? { skipped: `it cannot be read: ${causeOf(error)}` } : undefined;
  }
}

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
  const unread = (taken && !("partly" in taken)) || named ? undefined : unreadSetting(file);
  const outcome = unread ? { skipped: unread.reason } : (taken ?? unclaimed(file, candidate));
  const isRead = outcome !== undefined && "kind" in outcome;
  if (unread) step.record(UNREAD_FILE, { ...unread, isWholeFile: true });
  else if (taken && "skipped" in taken)
    step.record(UNREAD_FILE, { at: spanOf(file, 0), reason: taken.skipped, isWholeFile: true });
  else if (isRead && !taken) step.record(UNRECOGNIZED_FILE, file);
  if (outcome && file.text.includes("resource-lint-disable-")) {
    // In a file that was skipped, no other rule had anything to suppress.
    const suppressions = suppressionsIn(file).filter(({ rule }) => isRead || rule === "unverified");
    for (const { rule, at, within } of suppressions)
      step.record(SUPPRESSION, { rule, at: inFile(at), within: inFile(within) });
  }
  return step.finish(outcome);
}

/** Reads a file as it is written, and then as a template if that may be the better reading. */
async function readWritten(source: Source, takers: Takers, candidate: Candidate, run: Run): Promise<FileResult> {
  const { daskLayout } = run.settings;
  const step = new Recording(run);
  const first = await conclude(await unwrap(source, step, daskLayout, takers), source.file, candidate, step);
  if (!mayNeedRendering(source, first.outcome, first.findings.length > 0)) return first;
  const { readRendered } = await import("./read-template.js");
  const read = async (text: Source, again: Recording): Promise<FileResult> =>
    conclude(await unwrap(text, again, daskLayout), source.file, candidate, again);
  return readRendered(source, first, read, run);
}

async function refuseLarge(source: Source, bytes: Buffer, named: boolean, run: Run): Promise<FileResult> {
  if (source.format !== "" && isLongNodeList(bytes)) return refuseNodes(source.file, run);
  const message = `the file was not checked: ${TOO_LARGE}`;
  const fault = { at: spanOf(source.file, 0), message, help: "split it into several files" };
  const result = await refuseWhole(source, fault, named, run);
  return { ...result, outcome: result.outcome ?? { skipped: TOO_LARGE } };
}

function readOpened({ file, tooLarge }: Opened, bytes: Buffer, candidate: Candidate, run: Run): Reading {
  const named = candidate.selection === "named";
  const source = { file, format: formatOf(file, named), walked: candidate.selection === "walked" };
  if (tooLarge && (source.format !== "" || named)) return refuseLarge(source, bytes, named, run);
  const fault = encodingFault(source);
  if (fault) return refuseWhole(source, fault, named, run);
  if (source.walked && holdsOnlyDefinitions(file.text)) return UNRELATED;
  const takers = takersOf(source);
  const isTaken = takers.routes.length + takers.documents.length > 0;
  if (source.walked && !isTaken && !unreadSetting(file) && !mayNeedRendering(source, undefined, false))
    return UNRELATED;
  return readWritten(source, takers, candidate, run);
}

/** Reads one file, or `content` in its place. */
export function readFile(candidate: Candidate, content: Buffer | undefined, run: Run): Reading {
  const { absolutePath } = candidate;
  const bytes = content ?? bytesOf(candidate, run.fs);
  if (!Buffer.isBuffer(bytes)) return leftAlone(bytes);
  if (extensionOf(absolutePath) !== NOTEBOOK_EXTENSION || bytes.length > LIMITS.notebookBytes)
    return readOpened(open(bytes, absolutePath, run), bytes, candidate, run);
  return openCells(bytes, absolutePath, run).then((opened) => readOpened(opened, bytes, candidate, run));
}
