// Decides whether a JSON or YAML file that no engine has claimed is a request file, a worker file, or another tool's.
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { refuse } from "../carriers/unreadable.js";
import { mayBeRequestFile, mayBeWorkerFile } from "./detect.js";
import { prepare } from "./prepare.js";
import type { RequestDialect } from "./request/dialect.js";
import { LOOKALIKE } from "./topics.js";
import { readWorkerFile } from "./worker/reader.js";
import { WORKER_FILE } from "./worker/recognise.js";

/** They are tried in order. */
const FORMATS = [
  ["request", mayBeRequestFile, async () => (await import("./request/recognise.js")).REQUEST_FILE],
  ["worker", mayBeWorkerFile, () => Promise.resolve(WORKER_FILE)],
] as const;

function explainDoubt(kind: string): string {
  return (
    `it may be a ${kind} file with a slip in it, or another tool's; to have it checked, name it on the command line ` +
    `or list it under "clusters" in the config; otherwise add it to "ignore"`
  );
}

/** The resource names of a file that is not ours are recorded, since the run's pools may yet settle the doubt. */
export async function readOwnFile(dialects: readonly RequestDialect[], context: ReadContext): Promise<Outcome> {
  for (const [kind, detect, load] of FORMATS) {
    if (!detect(context)) continue;
    const { keys, isNamedSo, parse, match, matchBroken } = await load();
    const written = parse(context);
    const [{ fault }, parsed] = [written, prepare(written, keys, context)];
    const matching = {
      named: isNamedSo(context.file),
      anchored: parsed.anchored,
      offered: context.vocabulary.offered,
      names: [],
    };
    const found = fault ? matchBroken(matching, context) : match(parsed.documents, matching, context);
    if (typeof found === "object") return found;
    if (found === "ours" && kind === "worker") return readWorkerFile(parsed, context);
    if (found === "ours" && fault) return refuse(fault, kind, context);
    if (found === "ours") return (await import("./request/request.js")).readRequestFile(parsed, dialects, context);
    if (matching.names.length > 0) context.record(LOOKALIKE, matching.names);
    if (found === "may") return { skipped: explainDoubt(kind) };
  }
  return undefined;
}
