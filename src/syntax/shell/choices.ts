// What the forms of one value, or the runs of one command, have in common.
import { append, memoized } from "../../model/lists.js";
import type { Span } from "../../model/source.js";
import { joinWords, partsIn, sliceOf, unknownWord, type Word } from "../../model/word.js";
import type { Command, Environment, StartedContainer, Variable } from "./script.js";

/** One time that the script's reader came to a command. */
export interface Run {
  readonly command: Command;
  /** The calls that lead to it, and its own place. */
  readonly site: string;
  /** It is in a branch that is ruled out, or after an `exit`. */
  readonly unreached: boolean;
}

const MOST_FORMS = 16;

export function spell(words: readonly (Word | undefined)[]): string {
  return words.map((word) => word?.text).join("\0");
}

function differs(at: Span, spreads: boolean): Word {
  return unknownWord(at, spreads, { why: "its value depends on a branch or a loop", cause: at });
}

/** Keeps the `key=` or the folders that all start with. */
function commonWord([first, ...others]: readonly Word[], at: Span): Word {
  if (!first) return differs(at, false);
  if (others.every(({ text }) => text === first.text)) return first;
  const texts = [first, ...others].map(({ text }) => text);
  const head = /^[^=]*=/.exec(first.text)?.[0] ?? "";
  const tail = /\/[^/]*$/.exec(first.text.slice(head.length))?.[0] ?? "";
  const start = texts.every((text) => text.startsWith(head)) ? head.length : 0;
  const end = first.text.length - (texts.every((text) => text.endsWith(tail)) ? tail.length : 0);
  const spreads = start === 0 && texts.some((text) => text.startsWith("-"));
  const parts = [sliceOf(first, 0, start), differs(first.at, false), sliceOf(first, end)];
  return { ...joinWords(parts, "", first.at), spreads: spreads || [first, ...others].some((word) => word.spreads) };
}

/** Lists of one length are compared word by word. Of others, only the same start and end are kept. */
export function commonWords(lists: readonly (readonly Word[])[], at: Span): Word[] {
  const [first = []] = lists;
  if (lists.every(({ length }) => length === first.length))
    return first.map((_, index) =>
      commonWord(
        lists.flatMap((list) => list[index] ?? []),
        at,
      ),
    );
  const shortest = Math.min(...lists.map(({ length }) => length));
  const agree = (index: number): boolean => lists.every((list) => list.at(index)?.text === first.at(index)?.text);
  let [head, tail] = [0, 0];
  while (head < shortest && agree(head)) head++;
  while (head + tail < shortest && agree(-1 - tail)) tail++;
  const place = lists.find((list) => list.length > head + tail)?.[head]?.at ?? at;
  return [...first.slice(0, head), differs(place, true), ...first.slice(first.length - tail)];
}

/** The same for texts that may later be split into arguments. */
export function commonText(texts: readonly Word[], at: Span): Word {
  if (texts.some(({ text }) => /["'\n]/.test(text))) return commonWord(texts, at);
  return joinWords(
    commonWords(
      texts.map((text) => partsIn(text)),
      at,
    ),
    " ",
    at,
  );
}

function commonEnvironment(all: readonly Environment[]): Environment {
  const [only, another] = new Set(all);
  if (only && !another) return only;
  const variables = new Map<string, Variable[]>();
  for (const environment of all) for (const [name, variable] of environment) append(variables, name, variable);
  const common = new Map<string, Variable>();
  for (const [name, [first, ...others]] of variables) {
    if (!first) continue;
    const values = others.length + 1 < all.length ? [] : [first, ...others].map(({ value }) => value);
    const isSame = values.length > 0 && values.every(({ text }) => text === first.value.text);
    common.set(
      name,
      isSame ? first : { ...first, value: values.length > 0 ? commonText(values, first.at) : differs(first.at, false) },
    );
  }
  return common;
}

function commonContainer(first: StartedContainer, all: readonly StartedContainer[]): StartedContainer {
  const options = first.options.flatMap((option, index) => {
    if (all.some(({ options: own }) => own[index]?.name !== option.name)) return [];
    const values = all.flatMap(({ options: own }) => own[index]?.value ?? []);
    return { ...option, value: option.value && commonWord(values, option.flag.at) };
  });
  return {
    ...first,
    options,
    image: commonWord(
      all.map(({ image }) => image),
      first.image.at,
    ),
    environment: commonEnvironment(all.map(({ environment }) => environment)),
    open: all.some((one) => one.open || one.options.length > options.length),
  };
}

function spellCommand({ name, args, input, output, launcher, container }: Command): string {
  const started = container?.options.flatMap(({ flag, value }) => [flag, value]) ?? [];
  return spell([name, ...args, input, output?.path, launcher?.options, ...started]);
}

const spellEnvironment = (environment: Environment): string =>
  Array.from(environment, ([name, { value }]) => `${name}=${value.text}`)
    .sort()
    .join("\0");

/** One command for each place in the script and each call that leads to it, with the forms that it takes there. */
export function mergeRuns(runs: readonly Run[]): Command[] {
  const placeOf = ({ site, command }: Run): string => `${site.slice(site.lastIndexOf(" ") + 1)}\0${command.at.start}`;
  const reached = new Set(runs.filter(({ unreached }) => !unreached).map(placeOf));
  const bySite = new Map<string, Command[]>();
  for (const run of runs)
    if (!run.unreached || !reached.has(placeOf(run)))
      append(bySite, `${run.site}\0${run.command.program}`, run.command);

  const spellOnce = memoized(spellEnvironment);
  const spellAll = (command: Command): string => `${spellCommand(command)}\n${spellOnce(command.environment)}`;
  const containers = new Map<StartedContainer, StartedContainer>();
  const called = new Set<string>();
  return [...bySite.values()].flatMap((all): Command | [] => {
    const forms =
      all.length > 1 ? [...new Map(all.toReversed().map((one) => [spellAll(one), one])).values()].reverse() : all;
    const [first] = all;
    if (!first) return [];
    if (first.inFunction && !first.redirected && forms.length === 1) {
      const key = `${first.at.start} ${spellAll(first)}`;
      if (called.has(key)) return [];
      called.add(key);
    }
    if (forms.length === 1) return first;
    const common = (word: (form: Command) => Word | undefined): Word =>
      commonText(
        forms.flatMap((form) => word(form) ?? []),
        first.at,
      );
    const { container: own, input, output, launcher } = first;
    if (own && !containers.has(own))
      containers.set(
        own,
        commonContainer(
          own,
          forms.flatMap((form) => form.container ?? []),
        ),
      );
    const isOneOutput = forms.every((form) => form.output?.path.text === output?.path.text);
    return {
      ...first,
      args: commonWords(
        forms.map(({ args }) => args),
        first.at,
      ),
      environment: commonEnvironment(forms.map(({ environment }) => environment)),
      input:
        input &&
        commonLines(
          forms.flatMap((form) => form.input ?? []),
          input.at,
        ),
      output: output && !isOneOutput ? { ...output, path: common((form) => form.output?.path) } : output,
      launcher: launcher && { ...launcher, options: common((form) => form.launcher?.options) },
      container: own && containers.get(own),
      choices: forms.length <= MOST_FORMS ? forms : undefined,
    };
  });
}

/** A here-document keeps its layout, and only the words that differ are unknown. */
function commonLines(texts: readonly Word[], at: Span): Word {
  return joinWords(
    commonWords(
      texts.map((text) => partsIn(text, /[\s"']+|[^\s"']+/g)),
      at,
    ),
    "",
    at,
  );
}
