// A Dockerfile's instructions, what each of its stages builds, and the commands that they run.
import { basename, dirname } from "node:path";
import { DockerfileParser, type Instruction, JSONInstruction, Run } from "dockerfile-ast";
import { baseName, lineSpan, type SourceFile, type Span, spanOf, textOf } from "../../model/source.js";
import {
  madeWord,
  replaceIn,
  sliceOf,
  splitAssignment,
  unknownWord,
  verbatimWord,
  type Word,
  wordAt,
} from "../../model/word.js";
import { interpolate } from "../../syntax/dotenv.js";
import { EnvironmentLog } from "../../syntax/shell/environment.js";
import { splitWords } from "../../syntax/shell/options.js";
import { parseArgumentList, parseShellText } from "../../syntax/shell/parse.js";
import type { Command, Environment, Surroundings, Variable } from "../../syntax/shell/script.js";
import { startsAsBuilt } from "../compose/services.js";
import type { Carried, Container } from "../input.js";
import type { ReadContext } from "../reader.js";
import { alsoReadElsewhere, carriedScripts } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";
import { filesWrittenBy } from "../written-files.js";
import { imageIn, parseStart, type Start } from "./container.js";

type Range = ReturnType<Instruction["getRange"]>;

/** One instruction of a Dockerfile. */
interface Step {
  /** In capitals. */
  readonly keyword: string;
  readonly at: Span;
  /** Its arguments on one line, without flags, continuations and comments. A RUN has its here-documents. */
  readonly text: Word;
  /** Its arguments, if they are a JSON list. */
  readonly list: readonly Word[] | undefined;
}

function isJsonList(text: string): boolean {
  try {
    const list: unknown = JSON.parse(text);
    return Array.isArray(list) && list.every((item) => typeof item === "string");
  } catch {
    return false;
  }
}

function stepsOf(file: SourceFile): Step[] {
  const offset = ({ line, character }: Range["start"]): number => lineSpan(file, line + 1).start + character;
  const spanAt = ({ start, end }: Range): Span => spanOf(file, offset(start), offset(end));

  const dockerfile = DockerfileParser.parse(file.text);
  // Comment lines and empty lines inside an instruction are removed, however they are indented.
  const continuation = new RegExp(
    String.raw`[${dockerfile.getEscapeCharacter().repeat(2)}][ \t]*\r?\n(?:[ \t]*(?:#.*)?\r?\n)*`,
    "g",
  );

  function argumentsOf(instruction: Instruction): Word {
    const whole = spanAt(instruction.getRange());
    const [heredoc] = instruction instanceof Run ? instruction.getHeredocs() : [];
    const start = spanAt(instruction.getInstructionRange()).end;
    const all = { ...verbatimWord(spanOf(file, start, whole.end)), at: whole };
    const text = replaceIn(
      heredoc ? all : replaceIn(all, continuation, () => ""),
      /^\s*(--[a-z-]+=\S*\s+)*/g,
      () => "",
    );
    // A here-document by itself is the script.
    const content = text.text.startsWith("<<") ? heredoc?.getContentRange() : undefined;
    return content ? verbatimWord(spanAt(content)) : text;
  }

  return dockerfile.getInstructions().map((instruction) => {
    const text = argumentsOf(instruction);
    const strings = instruction instanceof JSONInstruction && isJsonList(text.text) && instruction.getJSONStrings();
    const values = strings ? (JSON.parse(text.text) as string[]) : undefined;
    const placeOf = (index: number): Span => (strings && strings[index] ? spanAt(strings[index].getRange()) : text.at);
    const list = values?.map((value, index) => wordAt(value, placeOf(index)));
    return { keyword: instruction.getKeyword(), at: spanAt(instruction.getRange()), text, list };
  });
}

/** What one stage of a Dockerfile builds. */
export interface Stage extends Start {
  readonly name: string | undefined;
  /** Its CMD or ENTRYPOINT, or else its FROM. */
  readonly at: Span;
  /** The image that it, or the stage that it builds on, starts from. */
  readonly base: Word | undefined;
  /** Another stage builds on it. */
  readonly extended: boolean;
}

interface Build {
  readonly stages: readonly Stage[];
  /** Each RUN, with the variables that it gets. */
  readonly runs: readonly { readonly step: Step; readonly environment: Environment }[];
}

/** The `NAME=value` pairs of an ENV or an ARG, not yet filled in. `ENV NAME value` takes the rest of its line. */
function pairsOf({ keyword, text }: Step): { name: Word; value?: Word }[] {
  const [, name, blanks = ""] = (keyword === "ENV" && /^([^\s=]+)(\s+)(?=\S)/.exec(text.text)) || [];
  if (!name) return splitWords(text).map((word) => splitAssignment(word) ?? { name: word });
  const value = sliceOf(text, name.length + blanks.length, text.text.trimEnd().length);
  const [only, more] = splitWords(value);
  return [{ name: sliceOf(text, 0, name.length), value: more ? value : only }];
}

function startedBy({ list, text }: Step): readonly Word[] {
  return list ?? [madeWord("sh", text.at), madeWord("-c", text.at), text];
}

/** Follows a Dockerfile. `given` are the build's arguments. */
export function buildOf(file: SourceFile, surroundings: Surroundings, given: Environment = new Map()): Build {
  const stages: { -readonly [Key in keyof Stage]: Stage[Key] }[] = [];
  const runs: Build["runs"][number][] = [];
  const whole = spanOf(file, 0, file.text.length);
  const globals = new Map<string, Word>();
  let kept = new EnvironmentLog(new Map());
  // ENV and ARG together, as a RUN sees them.
  let visible = new EnvironmentLog(new Map());
  let hasOwnCommand = false;

  for (const step of stepsOf(file)) {
    const stage = stages.at(-1);
    const before = visible.now();
    const fill = (word: Word): Word =>
      interpolate(
        word,
        (name) => (stage && step.keyword !== "FROM" ? before.get(name)?.value : globals.get(name)),
        surroundings,
      );
    if (step.keyword === "FROM") {
      const [image, , name] = splitWords(fill(step.text));
      const parent = stages.findLast((one) => one.name !== undefined && one.name === image?.text.toLowerCase());
      const empty = { base: image, entrypoint: undefined, command: undefined, environment: new Map() };
      if (parent) parent.extended = true;
      stages.push({ ...(parent ?? empty), name: name?.text.toLowerCase(), at: step.at, extended: false });
      kept = new EnvironmentLog(parent?.environment ?? new Map());
      visible = new EnvironmentLog(kept.now());
      hasOwnCommand = false;
    } else if (step.keyword === "ARG") {
      for (const { name, value } of pairsOf(step)) {
        const stated = given.get(name.text)?.value;
        const fallback = value
          ? (stated ?? surroundings.defaultOf(name.text, fill(value), whole))
          : globals.get(name.text);
        const variable = { name: name.text, at: name.at, value: stated ?? fallback ?? unknownWord(name.at) };
        if (!stage) globals.set(name.text, variable.value);
        else if (!kept.now().has(name.text)) visible.set(name.text, variable);
      }
    } else if (!stage) continue;
    else if (step.keyword === "ENV") {
      for (const { name, value } of pairsOf(step)) {
        const variable: Variable | undefined = value && { name: name.text, at: name.at, value: fill(value) };
        if (variable) for (const log of [kept, visible]) log.set(name.text, variable);
      }
      stage.environment = kept.now();
    } else if (step.keyword === "RUN") runs.push({ step, environment: before });
    else if (step.keyword === "CMD") {
      Object.assign(stage, { command: startedBy(step), at: step.at });
      hasOwnCommand = true;
    } else if (step.keyword === "ENTRYPOINT") {
      Object.assign(stage, { entrypoint: startedBy(step), at: step.at });
      if (!hasOwnCommand) stage.command = undefined;
    }
  }
  return { stages, runs };
}

/** "worker" for `Dockerfile.worker`, `worker.Dockerfile` and `worker/Dockerfile`. */
function imageName(file: SourceFile): string {
  const rest = baseName(file).replace(/[._-]?(docker|container)file[._-]?/i, "");
  return rest || (file.projectPath.includes("/") ? basename(dirname(file.absolutePath)) : baseName(file));
}

/** An image's start, without what those who run it may add or set otherwise. */
function ownStart({ entrypoint, command, environment, at }: Stage, surroundings: ProjectSurroundings): Start {
  const line = [...(entrypoint ?? []), ...(command ?? [])].map(({ text }) => text).join(" ");
  const own = new Map(environment);
  for (const [, name = ""] of line.matchAll(/\$\{?(\w+)/g)) {
    const variable = own.get(name);

    if (variable?.value.value && surroundings.setsElsewhere(name, spanOf(at.file, 0, at.file.text.length)))
      own.set(name, { ...variable, value: unknownWord(variable.at) });
  }
  return { entrypoint, command: command ?? (entrypoint && [unknownWord(at, true)]), environment: own };
}

/** Each RUN is judged by its own text: the image's variables are the concern of its start. */
async function carriedRuns({ runs }: Build, surroundings: ProjectSurroundings): Promise<Carried[]> {
  const carried: Carried[] = [];
  const commands: Command[][] = [];
  for (const { step, environment } of runs) {
    const script = await (step.list
      ? parseArgumentList(step.list, environment, surroundings)
      : parseShellText(step.text, environment, surroundings));
    if (!("skipped" in script)) commands.push([...script.commands]);
    const alone = "skipped" in script ? script : { ...script, environment: new Map() };
    carried.push(...carriedScripts(alone, textOf(step.at)).filter(({ kind }) => kind !== "source"));
  }
  return [...carried, ...filesWrittenBy(commands.flat())];
}

export async function extract(context: ReadContext): Promise<Carried[]> {
  const surroundings = new ProjectSurroundings(context);
  const build = buildOf(context.file, surroundings);
  const carried = await carriedRuns(build, surroundings);
  // A stage with a command of its own is there to be built with --target.
  const images = build.stages.filter(
    (stage, index) => index === build.stages.length - 1 || (!stage.extended && (stage.command ?? stage.entrypoint)),
  );
  for (const stage of images) {
    const name = (images.length > 1 && stage.name) || imageName(context.file);
    const container: Container = { name, at: stage.at, replicas: undefined, image: imageIn(stage.base), hostNames: [] };
    const script = await parseStart(ownStart(stage, surroundings), surroundings);
    const own = carriedScripts(script, `${name} ${stage.base?.text} ${textOf(stage.at)}`, container);
    const isLast = stage === build.stages.at(-1);
    carried.push(...alsoReadElsewhere(own, () => startsAsBuilt(stage, isLast, context)));
  }
  return carried;
}
