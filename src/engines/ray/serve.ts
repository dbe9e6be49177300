// A Serve deployment, whose options are the same in code and in a config.
import type { Recorder } from "../../model/fact.js";
import type { Span } from "../../model/source.js";
import { mappingOf, type Node } from "../../value/node.js";
import { type Body, knownAmounts } from "./demand.js";
import { readGroup, recordMember } from "./groups.js";
import { bodyOf, demandOf, recordOptions } from "./options.js";
import { BOUNDS } from "./topics.js";
import { countAt, openingIn, statedAt, unknownNode } from "./values.js";

/** The options that say how much a deployment takes. */
export const DEPLOYMENT_SIZING = ["ray_actor_options", "placement_group_bundles", "num_replicas", "autoscaling_config"];

/** Records the options of a deployment that are wrong whatever is laid over them. */
export function recordDeployment(deployment: Node, recorder: Recorder): void {
  const options = statedAt(deployment, "ray_actor_options")?.value;
  if (options) recordOptions(options, "replica", recorder);
  const scaling = statedAt(deployment, "autoscaling_config")?.value;
  const [minimum, maximum] = [countAt(scaling, "min_replicas"), countAt(scaling, "max_replicas")];
  if (minimum && maximum) recorder.record(BOUNDS, { minimum, maximum, outcome: "Serve refuses the deployment" });
}

function countOf(deployment: Node): Partial<Body> {
  const scaling = statedAt(deployment, "autoscaling_config")?.value;
  const least = countAt(scaling, "min_replicas")?.value ?? countAt(deployment, "num_replicas")?.value ?? 1;
  return {
    replicas: Math.max(1, least),
    ...(least === 0 && { independent: true }),
    ...(scaling && { elastic: true, growsTo: countAt(scaling, "max_replicas")?.value }),
  };
}

export function readDeployment(deployment: Node, name: string, at: Span, recorder: Recorder): Body {
  const opening = openingIn(deployment);
  const options =
    statedAt(deployment, "ray_actor_options")?.value ?? (opening ? unknownNode(opening) : mappingOf(at, [], []));
  const count = { ...countOf(deployment), consequence: "its replicas would never start" };
  const bundles = statedAt(deployment, "placement_group_bundles");
  if (!bundles) {
    const { tasks, ...rest } = bodyOf(options, "replica", at);
    const mostPerWorker = countAt(deployment, "max_replicas_per_node")?.value || undefined;
    return { ...rest, ...count, tasks: tasks.map((task) => ({ ...task, mostPerWorker })) };
  }
  const demand = demandOf(options, "replica", at);
  if (knownAmounts(demand).size > 0)
    recordMember({ name, firstOnly: true }, demand, bundles.value, bundles.key, recorder);
  const strategy = statedAt(deployment, "placement_group_strategy")?.value;
  const selectors = statedAt(deployment, "placement_group_bundle_label_selector")?.value;
  return { ...readGroup({ bundles: bundles.value, strategy, selectors }, recorder), ...count };
}
