import { baseName, lineOf, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { madeWord } from "../../model/word.js";
import { type Lookup, parseDotenv } from "../../syntax/dotenv.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { nodeAt, scalarValue, stringAt } from "../../value/node.js";
import type { Stage } from "../docker/image.js";
import { parseStart } from "../docker/container.js";
import type { Carried } from "../input.js";
import type { ReadContext } from "../reader.js";
import { loadBeside } from "../referred.js";
import { alsoReadElsewhere, carriedScripts } from "../shell-input.js";
import { ProjectSurroundings } from "../surroundings.js";
import { builderOf, dockerfileOf, targetOf } from "./build.js";
import { ServiceFields } from "./container.js";
import { isIncluded, type Service, servicesOf } from "./services.js";

/** What a project commits in place of a `.env` that git ignores. */
const ENV_FILES = [".env", ".env.example", ".env.sample", ".env.template", ".env.dist"];

/** The variables that Compose fills into its files. */
function projectVariables(beside: SourceFile, context: ReadContext, surroundings: ProjectSurroundings): Lookup {
  for (const name of ENV_FILES) {
    const file = loadBeside(madeWord(name, spanOf(beside, 0)), context);
    if (!file) continue;
    const variables = parseDotenv(file, () => undefined, surroundings);
    return (wanted) => {
      const value = variables.get(wanted)?.value;
      if (name === ".env") return value;
      // An example's text is often only a hint of what to write.
      if (!value || !/\d/.test(value.text)) return undefined;
      surroundings.assume(value, `if .env is a copy of ${name}`);
      return value;
    };
  }
  return () => undefined;
}

/** An included file has variables of its own, beneath those of the project that includes it. */
function includedVariables(
  { at, includedBy }: Service,
  outer: Lookup,
  context: ReadContext,
  surroundings: ProjectSurroundings,
): Lookup {
  if (!includedBy) return outer;
  const [stated, folder] = [nodeAt(includedBy, "env_file"), stringAt(includedBy, "project_directory")];
  const paths = stated
    ? (stated.kind === "sequence" ? stated.items : [stated]).map(scalarValue)
    : folder
      ? [`${folder}/.env`]
      : [];
  const files = paths.flatMap((path) => loadBeside(madeWord(String(path), includedBy), context) ?? []);
  const variables = new Map(files.flatMap((file) => [...parseDotenv(file, outer, surroundings)]));
  const own =
    paths.length > 0 ? (name: string) => variables.get(name)?.value : projectVariables(at.file, context, surroundings);
  return (name) => outer(name) ?? own(name);
}

/** The stage of a Dockerfile that a service builds. */
async function imageOf(builder: ServiceFields, context: ReadContext): Promise<Stage | undefined> {
  const file = dockerfileOf(builder.service, context);
  if (!file) return undefined;
  const given = new Map(builder.variables("build", "args").map((variable) => [variable.name, variable]));
  const { stages } = (await import("../docker/image.js")).buildOf(file, new ProjectSurroundings(context), given);
  const target = targetOf(builder.service);
  return stages.findLast(({ name }) => target === undefined || name === target);
}

export async function extract(context: ReadContext): Promise<Carried[]> {
  const { file } = context;
  const { fault } = context.parse(parseYaml);
  if (fault) {
    const skipped = `a Compose file that does not parse: line ${lineOf(fault.at)}: ${fault.message}`;
    return /compose|stack/.test(baseName(file)) ? [{ kind: "script", unreadable: { skipped } }] : [];
  }
  const { services, merged } = servicesOf(file, context);
  const onHost = new ProjectSurroundings(context, true);
  const shared = projectVariables(file, context, onHost);
  const images = new Map<unknown, Stage | undefined>();
  const carried: Carried[] = [];
  let included: boolean | undefined;
  for (const service of services) {
    const lookup = includedVariables(service, shared, context, onHost);
    const builder = builderOf(service, services);
    if (builder && !images.has(builder))
      images.set(builder, await imageOf(new ServiceFields(builder, lookup, onHost, context), context));
    const image = images.get(builder);
    const fields = new ServiceFields(service, lookup, onHost, context);
    const environment = fields.environment(image?.environment ?? new Map());
    const [entrypoint, command] = [fields.argumentList("entrypoint"), fields.argumentList("command")];
    // An entry point of the service's own also drops the image's command.
    const start = {
      environment,
      entrypoint: entrypoint ?? image?.entrypoint,
      command: command ?? (entrypoint ? undefined : image?.command),
    };
    const text = [service.name, image?.base?.text, ...service.parts.map(textOf)].join("\n");
    carried.push(...carriedScripts(await parseStart(start, onHost), text, fields.container(image?.base)));
  }
  return alsoReadElsewhere(carried, () => merged || (included ??= isIncluded(context)));
}
