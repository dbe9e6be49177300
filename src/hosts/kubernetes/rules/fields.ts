// The rules for what a schema refuses.
import type { RuleInfo } from "../../../model/finding.js";

export const fieldType: RuleInfo = {
  id: "k8s-field-type",
  severity: "error",
  fixable: "safe",
  summary: "A number where Kubernetes or an operator wants a string, or another value of the wrong type",
  explanation:
    "The API server converts nothing. Arguments, variables, `nodeSelector` values and a SparkApplication's " +
    "`sparkConf`, `coreLimit` and `memoryOverhead` must be strings, and `replicas`, `cores` and `instances` whole " +
    "numbers. The Dask operator takes amounts only as strings, so `cpu: 2` needs quotes there, although a plain pod " +
    "accepts it. Checked against Kubernetes 1.34.3, with the " +
    "schemas of the Dask operator 2025.4.3 and the Spark operator 2.5.",
};

export const fieldValue: RuleInfo = {
  id: "k8s-field-value",
  severity: "error",
  fixable: "unsafe",
  summary: "A kind, toleration, selector, affinity, spread constraint or count that the API server refuses",
  explanation:
    "Kinds, operators and effects are spelt exactly, as in `RayJob` and `NoSchedule`. `Exists` takes no value, and `In` needs some. An " +
    "affinity term needs its `topologyKey`, and a label has a fixed syntax. A SparkApplication's `cores` and " +
    "`instances` are at least 1, and it has a `nodeSelector` either for the whole or for its roles. Checked against " +
    "Kubernetes 1.34.3, with the schema of the Spark operator 2.5; the last follows the source of its releases 1.1 and 2.5.",
};

export const unknownField: RuleInfo = {
  id: "k8s-unknown-field",
  severity: "error",
  fixable: "unsafe",
  summary: "A misspelt or misplaced field for resources or scheduling, or one that an operator's schema lacks",
  explanation:
    "`kubectl` refuses a field that the schema does not have, and other clients drop it with what it says. Only a " +
    "misspelling of a field that bears on size or placement is reported, or a key that is known to belong elsewhere, " +
    "such as `resources` under a SparkApplication's `executor`. The Dask operator's schema has the pod of Kubernetes " +
    "1.21 in every release up to 2025.4.3, so it lacks native sidecars and `resources` for a whole pod. Checked " +
    "against Kubernetes 1.34.3.",
};
