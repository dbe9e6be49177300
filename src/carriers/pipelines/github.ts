// The `run` steps and the service containers of a workflow or a composite action.
import { joinWords, madeWord, replaceIn, sliceOf, spanIn, unknownWord, type Word } from "../../model/word.js";
import type { Environment } from "../../syntax/shell/script.js";
import { entriesOf, type Entry, itemsOf, type Node, nodeAt, stringAt } from "../../value/node.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedPipeline, type PipelineStep, variableOf, wordOf } from "./steps.js";

const EXPRESSION = /\$\{\{\s*(?:env\.(\w+)\s*|[^]{0,1000}?)\}\}/g;

/** Fills in `${{ env.NAME }}`. Any other expression is unknown. */
function filled(word: Word, environment: Environment): Word {
  const parts: Word[] = [];
  let from = 0;
  for (const { 0: whole, 1: name, index } of word.text.matchAll(EXPRESSION)) {
    const value = name ? environment.get(name)?.value : undefined;
    parts.push(sliceOf(word, from, index), value ?? unknownWord(spanIn(word, index, index + whole.length)));
    from = index + whole.length;
  }
  return joinWords([...parts, sliceOf(word, from)], "", word.at);
}

function withEnv(outer: Environment, owner: Node | undefined): Environment {
  const own = entriesOf(nodeAt(owner, "env")).map((entry) =>
    variableOf(entry, filled(wordOf(entry.value) ?? unknownWord(entry.key), outer)),
  );
  return own.length > 0 ? new Map([...outer, ...own]) : outer;
}

/** A step hands variables to those after it through a file. */
function after({ text }: Word, environment: Environment): Environment {
  if (!text.includes("GITHUB_ENV")) return environment;
  const isSet = (name: string): boolean =>
    text.includes(`${name}=`) || text.includes(`${name}<<`) || /\bcat /.test(text);
  return new Map(
    Array.from(environment, ([name, one]) => [name, isSet(name) ? { ...one, value: unknownWord(one.at) } : one]),
  );
}

function shellOf(owner: Node | undefined): string | undefined {
  return stringAt(owner, "defaults", "run", "shell");
}

function stepsOf(job: Node, root: Node | undefined): PipelineStep[] {
  let outer = withEnv(withEnv(new Map(), root), job);
  const ofRunner = /^windows/.test(stringAt(job, "runs-on") ?? "") ? "pwsh" : "bash";
  return itemsOf(nodeAt(job, "steps")).flatMap((step) => {
    const run = wordOf(nodeAt(step, "run"));
    if (!run) return [];
    const environment = withEnv(outer, step);
    outer = after(run, outer);
    const shell = stringAt(step, "shell") ?? shellOf(job) ?? shellOf(root) ?? ofRunner;
    return /\b(ba|z)?sh\b/.test(shell) ? { text: filled(run, environment), environment } : [];
  });
}

/** The runner starts a service with `docker create`, and so it is read as that command. */
function serviceStep({ name, key, value }: Entry, outer: Environment): PipelineStep[] {
  const image = wordOf(nodeAt(value, "image"));
  if (!image) return [];
  const options = wordOf(nodeAt(value, "options"));
  const environment = withEnv(new Map(), value);
  const words = [
    madeWord("docker", key),
    madeWord(`create --name '${name}'`, key),
    ...(options ? [filled(options, outer)] : []),
    ...Array.from(environment.values(), (one) =>
      joinWords([madeWord("-e ", key), madeWord(one.name, one.at)], "", key),
    ),
    filled(image, outer),
  ];
  return [{ text: replaceIn(joinWords(words, " ", key), /\n/g, () => " "), environment }];
}

export function extract(context: ReadContext): Promise<Carried[]> {
  const [root] = context.parse(parseYaml).documents;
  const action = nodeAt(root, "runs");
  const jobs = action ? [action] : entriesOf(nodeAt(root, "jobs")).map(({ value }) => value);
  const services = jobs.flatMap((job) =>
    entriesOf(nodeAt(job, "services")).flatMap((entry) => serviceStep(entry, withEnv(withEnv(new Map(), root), job))),
  );
  return carriedPipeline([...services, ...jobs.flatMap((job) => stepsOf(job, root))], context);
}
