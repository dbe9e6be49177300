// The nodes that the clouds' own commands make. Each is read as the Terraform resource that makes the same nodes.
import type { ScriptInput } from "../../carriers/input.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { partsIn, splitAssignment, type Word } from "../../model/word.js";
import { type Option, readOptions } from "../../syntax/shell/options.js";
import type { Command } from "../../syntax/shell/script.js";
import { type Node, nodeAt, scalarOf, unknownAt, wordToNode } from "../../value/node.js";
import { mappingNode } from "../kubernetes/build.js";
import { recordUnseenNodes } from "./groups.js";
import { read as readResources } from "./terraform.js";

/** The option for the machine type, and the defaults for that type and for the name of a cluster's first pool. */
const GKE = {
  resource: "google_container_node_pool",
  flag: /^(-m|--machine-type)$/,
  type: "e2-medium",
  pool: "default-pool",
};
const EKS = { resource: "aws_eks_node_group", flag: /^(-t|--node-type|--instance-types)$/, type: "m5.large", pool: "" };
const AKS = {
  resource: "azurerm_kubernetes_cluster_node_pool",
  flag: /^(-s|--node-vm-size)$/,
  type: "",
  pool: "nodepool1",
};

/** A command, its cloud, and whether it makes the cluster too. */
const COMMANDS = [
  [/^gcloud (alpha |beta )?container clusters create(-auto)? /, GKE, true],
  [/^gcloud (alpha |beta )?container node-pools create /, GKE, false],
  [/^eksctl create cluster /, EKS, true],
  [/^eksctl create nodegroup /, EKS, false],
  [/^az aks create /, AKS, true],
  [/^az aks nodepool add /, AKS, false],
] as const;

/** With these, nodes come in sizes that the command does not state. */
const OTHER_NODES =
  /^--(enable-(autoprovisioning|auto-mode)|fargate|instance-selector-.*|node-provisioning-mode|sku|flags-file|tpu-topology)$/;
/** With these, eksctl takes its groups from a file, or makes none. */
const NO_GROUP = /^(-f|--config-file|--without-nodegroup|--dry-run|--help)$/;

function listIn(word: Word | undefined): Word[] {
  return word ? partsIn(word, /[^,\s]+/g) : [];
}

/** `a=1,b=2`. */
function readPairs(word: Word | undefined): Node | undefined {
  if (!word) return undefined;
  const pairs = listIn(word).map(splitAssignment);
  if (!pairs.every((pair) => pair?.name.value)) return unknownAt(word.at, "it is not a list of NAME=VALUE");
  const fields = pairs.flatMap((pair) => (pair ? [[pair.name.text, wordToNode(pair.value)] as const] : []));
  return mappingNode(Object.fromEntries(fields), word.at);
}

function describeGroup(command: Command, options: readonly Option[], cloud: typeof GKE, name?: Node): Node {
  const { at } = command.name;
  const find = (names: RegExp): Word | undefined => options.findLast((option) => names.test(option.name))?.value;
  const value = (names: RegExp): Node | undefined => listIn(find(names)).map(wordToNode)[0];
  const list = (names: RegExp): Node | undefined =>
    find(names) && { ...at, kind: "sequence", items: listIn(find(names)).map(wordToNode) };
  const cards = readPairs(find(/^--accelerator$/));
  const fields = {
    name,
    node_group_name: name,
    machine_type: list(cloud.flag) ?? (cloud.type ? scalarOf(at, cloud.type) : unknownAt(at, "the cloud chooses it")),
    accelerator_type: nodeAt(cards, "type"),
    accelerator_count: cards && (nodeAt(cards, "count") ?? (cards.kind === "mapping" ? scalarOf(at, 1) : cards)),
    gpu_sharing_strategy: nodeAt(cards, "gpu-sharing-strategy") ?? nodeAt(cards, "gpu-partition-size"),
    // Azure's lists go on in further words, and eksctl adds labels of its own.
    labels: cloud === GKE ? readPairs(find(/^--node-labels$/)) : unknownAt(at, "the command adds labels"),
    taints: list(/^--node(pool)?-taints$/),
    max_size: value(/^(-M|--(nodes-max|max-count))$/),
  };
  return mappingNode(fields, at);
}

export function read({ commands }: ScriptInput, context: ReadContext): Outcome {
  const found = commands.flatMap((command) => {
    const line = `${[command.program, ...command.args.slice(0, 5).map(({ text }) => text)].join(" ")} `;
    const row = COMMANDS.find(([pattern]) => pattern.test(line));
    return row ? { command, row, isAutomatic: line.includes("create-auto") } : [];
  });
  let outcome: Outcome;
  for (const { command, row, isAutomatic } of found) {
    const [, cloud, isCluster] = row;
    const { at } = command.name;
    const takesValue = (_: string, next: Word | undefined): boolean => next?.text.startsWith("-") === false;
    const { options, unknown } = readOptions(command.args, { takesValue });
    const operand = command.args.find(
      ({ text }, index) => command.args[index - 1]?.text === "create" && text[0] !== "-",
    );
    if (options.some(({ name }) => NO_GROUP.test(name))) continue;
    outcome = { kind: "script" };
    const isOpen =
      isAutomatic || unknown.some(({ word }) => word !== operand) || options.some(({ name }) => OTHER_NODES.test(name));
    if (isOpen || !found.some((other) => other.row[2]))
      recordUnseenNodes(at, `the cluster of ${at.file.path} may have nodes that its commands do not state`, context);
    if (isOpen) continue;
    const named = isCluster ? /^--node(group|pool)-name$/ : /^(-n|--name)$/;
    const stated = cloud === GKE && !isCluster ? operand : options.find(({ name }) => named.test(name))?.value;
    const name = stated ? wordToNode(stated) : cloud.pool && isCluster ? scalarOf(at, cloud.pool) : undefined;
    const values = describeGroup(command, options, cloud, name);
    const resource = mappingNode({ terraform: scalarOf(at, cloud.resource), name: scalarOf(at, "nodes"), values }, at);
    readResources({ documents: [resource], duplicates: [], fault: undefined }, context);
  }
  return outcome;
}
