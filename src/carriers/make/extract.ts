import { joinWords, replaceIn, sliceOf, unknownWord, type Word } from "../../model/word.js";
import { parseShellText } from "../../syntax/shell/parse.js";
import { Budget, type Environment, type ParsedScript, Unfollowable, type Variable } from "../../syntax/shell/script.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { carriedSteps } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";
import { Makefile, type Rule } from "./makefile.js";
import { Expander, type MakeVariable, type MakeVariables } from "./variables.js";

/** A target's own variables also reach what it depends on, so in any other rule they are unknown. */
function variablesOf({ targets }: Rule, { variables, specific }: Makefile): MakeVariables {
  return {
    get(name): MakeVariable | undefined {
      const own = targets.length === 1 ? specific.get(targets[0] ?? "")?.get(name) : undefined;
      const isSpecific = [...specific.values()].some((one) => one.has(name));
      const global = variables.get(name);
      return own ?? (global && isSpecific ? { ...global, value: undefined } : global);
    },
  };
}

function exportedBy(makefile: Makefile, variables: MakeVariables, expander: Expander): Environment {
  const environment = new Map<string, Variable>();
  for (const name of [...(makefile.exportsAll ? makefile.variables.keys() : []), ...makefile.exported]) {
    const at = variables.get(name)?.at;
    if (at) environment.set(name, { name, at, value: expander.valueOf(name, variables) ?? unknownWord(at) });
  }
  return environment;
}

/** The lines that make hands to shells: without the tabs that open them, and without `@`, `-` and `+`. */
function shellLines(expanded: Word): Word[] {
  return Array.from(expanded.text.matchAll(/(?:[^\\\r\n]|\\(?:\r\n|[^]))+/g), ({ 0: text, index }) => {
    const line = sliceOf(
      expanded,
      index + (/^\s*(?:[@+]\s*|-(?!-)\s*)*/.exec(text)?.[0].length ?? 0),
      index + text.length,
    );
    return replaceIn(line, /(?<=\\\r?\n)\t/g, () => "");
  });
}

async function stepsOf(context: ReadContext): Promise<{ script: ParsedScript; written: string }[]> {
  const surroundings = new ProjectSurroundings(context);
  const expander = new Expander(surroundings, new Budget());
  const makefile = new Makefile(context.file, expander, surroundings);
  const shared = exportedBy(makefile, makefile.variables, expander);
  const steps = [];
  for (const rule of makefile.rules) {
    const variables = variablesOf(rule, makefile);
    const hasOwn = rule.targets.some((target) => makefile.specific.has(target));
    const environment = hasOwn ? exportedBy(makefile, variables, expander) : shared;
    const lines = rule.recipe.flatMap((line) => shellLines(expander.expand(line, variables)));
    const [first] = lines;
    for (const line of makefile.oneShell && first ? [joinWords(lines, "\n", first.at)] : lines)
      steps.push({ script: await parseShellText(line, environment, surroundings), written: line.text });
  }
  return steps;
}

export async function extract(context: ReadContext): Promise<Carried[]> {
  try {
    return carriedSteps(await stepsOf(context));
  } catch (error) {
    if (!(error instanceof Unfollowable)) throw error;
    return [{ kind: "script", unreadable: { skipped: `a Makefile that cannot be followed: ${error.message}` } }];
  }
}
