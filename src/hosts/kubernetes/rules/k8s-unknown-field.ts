import type { Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { UNKNOWN_FIELD, type UnknownField } from "../topics.js";

export const unknownField: Rule<UnknownField> = {
  id: "k8s-unknown-field",
  on: UNKNOWN_FIELD,
  severity: "error",
  fixable: "unsafe",
  summary: "A misspelt or misplaced field for resources or scheduling, or one that an operator's schema lacks",
  explanation:
    "`kubectl` refuses a field that the schema does not have, and other clients drop it with what it says. Only a " +
    "misspelling of a field that bears on size or placement is reported, or a key that is known to belong elsewhere, " +
    "such as `resources` under a SparkApplication's `executor`. The Dask operator's schema has the pod of Kubernetes " +
    "1.21 in every release up to 2025.4.3, so it lacks native sidecars and `resources` for a whole pod. Checked " +
    "against Kubernetes 1.34.3.",
  *check({ name, at, holder, help }) {
    yield { at, message: `${holder} has no field ${quote(name)}, so Kubernetes refuses or drops it`, help };
  },
};
