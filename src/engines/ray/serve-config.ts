// A Serve config, as a file of its own or as a RayService's `serveConfigV2`, and the blocks of Ray's libraries in any YAML.
import { importedProgram, LAUNCHED } from "../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { refuse } from "../../carriers/unreadable.js";
import { type Recorder, REQUEST } from "../../model/fact.js";
import { idOf } from "../../model/pool.js";
import type { Request } from "../../model/request.js";
import { type Span, stem } from "../../model/source.js";
import { listOf, quote } from "../../model/wording.js";
import { startOf } from "../../syntax/schema.js";
import type { Environment } from "../../syntax/shell/script.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  itemsOf,
  type Node,
  nodeAt,
  statedAt,
  stringAt,
  unknownAt,
} from "../../value/node.js";
import { withNumbers } from "./amounts.js";
import { type Body, checked, tracked } from "./demand.js";
import { ENGINE } from "./detect.js";
import { readModel } from "./llm.js";
import { withRuntimeVariables } from "./node.js";
import { checkDeployment, checkOptions, DEPLOYMENT_SIZING, readDeployment } from "./options.js";
import { isAlgorithm, readAlgorithm } from "./rllib.js";
import { SIZING } from "./settings.js";
import { CONFIGURED_DEPLOYMENT, REFERENCE } from "./topics.js";

/** A config from before Ray 2.4 is one application. */
function applicationsIn(config: Node | undefined): readonly Node[] {
  const all = config && entryAt(config, "import_path") ? [config] : itemsOf(nodeAt(config, "applications"));
  return all.filter((application) => entryAt(application, "import_path"));
}

/** What a mapping asks for, if it is a model of Serve's LLM application, a deployment, or an experiment of RLlib. */
function findBlock(block: Node, name: string, at: Span): ((recorder: Recorder) => Body) | undefined {
  const model = stringAt(block, "model_loading_config", "model_id") ?? name;
  if (entryAt(block, "model_loading_config"))
    return (own) => ({ name: model, ...readModel(withNumbers(block), at, own) });
  const options = nodeAt(block, "ray_actor_options");
  // The keys beside it may be the project's own, and are not checked.
  if (options?.kind === "mapping" && statedAt(options, ...SIZING))
    return (recorder) => {
      checkOptions(withNumbers(options), "replica", recorder, { onUnknown: "ignores" });
      const plain = entriesOf(nodeAt(options, "resources")).map((entry) => quote(entry.name));
      const consequence = `its replicas would wait for ever for room on a node with ${listOf(plain)}`;
      return { ...readDeployment(withNumbers(block), name, at, recorder), ...(plain.length > 0 && { consequence }) };
    };
  const [algorithm = "", config] = [stringAt(block, "run"), nodeAt(block, "config")];
  return config && isAlgorithm(algorithm)
    ? (own) => readAlgorithm({ name: algorithm, at, config, isTrial: true }, own)
    : undefined;
}

/** Records the requests of such blocks at any depth, and says whether there were any. */
function readBlocks(
  { name, key, value }: Pick<Entry, "name" | "value"> & { readonly key?: Span },
  where: Partial<Request>,
  recorder: Recorder,
  seen = new Set<Node>(),
): boolean {
  if (seen.has(value)) return false;
  seen.add(value);
  const [own, at] = [stringAt(value, "name") ?? name, key ?? startOf(value)];
  const read = findBlock(value, own, at);
  if (read) {
    const body = checked(recorder, read);
    const holds = [{ run: idOf({ name: own, at }) }];
    recorder.record(REQUEST, { name: own, at, engine: ENGINE, replicas: 1, holds, ...where, ...body });
    return true;
  }
  const inside = [
    ...entriesOf(value).map((entry) => (entry.name === "deployment_config" ? { ...entry, name: own } : entry)),
    ...itemsOf(value).map((item) => ({ name: own, value: item })),
  ];
  return inside.filter((entry) => readBlocks(entry, where, recorder, seen)).length > 0;
}

export function readServeConfig(
  config: Node | undefined,
  where: Partial<Request>,
  recorder: Recorder,
  environment: Environment = new Map(),
): void {
  const applications = applicationsIn(config);
  for (const application of applications) {
    const at = nodeAt(application, "import_path") ?? application;
    const program = importedProgram({ text: stringAt(application, "import_path") ?? "", at });
    const own = { args: [], at, environment: withRuntimeVariables(environment, nodeAt(application, "runtime_env")) };
    if (program) recorder.record(LAUNCHED, { ...program, ...own, link: where.link, place: "remote" });
  }
  const holds = config && [{ run: idOf({ name: "serve", at: config }) }];
  for (const args of applications.flatMap((one) => entryAt(one, "args") ?? []))
    readBlocks(args, { holds, ...where }, recorder);
  for (const written of applications.flatMap((one) => itemsOf(nodeAt(one, "deployments")))) {
    const [name, at, deployment] = [stringAt(written, "name"), nodeAt(written, "name"), withNumbers(written)];
    if (!name || !at || deployment.kind !== "mapping") continue;
    recorder.record(REFERENCE, { kind: "deployment", value: name, at });
    const facts = tracked(recorder, (own) => checkDeployment(deployment, own, { onUnknown: "ignores" }));
    if (!statedAt(deployment, ...DEPLOYMENT_SIZING)) continue;
    if (statedAt(deployment, "ray_actor_options", "placement_group_bundles"))
      recorder.record(CONFIGURED_DEPLOYMENT, { value: name, at });
    const whole = { ...deployment, open: unknownAt(at, "what the config leaves out is as the code has it") };
    const body = checked(recorder, (own) => readDeployment(whole, name, at, own), facts);
    recorder.record(REQUEST, { name, at, engine: ENGINE, replicas: 1, holds, ...where, ...body });
  }
}

const KIND = "ray-serve";

export function read(context: ReadContext): Outcome {
  const { documents, duplicates, fault } = context.parse(parseYaml);
  if (fault)
    return /^applications:[^]*ray_actor_options/m.test(context.file.text) ? refuse(fault, KIND, context) : undefined;
  const [config] = documents;
  if (applicationsIn(config).length === 0) {
    const where = { ifUnlinked: "if the project runs it on these workers", independent: true };
    const found = documents.filter((value) => readBlocks({ name: stem(context.file), value }, where, context));
    return found.length > 0 ? { kind: "ray-config" } : undefined;
  }
  context.record(DUPLICATE_KEYS, duplicates);
  readServeConfig(config, {}, context);
  return { kind: KIND };
}
