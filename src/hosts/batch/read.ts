import type { ScriptInput } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { spanOf } from "../../model/source.js";
import { madeWord, type Word } from "../../model/word.js";
import { directivesIn, firstCommand, systemOf } from "../../syntax/batch/directives.js";
import { SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";
import { textRanges } from "../../syntax/shell/tree.js";
import type { Command } from "../../syntax/shell/script.js";
import { JOB_SCRIPT, STARTED_FILE, SUBMIT_COMMAND } from "./topics.js";

const INTERPRETER = /^(i?python[\d.]*|(ba|k|z)?sh|source|\.)$/;

/** The script or the program that a command runs, if that may be a file of the project. */
function startedPath({ program, name, args }: Command): Word | undefined {
  if (program === undefined || INTERPRETER.test(program)) return args.find(({ text }) => !text.startsWith("-"));
  return name.text.includes("/") || /\.(sh|py)$/.test(program) ? name : undefined;
}

/** The engines say whether a script that cannot be followed is worth a mention. */
export function readUnreadable(): Outcome {
  return undefined;
}

export async function read({ commands }: ScriptInput, context: ReadContext): Promise<Outcome> {
  for (const command of commands) {
    const { job, program, args } = command;
    if (program === "sbatch" || program === "qsub") context.record(SUBMIT_COMMAND, args);
    const path = job && startedPath(command);
    if (path) context.record(STARTED_FILE, { path, command: { ...command, job } });
  }
  const { file, format } = context;
  if (!SCRIPT_EXTENSIONS.includes(format)) return undefined;
  const script = madeWord(file.text, spanOf(file, 0, file.text.length));
  const lines = directivesIn(script);
  const texts = lines.some(({ lost }) => lost === "late") ? await textRanges(file.text) : [];
  const own = lines.filter(({ offset }) => !texts.some(({ pos, end }) => pos <= offset && offset < end));
  const header = own.filter(({ lost }) => !lost);
  const system = systemOf(header.length > 0 ? header : own);
  const directives = own.filter((directive) => directive.system === system);
  if (directives.length === 0) return undefined;
  const first = firstCommand(script);
  context.record(JOB_SCRIPT, { directives, firstCommand: first && spanOf(file, first.start, first.end) });
  return { kind: "script", partly: true };
}
