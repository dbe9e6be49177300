import { mkdirSync, statSync, writeFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { isatty } from "node:tty";
import { causeOf, errorCode, UsageError } from "../model/errors.js";
import { LIMITS } from "../model/limits.js";
import type { Report } from "../model/report.js";
import { printable } from "../report/terminal.js";

export const STDIN = 0;
export const STDOUT = 1;
export const STDERR = 2;

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  return isatty(descriptor);
}

/** Writes all of the text before it returns. A reader that has gone away, as `head` does, is no error. */
export function write(descriptor: 1 | 2, text: string): void {
  const bytes = Buffer.from(text);
  for (let done = 0; done < bytes.length;) {
    try {
      done += writeSync(descriptor, bytes, done);
    } catch (error) {
      const code = errorCode(error);
      if (code === "EPIPE" || code === "EBADF" || (descriptor === STDERR && code !== "EAGAIN")) return;
      if (code !== "EAGAIN") throw new UsageError(`cannot write the output: ${causeOf(error)}`);
      // The pipe is non-blocking and full: give its reader a moment.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

export function complain(message: string): void {
  write(STDERR, `resource-lint: ${printable(message)}\n`);
}

function identity(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
  return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
}

/** Writes to `--output`, or else to standard output. It never overwrites one of the `inputs`. */
export function deliver(
  text: string,
  output: string | undefined,
  inputs: Report["files"],
  save: (path: string, text: string) => void = writeFileSync,
): void {
  if (output === undefined || output === "-") return write(STDOUT, text);
  try {
    const existing = identity(output);
    if (existing && inputs.some(({ path }) => identity(path) === existing))
      throw new Error("it is one of the files that were checked");
    mkdirSync(dirname(output), { recursive: true });
    save(output, text);
  } catch (error) {
    throw new UsageError(`cannot write ${output}: ${causeOf(error)}`);
  }
}

/** Standard input, up to one byte past the size limit of a node list, which is the largest text. */
export async function readStdin(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((length += chunk.length) > LIMITS.nodeListBytes) break;
    }
  } catch (error) {
    throw new UsageError(`cannot read standard input: ${causeOf(error)}`);
  }
  return Buffer.concat(chunks);
}

const REDRAW_MILLISECONDS = 100;
const QUIET_MILLISECONDS = 500;

/** Keeps one line of a terminal up to date. Called with nothing, it wipes the line. */
export function statusLine(): (activity?: string, counter?: string) => void {
  let [shown, next] = ["", 0];
  return (activity, counter = "") => {
    if (!activity) return write(STDERR, shown ? "\r\x1b[K" : "");
    // A new activity may be the last word for seconds, so it is always shown.
    if (activity === shown && Date.now() < next) return;
    [shown, next] = [activity, Date.now() + REDRAW_MILLISECONDS];
    write(STDERR, `\r${`${activity}${counter}…`.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  };
}

/** Counts the files on a terminal once a run has taken a while. */
export function progress(): (done: number, total: number) => void {
  const [show, start] = [statusLine(), Date.now() + QUIET_MILLISECONDS];
  return (done, total) => {
    if (done === total) show();
    else if (Date.now() >= start && isTerminal(STDERR)) show("Checking file", ` ${done} of ${total}`);
  };
}
