// In: arguments. Out: a report and an exit status. Only cli/ touches the process.
import { UsageError } from "../model/errors.js";
import { complain, STDERR, write } from "./io.js";
import { runProgram } from "./program.js";

/** Runs the command. It sets the exit status, and never rejects. */
export async function main(argv: readonly string[]): Promise<void> {
  try {
    await runProgram(argv);
  } catch (error) {
    process.exitCode = 2;
    if (error instanceof UsageError) return complain(error.message);
    complain(`internal error: ${String(error)}; please report it, with the output under RESOURCE_LINT_DEBUG=1`);
    if (process.env.RESOURCE_LINT_DEBUG && error instanceof Error) write(STDERR, `${error.stack}\n`);
  }
}
