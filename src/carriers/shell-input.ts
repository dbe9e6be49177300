// What every carrier of shell commands hands on.
import { textOf } from "../model/source.js";
import { mergeRuns } from "../syntax/shell/choices.js";
import { unionOf } from "../syntax/shell/environment.js";
import { parseScript } from "../syntax/shell/parse.js";
import type { Command, ParsedScript, Script, StartedContainer } from "../syntax/shell/script.js";
import { containerOf } from "./docker/container.js";
import type { Carried, Container, SourcePart } from "./input.js";
import type { ReadContext } from "./reader.js";
import { ProjectSurroundings } from "./surroundings.js";
import { BROKEN_CONTINUATION } from "./topics.js";
import { filesWrittenBy } from "./written-files.js";

/** As a shell script would spell it, whatever lists, variables and files it was put together from. */
function spelling({ commands, environment }: Script): string {
  const lines = commands.map(({ name, args }) => `${[name, ...args].map(({ text }) => text).join(" ")} `);
  for (const { name, value } of environment.values()) lines.push(`${name}=${value.text}`);
  return lines.join("\n");
}

function carried(script: Script, written: string, container: Container | undefined): Carried {
  return { kind: "script", input: { ...script, container }, text: `${written}\n${spelling(script)}` };
}

/** A script, the containers that it starts and the files that it writes. `written` is its text in its file. */
export function carriedScripts(script: ParsedScript, written: string, container?: Container): Carried[] {
  if ("skipped" in script) return [{ kind: "script", unreadable: script, text: written }];
  const own: Command[] = [];
  const started = new Map<StartedContainer, Command[]>();
  for (const command of script.commands) {
    const { container: inside, name } = command;
    if (inside && !started.has(inside)) started.set(inside, []);
    if (inside?.client !== name) (inside ? started.get(inside) : own)?.push(command);
  }
  return [
    carried({ ...script, commands: own }, written, container),
    ...Array.from(started, ([inside, commands]) => {
      const inner = containerOf(inside);
      return carried({ commands, environment: inside.environment }, `docker ${inner.name} ${inside.image.text}`, inner);
    }),
    ...(script.breaks ?? []).map((subject): Carried => ({
      kind: "fact",
      fact: { topic: BROKEN_CONTINUATION, subject },
      text: textOf(subject.command),
    })),
    ...filesWrittenBy(script.commands),
  ];
}

/** What one shell of a Makefile or a pipeline runs. */
export interface Step {
  readonly script: ParsedScript;
  readonly written: string;
  /** The steps that share this are one, read for each of the few values that its variables can have. */
  readonly place: string;
}

/** The steps of a Makefile or a pipeline, each in a shell of its own, as one script. One that cannot be followed stands apart. */
export function carriedSteps(steps: readonly Step[]): Carried[] {
  const scripts = steps.flatMap(({ script }) => ("skipped" in script ? [] : script));
  const runs = steps.flatMap(({ script, place }) => {
    const seen = new Map<number, number>();
    return ("skipped" in script ? [] : script.commands).flatMap((command) => {
      const { start } = command.name.at;
      seen.set(start, (seen.get(start) ?? 0) + 1);
      const site = `${place}:${start}:${seen.get(start)}`;
      return (command.choices ?? [command]).map((form) => ({ command: form, site, unreached: false }));
    });
  });
  const all: Script = {
    commands: mergeRuns(runs),
    breaks: [...new Map(scripts.flatMap(({ breaks = [] }) => breaks.map((one) => [one.at.start, one]))).values()],
    environment: unionOf(scripts.map(({ environment }) => environment)),
  };
  const unreadable = steps.flatMap(({ script, written }) =>
    "skipped" in script ? carriedScripts(script, written) : [],
  );
  return [...carriedScripts(all, steps.map(({ written }) => written).join("\n")), ...unreadable];
}

export function alsoReadElsewhere(all: readonly Carried[], readElsewhere: SourcePart["readElsewhere"]): Carried[] {
  return all.map((one) => (one.kind === "script" ? { ...one, readElsewhere } : one));
}

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file, launch } = context;
  return carriedScripts(await parseScript(file, new ProjectSurroundings(context), launch), file.text);
}
