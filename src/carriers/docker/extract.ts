import { basename, dirname } from "node:path";
import { baseName, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { unknownWord } from "../../model/word.js";
import { parseArgumentList, parseShellText } from "../../syntax/shell/parse.js";
import type { Command } from "../../syntax/shell/script.js";
import { startsAsBuilt } from "../compose/services.js";
import type { Carried, Container } from "../input.js";
import type { ReadContext } from "../reader.js";
import { alsoReadElsewhere, carriedScripts } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";
import { filesWrittenBy } from "../written-files.js";
import { imageIn, parseStart, type Start } from "./container.js";
import { type Build, buildOf, type Stage } from "./image.js";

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
