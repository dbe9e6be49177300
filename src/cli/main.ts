// In: arguments. Out: a report and an exit status. Only cli/ touches the process.
import { Command, CommanderError } from "commander";
import { existsSync } from "node:fs";
import { VERSION } from "../generated/version.js";
import { UsageError } from "../model/errors.js";
import { nearest } from "../model/spelling.js";
import { quote } from "../model/wording.js";
import { addCheck } from "./check.js";
import { complain, STDERR, STDOUT, write } from "./io.js";
import { addSimulate } from "./simulate.js";
import { addTools } from "./tools.js";

/** `check` is the default command, so its flags belong in the main help too. */
function checkFlagsHelp(program: Command): string {
  const help = program.commands[0]?.helpInformation() ?? "";
  const exits = "Exit status: 0 no errors, 1 errors or too many warnings, 2 the run could not be done.";
  return `\n${help.slice(help.indexOf("Options:")).replace("Options:", "Options of check:")}\n${exits}`;
}

function createProgram(): Command {
  const program = new Command("resource-lint")
    .description("Lints cluster resource configuration, and says whether each request can be placed.")
    .usage("[command] [options] [paths...]")
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => write(STDOUT, text),
      writeErr: (text) => write(STDERR, text),
      outputError: (text) => complain(text.replace(/^error: |\s+$/g, "").replace("\n(", " (")),
    });
  for (const add of [addCheck, addSimulate, addTools]) add(program);
  return program.addHelpText("after", () => checkFlagsHelp(program));
}

/** Parses the arguments, and runs the command that they name. */
async function runProgram(argv: readonly string[]): Promise<void> {
  const program = createProgram();
  const [first = ""] = argv;
  const commands = program.commands.map((command) => command.name());
  const meant = /^[a-z]+$/.test(first) && !existsSync(first) ? nearest(first, commands) : first;
  if (meant && meant !== first)
    throw new UsageError(`${quote(first)} is neither a command nor a file; did you mean ${quote(meant)}?`);
  try {
    await program.parseAsync(argv, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  }
}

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
