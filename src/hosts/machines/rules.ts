import type { AnyRule } from "../../model/finding.js";

export const RULES: readonly AnyRule[] = [
  {
    id: "node-group-bounds",
    severity: "error",
    summary: "A node group whose minimum size is above its maximum",
    explanation:
      "EKS, GKE and AKS refuse to create or update such a group. `terraform plan` does not compare the two, so the " +
      "fault shows only when the plan is applied. Follows the clouds' API references; no cloud was run.",
  },
];
