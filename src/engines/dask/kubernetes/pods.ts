// The Dask workers that a pod starts.
import { type Amounts, isExtended, readAmounts, readLimits } from "../../../carriers/kubernetes/amounts.js";
import { argumentNodes, podCommands, readEnvironment } from "../../../carriers/kubernetes/containers.js";
import type { StepContext } from "../../../carriers/reader.js";
import { textAt } from "../../../carriers/templates/unknowns.js";
import type { PodSet } from "../../../hosts/kubernetes/pods.js";
import { recordFields } from "../../../hosts/kubernetes/schema.js";
import type { Decoy, Pool } from "../../../model/pool.js";
import { quote } from "../../../model/wording.js";
import { itemsOf, type Node, nodeAt, stringAt } from "../../../value/node.js";
import { readAddresses, type WorkerCommand, workerCommand } from "../launch/command.js";
import { readLaunch } from "../launch/read.js";
import type { WorkerPods } from "./topics.js";

/** A worker that a container starts. */
interface StartedWorker {
  readonly container: Node;
  readonly command: WorkerCommand;
  /** A shell splits its arguments. */
  readonly scripted: boolean;
  /** It starts exactly once in each pod. */
  readonly once: boolean;
}

/** The Dask workers that the containers and init containers of a pod start. */
export async function findWorkers(spec: Node | undefined): Promise<StartedWorker[]> {
  const found = (await podCommands(spec, "dask")).flatMap((each) => {
    const worker = workerCommand(each.command);
    return worker ? { ...each, worker } : [];
  });
  return found.map(({ container, command, scripted, worker }, index) => {
    // A lone worker behind `setup &&` is what the container is for; several may be alternatives.
    const alone = found[index - 1]?.container !== container && found[index + 1]?.container !== container;
    const once = !command.inLoop && !command.inFunction && (alone || !command.inCondition);
    return { container, command: worker, scripted, once };
  });
}

/** Stands in for a worker that the image's entry point, or a command that cannot be followed, starts. */
function hiddenWorker(container: Node): StartedWorker {
  const at = argumentNodes(container)[0] ?? nodeAt(container, "image") ?? container;
  const environment = readEnvironment(container);
  const command = { program: "worker", at, args: [], environment, sourced: undefined } as const;
  return { container, command, scripted: false, once: true };
}

/** Folders that Dask loads config files from, files inside them, and the folders that hold them. */
const CONFIG_PATH = /\/(etc\/dask|\.config\/dask|\.dask)(\/|$)|(\/etc|\/\.config|^\/root|^\/home(\/[^/]+)?)\/?$/;

/** Why a container may have Dask configuration that its manifest does not show. */
function whyConfigIsUnknown(container: Node): string | undefined {
  if (itemsOf(nodeAt(container, "envFrom")).length > 0) return "its envFrom may set resources";
  const mounts = itemsOf(nodeAt(container, "volumeMounts")).map((mount) => textAt(mount, "mountPath") ?? "");
  return mounts.some((path) => CONFIG_PATH.test(path)) ? "a mounted Dask config may set resources" : undefined;
}

interface WorkerTemplate extends PodSet {
  /** It is a worker's pod whatever its command says. */
  readonly surelyWorker?: boolean;
  /** The host names of its scheduler, where a tool supplies that. */
  readonly addresses?: readonly string[];
  /** Where a tool writes the worker's options: how to change each. */
  readonly advice?: ReadonlyMap<string, string>;
}

/** Neither the operator nor Dask turns a container's limits into Dask resources. */
function listDecoys({ limits, requests }: Amounts): Decoy[] {
  return Array.from(new Map([...requests, ...limits]).values(), ({ name, key, text }) => {
    const kind = name.slice(name.lastIndexOf("/") + 1).toLowerCase();
    const gpu = name.startsWith("nvidia.com/") || kind.includes("gpu");
    const words = gpu ? ["gpu", "cuda"] : kind === "cpu" ? ["cpu", "core"] : kind === "memory" ? ["mem"] : [kind];
    const example = isExtended(name) ? `, as in ${gpu ? "GPU" : kind}=${/^\d+$/.test(text) ? text : 1}` : "";
    return {
      at: key,
      message: `a ${name} ${limits.has(name) ? "limit" : "request"} is not a Dask resource`,
      names: new RegExp(words.map((word) => word.replace(/\W/g, "\\$&")).join("|"), "i"),
      unlessMisspelt: true,
      help: `Kubernetes does not tell Dask about ${quote(name)}; add --resources to the worker's arguments${example}`,
    };
  });
}

function readPool(template: WorkerTemplate, started: StartedWorker, hidden: boolean, context: StepContext): Pool {
  const { container } = started;
  const amounts = readAmounts(nodeAt(container, "resources"));
  const limits = readLimits(container, template.spec);
  const { cpus, gpus } = limits;
  const image = nodeAt(container, "image");
  const { pool } = readLaunch(
    {
      name: template.name,
      command: started.command,
      copies: started.once ? 1 : "unknown",
      // Dask rounds the cgroup's quota up; without one it sees the whole node.
      cpus: cpus && !hidden ? Math.ceil(cpus.value) : undefined,
      gpus: gpus?.value,
      unknownConfig: hidden
        ? "its container's command does not show how the worker starts"
        : whyConfigIsUnknown(container),
      container: limits,
      image: image && { value: textAt(container, "image") ?? "", at: image },
      splitBy: started.scripted ? "shell" : "list",
      advice: template.advice,
    },
    context,
  );
  const { addresses } = template.surelyWorker ? template : readAddresses(started.command);
  return { ...pool, addresses, at: template.at, decoys: [...(pool.decoys ?? []), ...listDecoys(amounts)] };
}

/** Reads a pod that runs Dask workers, and says which. Any other pod is left alone. */
export async function readPods(template: WorkerTemplate, context: StepContext): Promise<WorkerPods | undefined> {
  const containers = itemsOf(nodeAt(template.spec, "containers"));
  const listed = new Set(containers);
  const found = (await findWorkers(template.spec)).filter(({ container }) => listed.has(container));
  const hidden = found.length === 0;
  if (hidden && !template.surelyWorker) return undefined;
  if (hidden) found.push(hiddenWorker(containers[0] ?? template.spec));

  // A template that no cluster of the run uses never becomes a pod set.
  recordFields(template, context);
  const running = new Set(found.map(({ container }) => container));
  const pools = found.map((started, index) => {
    const pool = readPool(template, started, hidden, context);
    const part = (running.size === found.length && stringAt(started.container, "name")) || index + 1;
    return found.length > 1 ? { ...pool, name: `${pool.name}/${part}` } : pool;
  });
  return { ...template, pools };
}
