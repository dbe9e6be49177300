// The Dask workers that a pod starts.
import { type Amounts, isExtended, readAmounts, readLimits } from "../../../carriers/kubernetes/amounts.js";
import {
  argumentNodes,
  type ContainerCommand,
  podCommands,
  readEnvironment,
} from "../../../carriers/kubernetes/containers.js";
import type { StepContext } from "../../../carriers/reader.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import type { PodSet } from "../../../hosts/kubernetes/pods.js";
import { recordFields } from "../../../hosts/kubernetes/schema.js";
import type { Decoy, Pool } from "../../../model/pool.js";
import { quote } from "../../../model/wording.js";
import type { Command } from "../../../syntax/shell/script.js";
import { entriesOf, itemsOf, type Node, nodeAt, stringAt } from "../../../value/node.js";
import { type WorkerPods, type Workload, WORKLOAD } from "../topics.js";
import { readAddresses, unseenCommand, type WorkerCommand, workerCommand } from "../worker/command.js";
import { type DaskLaunch, readLaunch } from "../worker/launch.js";

type StartedWorker = Omit<ContainerCommand, "command"> & { readonly command: WorkerCommand; readonly source?: Command };

/** The Dask workers that the containers and init containers of a pod start. */
export async function findWorkers(spec: Node | undefined): Promise<StartedWorker[]> {
  return (await podCommands(spec, "dask")).flatMap(({ command: source, ...rest }) => {
    const command = workerCommand(source);
    return command ? { ...rest, command, source } : [];
  });
}

/** Stands in for a worker that the image's entry point, or a command that cannot be followed, starts. */
function hiddenWorker(container: Node): StartedWorker {
  const at = argumentNodes(container)[0] ?? nodeAt(container, "image") ?? container;
  return { container, command: unseenCommand(at, readEnvironment(container)), scripted: false };
}

/** Folders that Dask loads config files from, files inside them, and the folders that hold them. */
const CONFIG_PATH = /\/(etc\/dask|\.config\/dask|\.dask)(\/|$)|(\/etc|\/\.config|^\/root|^\/home(\/[^/]+)?)\/?$/;

/** Why a container may have Dask configuration that its manifest does not show. */
function whyConfigIsUnknown({ container, source }: StartedWorker): string | undefined {
  if (!source) return "its container's command does not show how the worker starts";
  if (itemsOf(nodeAt(container, "envFrom")).length > 0) return "its envFrom may set resources";
  const mounts = itemsOf(nodeAt(container, "volumeMounts")).map((mount) => textAt(mount, "mountPath") ?? "");
  return mounts.some((path) => CONFIG_PATH.test(path)) ? "a mounted Dask config may set resources" : undefined;
}

interface WorkerTemplate extends PodSet, Pick<DaskLaunch, "threadsHelp"> {
  /** It is a worker's pod whatever its command says. */
  readonly surelyWorker?: boolean;
  /** The host names of its scheduler, where a tool supplies that. */
  readonly addresses?: readonly string[];
}

/** Neither the operator nor Dask turns a container's limits into Dask resources. */
function listDecoys({ limits, requests }: Amounts): Decoy[] {
  return Array.from(new Map([...requests, ...limits]).values(), ({ name, key, text }) => {
    const kind = name.slice(name.lastIndexOf("/") + 1).toLowerCase();
    const gpu = name.startsWith("nvidia.com/") || kind.includes("gpu");
    const words = gpu
      ? "gpu|cuda"
      : kind
          .replace(/\W/g, "\\$&")
          .replace(/^cpu$/, "cpu|core")
          .replace(/^memory$/, "mem");
    const example = isExtended(name) ? `, as in ${gpu ? "GPU" : kind}=${/^\d+$/.test(text) ? text : 1}` : "";
    return {
      at: key,
      message: `a ${name} ${limits.has(name) ? "limit" : "request"} is not a Dask resource`,
      names: new RegExp(words, "i"),
      unlessMisspelt: true,
      help: `Kubernetes does not tell Dask about ${quote(name)}; add --resources to the worker's arguments${example}`,
    };
  });
}

function readPool(template: WorkerTemplate, started: StartedWorker, isAlone: boolean, context: StepContext): Pool {
  const { container, command, source, scripted } = started;
  const [limits, image] = [readLimits(container, template.spec), nodeAt(container, "image")];
  // A lone worker behind `setup &&` is what the container is for; several may be alternatives.
  const mayRepeat = source && (source.inLoop || source.inFunction || (source.inCondition && !isAlone));
  const launch: DaskLaunch = {
    name: template.name,
    command: { ...command, splitBy: scripted ? undefined : "list" },
    copies: mayRepeat ? "unknown" : 1,
    sees: source && limits,
    container: limits,
    unknownConfig: whyConfigIsUnknown(started),
    image: image && { value: textAt(image) ?? "", at: image },
    threadsHelp: template.threadsHelp,
  };
  const { pool } = readLaunch(launch, context);
  const decoys = [...(pool.decoys ?? []), ...listDecoys(readAmounts(nodeAt(container, "resources")))];
  const addresses = template.surelyWorker ? template.addresses : readAddresses(command);
  return { ...pool, addresses, at: template.at, decoys };
}

/** Reads a pod that runs Dask workers, and says which. Any other pod is left alone. */
export async function readPods(template: WorkerTemplate, context: StepContext): Promise<WorkerPods | undefined> {
  const containers = itemsOf(nodeAt(template.spec, "containers"));
  const listed = new Set(containers);
  const found = (await findWorkers(template.spec)).filter(({ container }) => listed.has(container));
  if (found.length === 0 && !template.surelyWorker) return undefined;
  if (found.length === 0) found.push(hiddenWorker(containers[0] ?? template.spec));
  // A template that no cluster of the run uses never becomes a pod set.
  recordFields(template, context);
  const haveOwnContainers = new Set(found.map(({ container }) => container)).size === found.length;
  const pools = found.map((started, index) => {
    const isAlone = [found[index - 1], found[index + 1]].every((other) => other?.container !== started.container);
    const pool = readPool(template, started, isAlone, context);
    const part = (haveOwnContainers && stringAt(started.container, "name")) || index + 1;
    return found.length > 1 ? { ...pool, name: `${pool.name}/${part}` } : pool;
  });
  return { ...template, pools };
}

/** Reads a pod that runs Dask workers, and records it if it does. */
export async function recordWorkload(
  given: WorkerTemplate,
  context: StepContext,
  template?: Workload["template"],
): Promise<boolean> {
  const pods = await readPods(given, context);
  if (pods) context.record(WORKLOAD, { pods, template });
  return pods !== undefined;
}

export function toCamelCase(name: string): string {
  return name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** A mapping's entries as parts of a pod. The Kubernetes client takes `node_selector` for `nodeSelector`. */
export function toParts(node: Node | undefined): Record<string, Node> {
  return Object.fromEntries(entriesOf(node).map(({ name, value }) => [toCamelCase(name), value]));
}
