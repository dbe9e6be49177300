import { textOf } from "../../model/source.js";
import { type Word, wordAt } from "../../model/word.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import type { Environment } from "../../syntax/shell/script.js";
import type { Node } from "../../value/node.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedSteps } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";

/** What one shell of a pipeline runs. */
export interface PipelineStep {
  readonly text: Word;
  readonly environment: Environment;
  /** The steps that share this are one, with each of the few values that its variables can have. */
  readonly place: string;
}

export function wordIn(node: Node | undefined): Word | undefined {
  if (node?.kind !== "scalar" || node.value === null) return undefined;
  return wordAt(typeof node.value === "string" ? node.value : textOf(node), node);
}

const MOST_COMBINATIONS = 16;

/** Every way to take one value for each name. If there are too many, a name with several gets an unknown one. */
export function combinations<Value>(
  values: ReadonlyMap<string, readonly Value[]>,
  unknown: (first: Value) => Value,
): Map<string, Value>[] {
  const count = [...values.values()].reduce((product, { length }) => product * (length || 1), 1);
  return Array.from({ length: count > MOST_COMBINATIONS ? 1 : count }, (_, index) => {
    const taken = new Map<string, Value>();
    for (const [name, all] of values) {
      const value = all[index % all.length];
      if (value) taken.set(name, count > MOST_COMBINATIONS && all.length > 1 ? unknown(value) : value);
      index = Math.floor(index / (all.length || 1));
    }
    return taken;
  });
}

export async function carriedPipeline(steps: readonly PipelineStep[], context: ReadContext): Promise<Carried[]> {
  const surroundings = new ProjectSurroundings(context);
  const parsed = [];
  for (const { text, environment, place } of steps)
    parsed.push({ script: await parseShellText(text, environment, surroundings), written: text.text, place });
  return carriedSteps(parsed);
}
