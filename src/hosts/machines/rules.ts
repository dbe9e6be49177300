import type { Outcome, ReadContext } from "../../carriers/reader.js";
import type { AnyRule } from "../../model/finding.js";
import { findMisspeltMachine } from "./lookup.js";
import { listMachineNames, MACHINE_NAME } from "./topics.js";

export const RULES: readonly AnyRule[] = [
  {
    id: "node-group-bounds",
    severity: "error",
    summary: "A node group whose minimum size is above its maximum",
    explanation:
      "EKS, GKE and AKS refuse to create or update such a group. `terraform plan` does not compare the two, so the " +
      "fault shows only when the plan is applied. Follows the clouds' API references; no cloud was run.",
  },
  {
    id: "node-group-setting",
    severity: "error",
    fixable: "unsafe",
    summary: "A key or a value that eksctl, Karpenter or Terraform refuses or ignores",
    explanation:
      "The sizes and machine types of eksctl's node groups, and the requirements, taints and limits of Karpenter's " +
      "pools, are checked against their schemas of August 2026. A misspelt limit limits nothing, and a module of " +
      "Terraform passes over a misspelt size, so these are warnings.",
  },
  {
    id: "unknown-machine-type",
    on: MACHINE_NAME,
    severity: "warning",
    fixable: "unsafe",
    summary: "A machine type that is one slip from a real one, such as `m5.2xlarg`",
    explanation:
      "The cloud starts no such machine, and what would run on it has the verdict `unknown`. Clouds add types, so " +
      "this is a warning, and a well-formed name of a recent or unknown generation is not reported. Follows the " +
      "lists of AWS, Google Cloud and Azure of August 2026.",
    check: findMisspeltMachine,
  },
];

/** For a file that names an engine and is nobody's. It counts as read only if it has a misspelt type, which is then reported. */
export function readMachineNames({ file }: ReadContext): Outcome {
  const hasSlip = listMachineNames(file).some((name) => [...findMisspeltMachine(name)].length > 0);
  return hasSlip ? { kind: "machine-types", partly: true } : undefined;
}
