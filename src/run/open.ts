// In: a path. Out: the file's text and format, or why it has none that can be read.
import type { Source } from "../carriers/input.js";
import { isNodeList } from "../carriers/kubernetes/detect.js";
import type { Outcome } from "../carriers/reader.js";
import { causeOf, UsageError } from "../model/errors.js";
import type { Problem } from "../model/finding.js";
import { LIMITS } from "../model/limits.js";
import { type SourceFile, spanOf } from "../model/source.js";
import { extensionOf, NOTEBOOK_EXTENSION } from "../syntax/file-types.js";
import type { Candidate } from "../workspace/discover.js";
import type { FileSystem } from "../workspace/file-system.js";
import { decode, type Folders } from "../workspace/files.js";
import { chooseFormat, isPrintout, READ_FORMATS } from "./classify.js";

/** Formats whose engines refuse bytes that are not UTF-8. Shells and Java's properties files take them. */
const STRICT_UTF8 = ["yaml", "yml", "json", "toml", "cfg"];
/** Of a file past the limit, this much is looked at to tell whose it is. */
const HEAD_BYTES = 20_000;

export interface Opened {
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
export function readBytes({ absolutePath, path, selection }: Candidate, fs: FileSystem): Buffer | Outcome {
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

export async function openSource(
  bytes: Buffer,
  { absolutePath, selection }: Candidate,
  folders: Folders,
): Promise<Opened> {
  // The bytes are only good until the next read, so all that is needed of them is taken before any wait.
  const isNodes = isLongNodeList(bytes);
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES));
  const whole = await decodeText(bytes, absolutePath, folders);
  const file = whole ?? decode(head, absolutePath, folders);
  const source = { file, format: chooseFormat(file, selection === "named"), walked: selection === "walked" };
  if (whole || (source.format === "" && selection !== "named")) return { source };
  return { source, pastLimit: source.format !== "" && isNodes ? "nodeList" : "file" };
}

export function findEncodingFault({ file, format }: Source): Problem | undefined {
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
