import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { madeWord, sliceOf, splitAssignment, unknownWord, type Word } from "../../model/word.js";
import { interpolate } from "../../syntax/dotenv.js";
import { EnvironmentLog } from "../../syntax/shell/environment.js";
import type { Environment, Surroundings, Variable } from "../../syntax/shell/script.js";
import { splitWords } from "../../syntax/shell/options.js";
import { type Step, stepsOf } from "./instructions.js";
import type { Start } from "./container.js";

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

export interface Build {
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
