import { type ContainerCommand, podCommands } from "../../../carriers/kubernetes/containers.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { podsOfWorkload } from "../../../hosts/kubernetes/pods.js";
import { readPodCount } from "../../../hosts/kubernetes/schema/walk.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { isPlaceholder } from "../../../syntax/template.js";
import { scalarValue } from "../../../value/node.js";
import { readPods, workersOf } from "./pods.js";
import { WORKLOAD } from "./topics.js";

function isScheduler({ command: { program = "", args } }: ContainerCommand): boolean {
  return (
    /^(dask-scheduler|distributed\.cli\.dask_scheduler)$/.test(program) ||
    (program === "dask" && args[0]?.text === "scheduler")
  );
}

/** Whether an object is a Pod, a Deployment or the like that starts a Dask worker or scheduler. */
export async function runsDask(object: KubeObject): Promise<boolean> {
  const spec = podsOfWorkload(object)?.spec;
  return (await workersOf(spec)).length > 0 || (await podCommands(spec, "scheduler")).some(isScheduler);
}

export async function readWorkload(object: KubeObject, context: ReadContext): Promise<void> {
  const set = podsOfWorkload(object);
  if (!set) return;
  const refused =
    readPodCount(set.count, object.kind.endsWith("Job") ? "parallelism" : "replicas", 1, context) === undefined;
  const pods = await readPods({ ...set, refused: refused && !isPlaceholder(scalarValue(set.count)) }, context);
  if (pods) context.record(WORKLOAD, { pods, object });
  else if ((await workersOf(set.spec)).length === 0) context.record(POD_SET, { ...set, coordinator: true });
}
