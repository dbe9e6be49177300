// The `helm` commands of a script, as releases.
import { SPELLINGS } from "../../model/environment.js";
import { lineOf, type SourceFile, textOf } from "../../model/source.js";
import { embeddedFile, joinWords, madeWord, replaceIn, sliceOf, spanIn, UNKNOWN, type Word } from "../../model/word.js";
import { clip } from "../../model/wording.js";
import { sequenceOf } from "../../syntax/edit.js";
import { parseJson } from "../../syntax/json.js";
import { type Option, readOptions } from "../../syntax/shell/options.js";
import type { Command } from "../../syntax/shell/script.js";
import { type Node, type Scalar, scalarOf, unknownAt } from "../../value/node.js";
import type { ScriptInput } from "../input.js";
import type { ReadContext } from "../reader.js";
import { SECRETS } from "../stack.js";
import { type Assignment, HELM_RELEASE, type Release } from "./detect.js";

/** In the order in which Helm applies them, whatever their order in the command. */
const SET_FLAGS = ["--set-json", "--set", "--set-string", "--set-file", "--set-literal"];

/** Helm's own limit. */
const LAST_INDEX = 65_536;

const KEY = /((?:\\.|[^\\=,])+)=/y;
const STEP = /\[(\d+)\]|(?:\\.|[^\\.[])+/g;
const VALUE = /\{(?:\\.|[^\\}])*\}|(?:\\.|[^\\,])*/y;
const ITEM = /(?:\\.|[^\\,])+/g;

const unescaped = (text: string): string => text.replace(/\\(.)/g, "$1");

function typed(text: string): Scalar["value"] {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  if (/^null$/i.test(text)) return null;
  return /^(0|[-+]\d+|[1-9]\d*)$/.test(text) ? Number(text) : text;
}

const SET_LATER = "it is set when the command runs";

function scalarIn(word: Word, flag: string): Node {
  if (flag === "--set-file") return unknownAt(word.at, SET_LATER);
  if (word.value === undefined) return { ...unknownAt(word.at, SET_LATER), word: { ...word, spreads: false } };
  const text = flag === "--set-literal" ? word.text : unescaped(word.text);
  return scalarOf(word.at, flag === "--set" ? typed(text) : text);
}

function valueIn(word: Word, flag: string): Node {
  if (flag === "--set-json") {
    const json = word.value === undefined ? undefined : parseJson(embeddedFile(word));
    return json && !json.fault ? json.root : unknownAt(word.at, SET_LATER);
  }
  if (flag === "--set-literal" || !/^\{.*\}$/s.test(word.text)) return scalarIn(word, flag);
  const items = Array.from(word.text.slice(1, -1).matchAll(ITEM), ({ index, 0: { length } }) =>
    scalarIn(sliceOf(word, index + 1, index + 1 + length), flag),
  );
  return sequenceOf(word.at, items);
}

/** Where the JSON value that starts at an offset ends. */
function jsonEnd(text: string, start: number): number {
  let depth = 0;
  for (const { index, 0: token } of text.slice(start).matchAll(/"(?:\\.|[^\\"])*"|[[\]{},]/g)) {
    if (token === "," && depth === 0) return start + index;
    depth += Number("[{".includes(token)) - Number("]}".includes(token));
  }
  return text.length;
}

/** What one flag sets; undefined if a key cannot be read. */
export function parseAssignments(flag: string, word: Word): Assignment[] | undefined {
  const { text } = word;
  const assignments: Assignment[] = [];
  for (let start = 0; start < text.length;) {
    KEY.lastIndex = start;
    const key = KEY.exec(text)?.[1];
    if (key === undefined || key.includes(UNKNOWN)) return undefined;
    const from = (VALUE.lastIndex = KEY.lastIndex);
    const plainEnd = from + (VALUE.exec(text)?.[0].length ?? 0);
    const end = flag === "--set-literal" ? text.length : flag === "--set-json" ? jsonEnd(text, from) : plainEnd;
    const path = Array.from(key.matchAll(STEP), ({ index, 0: step, 1: place }) =>
      scalarOf(spanIn(word, start + index, start + index + step.length), place ? Number(place) : unescaped(step)),
    );
    const isTooFar = ({ value }: Scalar): boolean => typeof value === "number" && value > LAST_INDEX;
    if (typeof path[0]?.value !== "string" || path.length > 30 || path.some(isTooFar)) return undefined;
    assignments.push({ path, value: valueIn(sliceOf(word, from, end), flag) });
    start = end + 1;
  }
  return assignments;
}

/** Those of Helm 3 and 4 that take a value. */
const VALUED =
  /^(-[fnoslaV]|--(values|set(-\w+)?|namespace|version|repo|timeout|output(-dir)?|description|labels|name(-template)?|show-only|api-versions|history-max|post-renderer(-args)?|username|password|keyring|\w+-file|kube(config|-(context|version|token|apiserver|as-\w+|ca-file))|registry-config|repository-\w+|burst-limit|qps))$/;

/** `-f a.yaml,b.yaml` names two. */
function pathsIn({ value }: Option): Word[] {
  if (!value) return [];
  return Array.from(value.text.matchAll(/[^,]+/g), ({ index, 0: { length } }) => sliceOf(value, index, index + length));
}

function findDefaults(chart: Word | undefined, context: ReadContext): Release["defaults"] {
  if (!chart) return "unknown";
  const inside = (name: string): SourceFile | undefined =>
    context.load(joinWords([chart, madeWord(name, chart.at)], "/", chart.at));
  if (inside("Chart.yaml")) return inside("values.yaml");
  return /^(\w+:\/\/|(?!(charts?|helm)\/)\w[\w-]*\/[\w-]+$)/.test(chart.text) ? undefined : "unknown";
}

/** The files that some paths name. `values-$ENV.yaml` gives a list for each environment that has one. */
function loadValueFiles(paths: readonly Word[], context: ReadContext): (SourceFile | undefined)[][] {
  const written = paths.map((path) => context.load(path));
  if (paths.every((path, index) => written[index] ?? !path.text.includes(UNKNOWN))) return [written];
  const filled = SPELLINGS.map((spelling) =>
    paths.map(
      (path, index) =>
        written[index] ?? context.load(replaceIn(path, /(?<!^)\ufffc|^\ufffc(?=[-_.])/g, () => spelling)),
    ),
  ).filter((files) => files.some((file, index) => file !== written[index]));
  return filled.length > 0 ? filled : [written];
}

function readReleases({ args, at }: Command, context: ReadContext): Release[] {
  const { options, operands, unknown } = readOptions(args, { takesValue: (name) => VALUED.test(name) });
  // Plugins such as `helm secrets` and `helm diff` pass the rest on.
  const verb = operands.slice(0, 2).findIndex(({ text }) => /^(install|upgrade|template)$/.test(text));
  if (verb < 0 || operands[0]?.text === "plugin") return [];
  // What the release already has is in no file.
  if (options.some(({ name }) => name.endsWith("reuse-values"))) return [];
  const given = [...operands.slice(verb + 1), ...unknown.map(({ word }) => word)].sort(
    (a, b) => args.indexOf(a) - args.indexOf(b),
  );
  const [first, second] = given;
  const chart = second && !(second.spreads && first?.text.includes("/")) ? second : first;
  const named = (...names: string[]): Option[] => options.filter(({ name }) => names.includes(name));
  const paths = named("-f", "--values")
    .flatMap(pathsIn)
    .filter(({ text }) => !SECRETS.test(text));
  const sets = SET_FLAGS.flatMap((flag) => named(flag)).map(
    ({ name, value }) => value && parseAssignments(name, value),
  );
  const names = [
    chart === first ? undefined : first,
    ...named("-n", "--namespace", "--kube-context", "--name").map(({ value }) => value),
  ];
  const defaults = named("--repo").length > 0 ? undefined : findDefaults(chart, context);
  const command = `the helm command at ${at.file.path}:${lineOf(at)}`;
  return loadValueFiles(paths, context).map((files) => {
    const missing = paths[files.indexOf(undefined)];
    return {
      at,
      chart: chart?.value,
      defaults,
      files: files.filter((file) => file !== undefined),
      assignments: sets.flatMap((list) => list ?? []),
      names: names.flatMap((word) => word?.value ?? []),
      doubt: missing
        ? `${command} reads ${clip(missing.value ?? textOf(missing.at))}, which was not found`
        : sets.includes(undefined)
          ? `${command} sets a key that cannot be read`
          : undefined,
    };
  });
}

/** `helm install`, `upgrade` and `template`. The script counts as read once some reader takes the values. */
export function read({ commands }: ScriptInput, context: ReadContext): undefined {
  for (const command of commands) {
    const program = command.program ?? textOf(command.name.at);
    if (/^\W*helm\d?(_bin)?\W*$/i.test(program))
      for (const release of readReleases(command, context)) context.record(HELM_RELEASE, release);
  }
}
