// The `run` steps and the service containers of a workflow or a composite action.
import { markIndirect } from "../../model/indirect.js";
import { baseName, textOf } from "../../model/source.js";
import { joinWords, madeWord, replaceIn, spanIn, unknownWord, type Word } from "../../model/word.js";
import type { Environment, Variable } from "../../syntax/shell/script.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { entriesOf, type Entry, itemsOf, listIn, type Node, nodeAt, stringAt } from "../../value/node.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedPipeline, combinations, type PipelineStep, wordIn } from "./steps.js";

const EXPRESSION = /\$\{\{\s*(?:(env|matrix)\.([\w.-]+)\s*|[^]{0,1000}?)\}\}/g;
/** Actions that check out, cache or install. Any other may export variables to the steps after it. */
const HARMLESS_ACTION =
  /^(actions\/(?!github-script)|docker\/|codecov\/)|setup|checkout|cache|login|auth|credentials|install|kind|minikube/;

/** What expressions can refer to. */
interface Contexts {
  readonly env: Environment;
  readonly matrix: ReadonlyMap<string, Word>;
}

/** Fills in `${{ env.NAME }}` and `${{ matrix.name }}`. Any other expression is unknown. */
function filled(word: Word, { env, matrix }: Contexts): Word {
  return replaceIn(word, EXPRESSION, ({ 0: whole, 1: context, 2: name = "", index }) => {
    const value = context === "env" ? env.get(name)?.value : matrix.get(name);
    for (const { at } of value?.pieces ?? []) markIndirect(at);
    return value ?? unknownWord(spanIn(word, index, index + whole.length), false, { why: "the runner fills it in" });
  });
}

function forgetting(environment: Environment, isSet: (name: string) => boolean): Environment {
  return new Map(
    Array.from(environment, ([name, one]) => [name, isSet(name) ? { ...one, value: unknownWord(one.at) } : one]),
  );
}

function withEnv(outer: Contexts, owner: Node | undefined): Contexts {
  const block = nodeAt(owner, "env");
  // `env: ${{ fromJSON(…) }}`
  if (block?.kind === "scalar") return { ...outer, env: forgetting(outer.env, () => true) };
  const own = entriesOf(block).map(({ name, key, value }): [string, Variable] => [
    name,
    { name, at: key, value: filled(wordIn(value) ?? unknownWord(key), outer) },
  ]);
  return own.length > 0 ? { ...outer, env: new Map([...outer.env, ...own]) } : outer;
}

/** A step hands variables to those after it through a file, which an action or a script may also write to. */
function after(step: Node, { env, matrix }: Contexts, context: ReadContext): Contexts {
  const [text = "", action] = [stringAt(step, "run"), stringAt(step, "uses")];
  const scripts =
    /\.(sh|py)\b/.test(text) && [...env.keys()].length > 0
      ? context.search("GITHUB_ENV").filter((file) => text.includes(baseName(file)))
      : [];
  const lines = [text, ...scripts.map((file) => file.text)].filter((one) => one.includes("GITHUB_ENV")).join("\n");
  const setsAny = action
    ? !HARMLESS_ACTION.test(action)
    : /^(?!\s*(echo|printf)\s+["']?\w+(=|<<)|\s*\}).*GITHUB_ENV/m.test(lines);
  if (!setsAny && !lines) return { env, matrix };
  return {
    env: forgetting(env, (name) => setsAny || lines.includes(`${name}=`) || lines.includes(`${name}<<`)),
    matrix,
  };
}

/** The values of the matrix's keys that a job refers to. A key that some rows lack may be empty, and so is unknown. */
function matricesOf(job: Node): ReadonlyMap<string, Word>[] {
  const matrix = nodeAt(job, "strategy", "matrix");
  const rows = itemsOf(nodeAt(matrix, "include"));
  const values = new Map<string, Word[]>();
  for (const [, name = ""] of matrix ? textOf(job).matchAll(/\bmatrix\.([\w.-]+)/g) : []) {
    const [key = "", ...path] = name.split(".");
    const listed = nodeAt(matrix, key);
    const isAlone = entriesOf(matrix).length === 1;
    const nodes = [...listIn(listed), ...rows.map((row) => nodeAt(row, key)).filter((node) => node || !listed)];
    const words = nodes.map((node) => wordIn(nodeAt(node, ...path) ?? (path.length === 0 ? node : undefined)));
    const isKnown = (listed !== undefined || isAlone) && nodeAt(matrix, "include")?.kind !== "scalar";
    const known = words.flatMap((word) => (word && !word.text.includes("${{") ? word : []));
    if (isKnown && known.length === words.length) values.set(name, known);
  }
  return combinations(values, ({ at }) => unknownWord(at));
}

function shellOf(owner: Node | undefined): string | undefined {
  return stringAt(owner, "defaults", "run", "shell");
}

function stepsOf(job: Node, root: Node | undefined, matrix: Contexts["matrix"], context: ReadContext): PipelineStep[] {
  let outer = withEnv(withEnv({ env: new Map(), matrix }, root), job);
  const ofRunner = /^windows/.test(stringAt(job, "runs-on") ?? "") ? "pwsh" : "bash";
  const services = entriesOf(nodeAt(job, "services")).flatMap((entry) => serviceStep(entry, outer));
  const steps = itemsOf(nodeAt(job, "steps")).flatMap((step) => {
    const run = wordIn(nodeAt(step, "run"));
    const own = withEnv(outer, step);
    outer = after(step, outer, context);
    const shell = stringAt(step, "shell") ?? shellOf(job) ?? shellOf(root) ?? ofRunner;
    return run && /\b(ba|z)?sh\b/.test(shell)
      ? { text: filled(run, own), environment: own.env, place: `${job.start}:${step.start}` }
      : [];
  });
  return [...services, ...steps];
}

/** The runner starts a service with `docker create`, and so it is read as that command. */
function serviceStep({ name, key, value }: Entry, outer: Contexts): PipelineStep[] {
  const image = wordIn(nodeAt(value, "image"));
  if (!image) return [];
  const options = wordIn(nodeAt(value, "options"));
  const environment = withEnv({ ...outer, env: new Map() }, value).env;
  const words = [
    madeWord("docker", key),
    madeWord(`create --name '${name}'`, key),
    ...(options ? [filled(options, outer)] : []),
    ...Array.from(environment.values(), (one) =>
      joinWords([madeWord("-e ", key), madeWord(one.name, one.at)], "", key),
    ),
    filled(image, outer),
  ];
  return [{ text: replaceIn(joinWords(words, " ", key), /\n/g, () => " "), environment, place: String(key.start) }];
}

export function extract(context: ReadContext): Promise<Carried[]> {
  const [root] = context.parse(parseYaml).documents;
  const action = nodeAt(root, "runs");
  const jobs = action ? [action] : entriesOf(nodeAt(root, "jobs")).map(({ value }) => value);
  const steps = jobs.flatMap((job) => matricesOf(job).flatMap((matrix) => stepsOf(job, root, matrix, context)));
  return carriedPipeline(steps, context);
}
