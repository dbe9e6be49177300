import { argumentNodes, environmentOf, podCommands } from "../../../carriers/kubernetes/containers.js";
import { itemsOf, type Node, nodeAt, stringAt } from "../../../value/node.js";
import { type WorkerCommand, workerCommand } from "../launch/command.js";
import { readLaunch } from "../launch/read.js";

/** A worker that a container starts. */
export interface StartedWorker {
  readonly container: Node;
  readonly command: WorkerCommand;
  /** A shell splits its arguments. */
  readonly scripted: boolean;
  /** It starts exactly once in each pod. */
  readonly once: boolean;
}

/** The Dask workers that the containers and init containers of a pod start. */
export async function workersOf(spec: Node | undefined): Promise<StartedWorker[]> {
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
export function hiddenWorker(container: Node): StartedWorker {
  const at = argumentNodes(container)[0] ?? nodeAt(container, "image") ?? container;
  const environment = environmentOf(container);
  const command = { program: "worker", at, args: [], environment, sourced: undefined } as const;
  return { container, command, scripted: false, once: true };
}

/** Folders that Dask loads config files from, files inside them, and the folders that hold them. */
const CONFIG_PATH = /\/(etc\/dask|\.config\/dask|\.dask)(\/|$)|(\/etc|\/\.config|^\/root|^\/home(\/[^/]+)?)\/?$/;

/** Why a container may have Dask configuration that its manifest does not show. */
export function unknownConfigOf(container: Node): string | undefined {
  if (itemsOf(nodeAt(container, "envFrom")).length > 0) return "its envFrom may set resources";
  const mounts = itemsOf(nodeAt(container, "volumeMounts")).map((mount) => stringAt(mount, "mountPath") ?? "");
  return mounts.some((path) => CONFIG_PATH.test(path)) ? "a mounted Dask config may set resources" : undefined;
}
