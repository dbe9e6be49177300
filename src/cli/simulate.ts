import type { Command } from "commander";
import { jsonReport } from "../report/json.js";
import { simulate } from "../run/simulate.js";
import { addRunFlags, failsRun, lintOptionsOf, type RunFlags } from "./flags.js";
import { deliver } from "./io.js";

export function addSimulate(program: Command): void {
  const command = program.command("simulate").description("place all the requests together, and show where each lands");
  addRunFlags(command, ["text", "json", "html"]).action(async (paths: string[], flags: RunFlags) => {
    const result = await simulate(await lintOptionsOf(paths, flags));
    deliver(jsonReport(result), flags.output, result.files);
    process.exitCode = failsRun(result, flags) ? 1 : 0;
  });
}
