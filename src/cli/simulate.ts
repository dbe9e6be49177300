import { type Command, InvalidArgumentError } from "commander";
import type { Questions, SimulationStep } from "../model/planning.js";
import type { SimulationFormat } from "../run/simulate.js";
import type { WhatIf } from "../run/what-if.js";
import { addRunFlags, count, failsRun, lintOptionsOf, type RunFlags, wantsColor } from "./flags.js";
import { deliver, isTerminal, statusLine, STDERR, write } from "./io.js";

export interface SimulateFlags extends RunFlags, Questions, WhatIf {
  readonly format: SimulationFormat;
}

function factor(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError("It must be a number above 0, such as 1.5.");
  return Number(text);
}

function addReplicas(text: string, counts: WhatIf["replicas"]): WhatIf["replicas"] {
  const [, name, number] = /^(.+)=(\d+)$/s.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError("Write it as NAME=N, with a whole number of 0 or more.");
  return { ...counts, [name]: Number(number) };
}

async function run(paths: readonly string[], flags: SimulateFlags): Promise<void> {
  const { formatSimulation, simulate } = await import("../run/simulate.js");
  const { fails } = await import("../model/simulation.js");
  const show = !flags.quiet && isTerminal(STDERR) ? statusLine() : undefined;
  const onStep = ({ activity, done, total }: SimulationStep): void =>
    show?.(activity, done === undefined ? "" : ` ${done + 1}${total === undefined ? "" : ` of ${total}`}`);
  const result = await simulate({ ...(await lintOptionsOf(paths, flags)), onStep }).finally(() => show?.());
  const color = flags.format === "text" && wantsColor(flags);
  deliver(await formatSimulation(result, flags.format, { ...flags, color }), flags.output, result.files);
  // A run never ends in silence, even when its report goes elsewhere.
  if (!flags.quiet && flags.output !== undefined && flags.output !== "-") {
    write(STDERR, (await import("../report/simulation/text.js")).simulationSummary(result));
  }
  process.exitCode = failsRun(result, flags) || fails(result) ? 1 : 0;
}

export function addSimulateFlags(command: Command): Command {
  return addRunFlags(command, ["text", "json", "markdown", "html"])
    .option("--plan", "find the cheapest numbers of workers that place everything")
    .option("--keep", "with --plan, keep today's workers, so that the plan only adds")
    .option("--lose <n>", "list the pools where the loss of this many workers strands work", count)
    .option("--headroom", "say how many more copies of each request fit")
    .option("--scale <factor>", "what if every request's replicas grew by this factor", factor)
    .option("--replicas <name=n>", "what if this pool or request had this many; repeatable", addReplicas);
}

export function addSimulate(program: Command): void {
  const command = program.command("simulate").description("place all the requests together, and show where each lands");
  addSimulateFlags(command).action(run);
}
