// Launches in whatever carries a command, and the commands that look like one and have no row.
import type { ScriptInput } from "../carriers/input.js";
import type { Outcome, ReadContext } from "../carriers/reader.js";
import { SKIPPED } from "../model/fact.js";
import { UNKNOWN, type Word } from "../model/word.js";
import { quote } from "../model/wording.js";
import type { Command } from "../syntax/shell/script.js";
import { programOf } from "../syntax/shell/wrappers.js";
import { scalarValue } from "../value/node.js";
import { type Arguments, readArguments, readSettings } from "./layers.js";
import { layerSettings, product } from "./settings.js";
import { siteOf } from "./sites.js";
import { type Launcher, LAUNCHERS } from "./table.js";
import { type Demand, DEVICE_COUNT, type Division, LAUNCH, type Site } from "./topics.js";

const COUNT = new RegExp(`(?:^|[._])(?:${DEVICE_COUNT})$`, "i");
/** Their counts size machines, jobs and containers, or are only text. */
const NO_LAUNCHER =
  /^(echo|printf|cat|[ep]?grep|pkill|sed|awk|log\w*|sbatch|salloc|srun|qsub|bsub|docker|podman|kubectl|helm|gcloud|az|aws|eksctl|terraform|minikube|kind|pip3?|pytest|export|local)$/;

/** What `ray job submit` runs, and where. Undefined for any other command. */
function unwrapSubmission({ program, args, environment }: Command): { words: readonly Word[]; site: Site } | undefined {
  if (program !== "ray" || args[0]?.text !== "job" || args[1]?.text !== "submit") return undefined;
  const { stated, rest } = readArguments(args.slice(2), true);
  const address = stated.get("address")?.value;
  const url = address ? scalarValue(address) : environment.get("RAY_ADDRESS")?.value.text;
  const host = /^(?:\w+:\/\/)?([^:/]*)/.exec(String(url ?? (address ? UNKNOWN : "localhost")))?.[1] ?? "";
  if (/^(auto|localhost|127\.0\.0\.1|0\.0\.0\.0)$/.test(host)) return { words: rest, site: { sent: {} } };
  const link = address && !host.includes(UNKNOWN) ? ({ kind: "address", host, at: address } as const) : undefined;
  return { words: rest, site: { sent: { link, ifUnlinked: "if that address is the project's cluster" } } };
}

/** The words from the script or the module on, where a Python interpreter comes first. */
function withoutInterpreter(words: readonly Word[]): readonly Word[] {
  if (!/^python[\d.]*$/.test((words[0] && programOf(words[0])) ?? "")) return words;
  return words.slice(words.findIndex(({ text }, index) => index > 0 && !text.startsWith("-")));
}

/** The row that a command's program names, and the arguments that are left for it. */
function findRow(words: readonly Word[], image = ""): { row?: Launcher; args: readonly Word[] } {
  const [first, ...args] = words;
  const line = `${[first && programOf(first), ...args.slice(0, 2).map(({ text }) => text)].join(" ")} `;
  for (const row of LAUNCHERS) {
    const start = row.command?.exec(line)?.[0];
    if (start) return { row, args: words.slice(start.split(" ").length - 1) };
  }
  // The arguments of an image's entry point start with an option or with the model.
  const isArgument = first && !/\.(py|sh)$/.test(first.text) && /^[-\ufffc]|\//.test(first.text);
  const row = isArgument ? LAUNCHERS.find((one) => one.image?.test(image)) : undefined;
  const hasOptions = words.some(({ text }) => /^--(model|tensor|pipeline|data|served)|^-tp/.test(text));
  return row && hasOptions ? { row, args: first?.text === UNKNOWN ? args : words } : { args };
}

/** What must divide in the script that a launcher starts on each device. */
function scriptDivisions({ rest, open }: Arguments, { devices, nodes }: Demand): Division[] {
  const { stated, open: hidden = open } = readArguments(rest.slice(1));
  const settings = layerSettings([(key) => stated.get(key)], devices.at, hidden);
  const row = LAUNCHERS.find(({ divisions, keys }) => divisions && keys && settings.find(keys));
  return row?.divisions?.(settings, nodes ? product(devices, nodes) : devices) ?? [];
}

/** Returns whether the command is a launch, or is listed as a possible one. */
function readCommand(command: Command, script: ScriptInput, context: ReadContext, given?: Site): boolean {
  const submission = unwrapSubmission(command);
  const words = withoutInterpreter(submission?.words ?? [command.name, ...command.args]);
  const [program] = words;
  const name = program && programOf(program);
  if (!program || NO_LAUNCHER.test(name ?? "") || context.vocabulary.isEngineWord("programs", name ?? "")) return false;
  if (words.some(({ text }) => text === "--help" || text === "--version")) return false;
  const { row: named, args } = findRow(words, script.container?.image?.value);
  const parsed = readArguments(args, named?.startsScript);
  const isPython = program !== command.name || command.wrappers.at(-1) === "python" || name?.endsWith(".py");
  const { settings, configs } = readSettings(program, parsed, named, context);
  const row = named ?? LAUNCHERS.find(({ keys, demand }) => isPython && demand && keys && settings.find(keys));
  const demand = row?.demand?.(settings);
  if (row && demand) {
    const divisions = [...(demand.divisions ?? []), ...scriptDivisions(parsed, demand)];
    const site = { ...siteOf(command, script), ...(given ?? submission?.site) };
    context.record(LAUNCH, { ...demand, divisions, framework: row, at: program.at, site, configs });
  }
  const count = [...parsed.stated].find(
    ([key, { value }]) =>
      COUNT.test(key) && (value.kind === "unknown" || Number(scalarValue(value)) > 0) && scalarValue(value) !== true,
  )?.[1];
  if (row || !count) return row !== undefined;
  const reason = `${quote(count.name)} looks like a count of devices or nodes, and its program is no known launcher`;
  context.record(SKIPPED, { at: count.value, reason });
  return true;
}

/** `site` is what the holder of the script knows about where it runs, as a RayJob does. */
export function read(script: ScriptInput, context: ReadContext, site?: Site): Outcome {
  const launches = script.commands.filter((command) => readCommand(command, script, context, site));
  return launches.length > 0 ? { kind: "script", partly: true } : undefined;
}
