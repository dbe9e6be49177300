import { textOf } from "../../model/source.js";
import { type Word, wordAt } from "../../model/word.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import type { Environment, Variable } from "../../syntax/shell/script.js";
import type { Entry, Node } from "../../value/node.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedSteps } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";

/** What one shell of a pipeline runs. */
export interface PipelineStep {
  readonly text: Word;
  readonly environment: Environment;
}

export function wordOf(node: Node | undefined): Word | undefined {
  if (node?.kind !== "scalar" || node.value === null) return undefined;
  return wordAt(typeof node.value === "string" ? node.value : textOf(node), node);
}

export function variableOf({ name, key }: Entry, value: Word): [string, Variable] {
  return [name, { name, at: key, value }];
}

export async function carriedPipeline(steps: readonly PipelineStep[], context: ReadContext): Promise<Carried[]> {
  const surroundings = new ProjectSurroundings(context);
  const parsed = [];
  for (const { text, environment } of steps)
    parsed.push({ script: await parseShellText(text, environment, surroundings), written: text.text });
  return carriedSteps(parsed);
}
