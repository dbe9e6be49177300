// Cheap looks at Terraform's files. One that holds nothing of ours is never parsed.
import type { Topic } from "../../model/topic.js";
import type { Plugin } from "../plugin.js";
import { printoutReader } from "../printout.js";
import type { Outcome, ReadContext } from "../reader.js";

/** The types of resource that make nodes, clusters or objects, and the sources of modules from elsewhere that may. */
export const OURS =
  /^(aws_(eks_(node_group|cluster|fargate_profile)|emr_(cluster|instance_(group|fleet))|emrserverless_application|glue_job)|google_(container_(node_pool|cluster)|dataproc_(cluster|job|workflow_template))|azurerm_kubernetes_cluster(_node_pool)?|databricks_(cluster|job)|kube(ctl|rnetes)_manifest|helm_release)$|^(?!\.)(?=.*\/.*\/).*\b(eks|gke|aks|emr|kubernetes|karpenter|node.?(pool|group)s?)\b/i;
const NAMED = /^[ \t]*(?:resource\s+"?(\w+)|(?:module\b.*)?source\s*=\s*"([^"\n]*))/gm;

/** The types of a file's resources, and the sources of its modules. */
export const listTypes = (text: string): string[] =>
  Array.from(text.matchAll(NAMED), (match) => match[1] ?? match[2] ?? "");
export const isLocal = (source: string): boolean => /^\.\.?(\/|$)/.test(source);

/** A file whose resources are worked out once it has been read. It is true for what `terraform show -json` prints. */
export const TERRAFORM: Topic<boolean> = { name: "terraform", shared: true };

function read(context: ReadContext): Outcome {
  context.record(TERRAFORM, !/^(tf|tofu)$/.test(context.format));
  return context.walked ? undefined : { kind: "terraform" };
}

export const terraform: Plugin = {
  readers: [
    {
      input: "document",
      formats: ["tf", "tofu"],
      detect: ({ file, walked }) => !walked || listTypes(file.text).some((type) => OURS.test(type) || isLocal(type)),
      load: () => Promise.resolve({ read }),
    },
    printoutReader(/\{\s*"format_version"\s*:/, ['"terraform_version"'], () => Promise.resolve({ read })),
  ],
  rules: [],
};
