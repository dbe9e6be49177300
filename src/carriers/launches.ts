// The programs that commands and objects start. run/graph.ts joins each with its file.
import type { Venue } from "../model/graph.js";
import { inFile, type SourceFile, type Span } from "../model/source.js";
import type { Topic } from "../model/topic.js";
import { madeWord, type Word } from "../model/word.js";
import { holdsAny } from "../syntax/clues.js";
import type { Command, Environment } from "../syntax/shell/script.js";
import type { Container, ScriptInput } from "./input.js";
import type { StepContext } from "./reader.js";

type Context = Pick<StepContext, "record" | "vocabulary">;

export interface Launch extends Venue {
  readonly at: Span;
  /** A file's path, a module's or a class's dotted name, a ConfigMap that is mounted, or an image that runs its own command. */
  readonly by: "path" | "module" | "class" | "configMap" | "image";
  readonly target: Word;
  /** Undefined if the file is not run as a program: it is sourced, mounted or imported. */
  readonly args?: readonly Word[];
  readonly environment: Environment;
  /** With its batch job and its launcher. */
  readonly command?: Command;
  readonly container?: Container;
  /** Its options are settings beneath the program's own, so the two files are joined wherever they are. */
  readonly configures?: boolean;
  /** The file that describes its workers, if it names one. */
  readonly workersIn?: Word;
}

export const LAUNCHED: Topic<Launch> = { name: "launched program", shared: true };
/** The classes that a file defines, with their package, by which a launch may start it. */
export const CLASSES: Topic<{ readonly at: Span; readonly names: readonly string[] }> = {
  name: "classes",
  shared: true,
};

/** These run the file that is their first operand. */
const INTERPRETER = /^(i?python[\d.]*|pypy[\d.]*|(ba|da|k|z)?sh|source|\.)$/;
/** These have options of their own before the file that they run. */
const STARTER = /^(sbatch|qsub|torchrun|torch\.distributed\.\w+|accelerate|deepspeed|horovodrun)$/;
/** These run a notebook, an application or tests, which get no command line of their own. */
const RUNNER = /^(papermill|jupyter(-\w+)?|streamlit|py\.?test)$/;
const PROGRAM_FILE = /^[^-=][^=]*\.(py|sh|bash|sbatch|slurm|pbs|job|sub)$/;
const REMOTE = /^(ssh|kubectl|oc|docker|podman)$/;

/** What a command starts, and whatever else it says of that launch. */
export type Found = Pick<Launch, "by" | "target"> & Partial<Launch>;

/** The first file or module among a starter's words. */
export function findProgram(words: readonly Word[]): Found | undefined {
  const isModule = (index: number): boolean => /^(-m|--module)$/.test(words[index - 1]?.text ?? "");
  const isListed = (index: number): boolean => /^--(py-)?files$/.test(words[index - 1]?.text ?? "");
  const index = words.findIndex(({ text }, at) => (PROGRAM_FILE.test(text) && !isListed(at)) || isModule(at));
  const [target, ...args] = index < 0 ? [] : words.slice(index);
  if (!target) return undefined;
  return STARTER.test(target.text) ? findProgram(args) : { by: isModule(index) ? "module" : "path", target, args };
}

function programOf({ program, name, args, wrappers }: Command): Found | undefined {
  if (program === undefined || STARTER.test(program)) return findProgram(args);
  const hosted = RUNNER.test(program) && args.find(({ text }) => /^[^-].*\.(py|ipynb)$/.test(text));
  if (hosted) return { by: "path", target: hosted };
  if (wrappers.at(-1) === "python") return { by: "module", target: name, args };
  if (!INTERPRETER.test(program) && PROGRAM_FILE.test(program)) return { by: "path", target: name, args };
  if (!INTERPRETER.test(program)) return /^\.\.?\//.test(name.text) ? { by: "path", target: name, args } : undefined;
  const isOperand = ({ text }: Word, index: number): boolean =>
    !text.startsWith("-") && !/^-[WXo]$/.test(args[index - 1]?.text ?? "");
  const [target, ...rest] = args.slice(args.findIndex(isOperand));
  if (!target || target.text.startsWith("-") || args[0]?.text === "-c") return undefined;
  return { by: "path", target, args: /^(source|\.)$/.test(program) ? undefined : rest };
}

/** Where a command of a script runs. */
export function placeOf({ job, wrappers }: Command, container: Container | undefined): Venue["place"] {
  if (job ?? container) return job ? "job" : "container";
  return wrappers.some((wrapper) => REMOTE.test(wrapper)) ? "remote" : undefined;
}

/** Records the programs that a script starts. An engine's reader records those that the engine's own commands start. */
export function recordLaunches(
  { commands, container, environment: own }: ScriptInput,
  recorder: Context,
  find: (command: Command) => Found | undefined = programOf,
  venue: Venue = {},
): void {
  const image = find === programOf && commands.length === 0 ? container?.image : undefined;
  const sent = image && linkIn(own, recorder);
  if (image && sent) {
    const { at } = image;
    const target = madeWord(imageStem(image.value), at);
    recorder.record(LAUNCHED, { at, by: "image", target, environment: own, place: "container", link: sent });
  }
  const stops = listStops(commands);
  const forwarded = findForwarded(commands);
  for (const command of commands.flatMap((one) => one.choices ?? one)) {
    const program = find(command);
    if (!program) continue;
    const { at, environment } = command;
    const { start } = inFile(at);
    const stretch = [
      stops.findLast((stop) => stop < start) ?? 0,
      stops.find((stop) => stop > start) ?? Infinity,
    ] as const;
    const where = { place: placeOf(command, container), link: linkIn(environment, recorder), stretch };
    const launch = { at, environment, command, container, ...where, ...program, ...venue };
    const isLocal = launch.link?.kind === "address" && /^(localhost|127\.0\.0\.1)$/.test(launch.link.host);
    recorder.record(LAUNCHED, isLocal && forwarded ? { ...launch, link: forwarded } : launch);
  }
}

/** The offsets at which a file's workers end: a command stops them, or a pipeline's next job begins. */
function listStops(commands: readonly Command[]): number[] {
  const file = commands[0] && inFile(commands[0].at).file;
  const jobs = file && /\.ya?ml$/.test(file.path) ? file.text.matchAll(/^ +(runs-on|stage):/gm) : [];
  // A script clears other machines just before it starts their workers.
  const stops = commands.flatMap(({ args, at, wrappers, inFunction }) =>
    args[0]?.text === "stop" && wrappers.length === 0 && !inFunction ? inFile(at).start : [],
  );
  return [...stops, ...Array.from(jobs, ({ index }) => index)].sort((a, b) => a - b);
}

/** The one Service that `kubectl port-forward` brings to this machine. */
function findForwarded(commands: readonly Command[]): Venue["link"] {
  const words = commands.flatMap(({ args }) => (args.some(({ text }) => text === "port-forward") ? args : []));
  const [service, another] = words.filter(({ text }) => /^(svc|services?)\//.test(text));
  return service && !another ? linkTo(madeWord(service.text.replace(/^\w+\//, ""), service.at)) : undefined;
}

/** The host that an address names. */
export function linkTo(address: Word | undefined): Venue["link"] {
  const host = /^(?:\w+:\/\/)?([\w.-]+)(?:[:/]|$)/.exec(address?.text ?? "")?.[1];
  return address && host ? { kind: "address", host, at: address.at } : undefined;
}

function linkIn(environment: Environment, { vocabulary }: Context): Venue["link"] {
  return linkTo([...environment.values()].find(({ name }) => vocabulary.isEngineWord("addresses", name))?.value);
}

/** "trainer" for `registry/team/trainer:1`. */
export function imageStem(image: string): string {
  return image.replace(/.*\//, "").replace(/[:@].*/, "");
}

/** The module of `module:app` or `module.app`, as a server imports it. */
export function importedProgram({ text, at }: Pick<Word, "text" | "at">): Found | undefined {
  const module = /^([\w.-]+)[.:]\w+$/.exec(text)?.[1];
  return module ? { by: "module", target: madeWord(module, at) } : undefined;
}

const IMAGE = /\bimage: +\S+|\bdocker run (?:.*\\\r?\n){0,30}.*/g;
const MENTION =
  /\.(?:py|ipynb|sh|bash|sbatch|slurm|pbs|job|sub)\b(?<=([\w-]{1,100}\.\w+))|[ "']-m["',\s-]+(?:\w+\.)*(\w+)/g;

/** The names of the files that a text may launch. It is parsed for its launches only if one of those matters. */
export function listMentions({ text }: SourceFile): string[] | undefined {
  if (!holdsAny(text, [".py", ".sh", "papermill", "python", "batch", "qsub", "_ADDRESS"])) return undefined;
  const images = text.includes("_ADDRESS")
    ? (text
        .match(IMAGE)
        ?.join(" ")
        .match(/[\w./:@-]+/g) ?? [])
    : [];
  return [
    ...new Set([
      ...Array.from(text.matchAll(MENTION), ([, file, module]) => file ?? `${module}.py`),
      ...images.map(imageStem),
    ]),
  ];
}
