// Decides whether a JSON or YAML file that no engine has claimed is a request file, a worker file, or another tool's.
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { refuse } from "../carriers/unreadable.js";
import { mayBeRequestFile, mayBeWorkerFile } from "./detect.js";
import { type Parsed, prepare } from "./prepare.js";
import type { RequestDialect } from "./request/dialect.js";
import { LOOKALIKE } from "./topics.js";
import { readWorkerFile } from "./worker/reader.js";
import { WORKER_FILE } from "./worker/recognise.js";

/** They are tried in order. */
const FORMATS = [
  {
    kind: "request",
    detect: mayBeRequestFile,
    load: async () => (await import("./request/recognise.js")).REQUEST_FILE,
  },
  { kind: "worker", detect: mayBeWorkerFile, load: () => Promise.resolve(WORKER_FILE) },
] as const;

type Classification =
  { readonly kind: "request" | "worker"; readonly parsed: Parsed } | { readonly skipped: string } | undefined;

function explainDoubt(kind: string): string {
  return (
    `it may be a ${kind} file with a slip in it, or another tool's; to have it checked, name it on the command line ` +
    `or list it under "clusters" in the config; otherwise add it to "ignore"`
  );
}

/** The resource names of a file that is not ours are recorded, since the run's pools may yet settle the doubt. */
async function classify(context: ReadContext): Promise<Classification> {
  for (const { kind, detect, load } of FORMATS) {
    if (!detect(context)) continue;
    const { keys, isNamedSo, parse, match, matchBroken } = await load();
    const written = parse(context);
    const parsed = { ...prepare(written, keys, context), fault: written.fault };
    const { offered } = context.vocabulary;
    const matching = { named: isNamedSo(context.file), anchored: parsed.anchored, offered, names: [] };
    const found = parsed.fault ? matchBroken(matching, context) : match(parsed.documents, matching, context);
    if (found === "ours") return { kind, parsed };
    if (typeof found === "object") return found;
    if (matching.names.length > 0) context.record(LOOKALIKE, matching.names);
    if (found === "may") return { skipped: explainDoubt(kind) };
  }
  return undefined;
}

export async function readOwnFile(dialects: readonly RequestDialect[], context: ReadContext): Promise<Outcome> {
  const found = await classify(context);
  if (!found || "skipped" in found) return found;
  const { kind, parsed } = found;
  if (kind === "worker") return readWorkerFile(parsed, context);
  if (parsed.fault) return refuse(parsed.fault, kind, context);
  return (await import("./request/reader.js")).readRequestFile(parsed, dialects, context);
}
