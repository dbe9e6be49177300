import { type Command, InvalidArgumentError } from "commander";
import type { Questions, SimulationStep } from "../model/planning.js";
import type { SimulationFormat } from "../run/simulate.js";
import type { WhatIf } from "../run/what-if.js";
import { failsRun, lintOptionsOf, type RunFlags, wantsColor } from "./flags.js";
import { deliver, isTerminal, STDERR, write } from "./io.js";
import { addRunFlags, count } from "./flags.js";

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

const REDRAW_MILLISECONDS = 100;

/** Keeps one line of a terminal up to date. Called with nothing, it wipes the line. */
function statusLine(): (step?: SimulationStep) => void {
  let [shown, next] = ["", 0];
  return (step) => {
    if (!step) return write(STDERR, shown ? "\r\x1b[K" : "");
    const { activity, done, total } = step;
    // A new activity may be the last word for seconds, so it is always shown.
    if (activity === shown && Date.now() < next) return;
    [shown, next] = [activity, Date.now() + REDRAW_MILLISECONDS];
    const counter = done === undefined ? "" : ` ${done + 1}${total === undefined ? "" : ` of ${total}`}`;
    write(STDERR, `\r${`${activity}${counter}…`.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
  };
}

async function run(paths: readonly string[], flags: SimulateFlags): Promise<void> {
  const { formatSimulation, simulate } = await import("../run/simulate.js");
  const { fails } = await import("../model/simulation.js");
  const { plan, keep, lose, headroom, scale, replicas } = flags;
  const onStep = !flags.quiet && isTerminal(STDERR) ? statusLine() : undefined;
  const options = { ...(await lintOptionsOf(paths, flags)), plan, keep, lose, headroom, scale, replicas, onStep };
  const result = await simulate(options).finally(() => onStep?.());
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
