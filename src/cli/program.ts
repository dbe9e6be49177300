import { existsSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { VERSION } from "../generated/version.js";
import { UsageError } from "../model/errors.js";
import { nearest } from "../model/spelling.js";
import { quote } from "../model/wording.js";
import { FORMATS } from "../run/format.js";
import { check } from "./check.js";
import { addExport } from "./export.js";
import { addInit } from "./init.js";
import { complain, STDERR, STDOUT, write } from "./io.js";
import { addRunFlags } from "./options.js";
import { addRules } from "./rules.js";
import { addSimulate } from "./simulate.js";

function addCheck(program: Command): void {
  const command = program
    .command("check", { isDefault: true })
    .description("lint files, and check that each request fits the workers");
  addRunFlags(command, FORMATS)
    .option("--fix", "make the changes that keep the author's meaning")
    .option("--unsafe-fixes", "also rename resources and move blocks")
    .option("--diff", "print the changes as a patch, and write nothing")
    .option("--lsp", "be a language server, on standard input and output")
    // Editors add these two.
    .addOption(new Option("--stdio").hideHelp())
    .addOption(new Option("--clientProcessId <id>").hideHelp())
    .action(check);
}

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
      outputError: (text) =>
        complain(
          text
            .replace(/^error: /, "")
            .trim()
            .replace(/\n\(/, " ("),
        ),
    });
  for (const add of [addCheck, addSimulate, addExport, addRules, addInit]) add(program);
  return program.addHelpText("after", () => checkFlagsHelp(program));
}

/** Parses the arguments, and runs the command that they name. */
export async function runProgram(argv: readonly string[]): Promise<void> {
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
