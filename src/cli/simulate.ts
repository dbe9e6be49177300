import type { Command } from "commander";
import type { SimulationFormat } from "../run/simulate.js";
import { addRunFlags, failsRun, lintOptionsOf, type RunFlags, wantsColor } from "./flags.js";
import { deliver, STDERR, write } from "./io.js";

interface SimulateFlags extends RunFlags {
  readonly format: SimulationFormat;
}

async function run(paths: readonly string[], flags: SimulateFlags): Promise<void> {
  const { formatSimulation, simulate } = await import("../run/simulate.js");
  const { leavesWork } = await import("../model/simulation.js");
  const result = await simulate(await lintOptionsOf(paths, flags));
  const color = flags.format === "text" && wantsColor(flags);
  deliver(await formatSimulation(result, flags.format, { ...flags, color }), flags.output, result.files);
  // A run never ends in silence, even when its report goes elsewhere.
  if (!flags.quiet && flags.output !== undefined && flags.output !== "-") {
    const { headline, timelineHeadline } = await import("../report/simulation/words.js");
    const { timeline } = result;
    write(STDERR, `${headline(result)}\n${timeline ? `${timelineHeadline(timeline)}\n` : ""}`);
  }
  process.exitCode = failsRun(result, flags) || leavesWork(result) ? 1 : 0;
}

export function addSimulate(program: Command): void {
  const command = program.command("simulate").description("place all the requests together, and show where each lands");
  addRunFlags(command, ["text", "json", "html"]).action(run);
}
