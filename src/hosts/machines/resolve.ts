import { dirname } from "node:path";
import { containersOf } from "../../carriers/kubernetes/objects.js";
import type { ResolveContext } from "../../carriers/plugin.js";
import type { LabelRequirement } from "../../model/constraints.js";
import { POOL, SUPERSEDED } from "../../model/fact.js";
import { quote } from "../../model/wording.js";
import { entriesOf, type Node, nodeAt } from "../../value/node.js";
import { podsOfWorkload } from "../kubernetes/pods.js";
import { constraintsOf } from "../kubernetes/scheduling/constraints.js";
import { spreadLabels } from "../kubernetes/scheduling/topology.js";
import { POD_SET, WORKLOAD_OBJECT } from "../kubernetes/topics.js";
import { recordUnseenNodes } from "./groups.js";
import { machinesMeeting } from "./labels.js";
import { MACHINES } from "./lookup.js";
import { GPU, poolsOf } from "./nodes.js";
import { NODE_GROUP } from "./topics.js";

/** Past this many different selectors, the nodes for the rest are unknown. */
const MOST_TERMS = 500;

/** The ways in which a node may meet all that a pod selects. */
function termsOf(spec: Node): LabelRequirement[][] {
  return constraintsOf(spec, false).selectors.reduce(
    (terms: LabelRequirement[][], selector) => terms.flatMap((term) => selector.map((more) => [...term, ...more])),
    [spreadLabels(spec)],
  );
}

/** Device plugins and the kubelet's own settings offer these, so no machine type says how many there are. */
function devicesOf(spec: Node): string[] {
  return containersOf(spec)
    .flatMap((container) => ["requests", "limits"].flatMap((key) => entriesOf(nodeAt(container, "resources", key))))
    .flatMap(({ name }) => (name !== GPU && /\/|^hugepages-/.test(name) ? name : []));
}

/** Gives each node group the pools that the pods' selectors would make it start. */
export function startNodes(context: ResolveContext): void {
  const workloads = context.facts(WORKLOAD_OBJECT).flatMap((object) => podsOfWorkload(object) ?? []);
  const specs = [...context.facts(POD_SET), ...workloads].map(({ spec }) => spec);
  if (specs.length === 0) return;
  const spelt = (term: readonly LabelRequirement[]): string =>
    JSON.stringify(term.map(({ key, operator, values }) => [key, operator, values]));
  const terms = [...new Map(specs.flatMap(termsOf).map((term) => [spelt(term), term])).values()];
  const devices = [...new Set(specs.flatMap(devicesOf))];
  const selectsUnknown = terms.slice(0, MOST_TERMS).some((term) => machinesMeeting(MACHINES, term).length === 0);
  const terraform = context
    .search("instance_type")
    .filter(({ path, text }) => path.endsWith(".tf") && /node_group|eks/.test(text));
  for (const { group, pools } of context.facts(NODE_GROUP)) {
    const { name, at, open } = group;
    for (const pool of pools) context.record(SUPERSEDED, pool);
    for (const pool of poolsOf(group, terms.slice(0, MOST_TERMS), devices)) context.record(POOL, pool);
    const beside = terraform.find(({ absolutePath }) =>
      at.file.absolutePath.startsWith(dirname(dirname(absolutePath))),
    );
    if (beside) recordUnseenNodes(at, `${beside.path} may define more nodes, and Terraform is not read`, context);
    else if (terms.length > MOST_TERMS)
      recordUnseenNodes(at, `the pods have more than the limit of ${MOST_TERMS} different selectors`, context);
    else if (open && pools.length > 0 && selectsUnknown) recordUnseenNodes(at, `pool ${quote(name)}: ${open}`, context);
  }
}
