// In: arguments. Out: a report and an exit status. Only cli/ touches the process.
import { UsageError } from "../model/errors.js";
import { check } from "./check.js";
import { complain, STDERR, write } from "./io.js";

/** No flag, and no first word that may be a command. Such a run is the commonest, and need not load the parser. */
function isOnlyPaths(argv: readonly string[]): boolean {
  return !/^[a-z]+$/.test(argv[0] ?? "") && !argv.some((argument) => argument.startsWith("-"));
}

/** Runs the command. It sets the exit status, and never rejects. */
export async function main(argv: readonly string[]): Promise<void> {
  try {
    if (isOnlyPaths(argv)) await check(argv, { format: "text" });
    else await (await import("./program.js")).runProgram(argv);
  } catch (error) {
    process.exitCode = 2;
    if (error instanceof UsageError) return complain(error.message);
    complain(`internal error: ${String(error)}; please report it, with the output under RESOURCE_LINT_DEBUG=1`);
    if (process.env.RESOURCE_LINT_DEBUG && error instanceof Error) write(STDERR, `${error.stack}\n`);
  }
}
