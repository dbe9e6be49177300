// The Dask operator's objects, and the plain workloads that run `dask worker` or `dask scheduler`.
import { type ContainerCommand, podCommands } from "../../../carriers/kubernetes/containers.js";
import type { KubeObject } from "../../../carriers/kubernetes/objects.js";
import { findPods } from "../../../carriers/kubernetes/workloads.js";
import type { ReadContext } from "../../../carriers/reader.js";
import { hasHole } from "../../../carriers/templates/unknowns.js";
import type { ObjectReader } from "../../../hosts/kubernetes/claims.js";
import { podSetsIn } from "../../../hosts/kubernetes/pods.js";
import { readPodCount } from "../../../hosts/kubernetes/schema.js";
import { POD_SET } from "../../../hosts/kubernetes/topics.js";
import { isUnknown } from "../../../syntax/template.js";
import { OPERATOR_KIND } from "./detect.js";
import { addsToOwner, isOperatorObject, readOperatorObject } from "./operator.js";
import { findWorkers, readPods } from "./pods.js";
import { WORKLOAD } from "./topics.js";

/** The worker's program at the start of an item, a value or a command; not a name or a label such as `app: dask-worker`. */
const WORKER_COMMAND =
  /(?:(?:^|[[,;&]|(?:command|args):)[ \t"'-]{0,60}|exec |bin\/)dask(?:[-\s"',]{1,60}cuda)?[-\s"',]{1,60}worker(?![\w-])|cli\.dask_worker/m;

function isScheduler({ command: { program = "", args } }: ContainerCommand): boolean {
  return (
    /^(dask-scheduler|distributed\.cli\.dask_scheduler)$/.test(program) ||
    (program === "dask" && args[0]?.text === "scheduler")
  );
}

async function runsDask(object: KubeObject): Promise<boolean> {
  for (const { spec } of findPods(object))
    if ((await findWorkers(spec)).length > 0 || (await podCommands(spec, "scheduler")).some(isScheduler)) return true;
  return false;
}

async function readWorkload(object: KubeObject, context: ReadContext): Promise<void> {
  for (const { count, ...set } of podSetsIn(object)) {
    const isUnusable = count && readPodCount(count.value, count.name, 1, context) === undefined;
    const pods = await readPods({ ...set, refused: isUnusable && !isUnknown(count.value) }, context);
    if (pods) context.record(WORKLOAD, { pods, object });
    else if ((await findWorkers(set.spec)).length === 0) context.record(POD_SET, { ...set, coordinator: true });
  }
}

export const daskObjects: ObjectReader = {
  kind: "kubernetes",
  owns: (object) => isOperatorObject(object) || runsDask(object),
  ownsText: (text) => OPERATOR_KIND.test(text) || WORKER_COMMAND.test(text),
  addsToOwner,
  takesTemplate: (object) =>
    (isOperatorObject(object) || object.node.file.layering !== undefined) && !hasHole(object.node),
  read: (object, context) => (isOperatorObject(object) ? readOperatorObject : readWorkload)(object, context),
};
