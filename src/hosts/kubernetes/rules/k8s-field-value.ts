import type { Problem, Rule } from "../../../model/finding.js";
import { REFUSED_VALUE } from "../topics.js";

export const fieldValue: Rule<Problem> = {
  id: "k8s-field-value",
  on: REFUSED_VALUE,
  severity: "error",
  fixable: "unsafe",
  summary: "A kind, toleration, selector, affinity, spread constraint or count that the API server refuses",
  explanation:
    "Kinds, operators and effects are spelt exactly, as in `RayJob` and `NoSchedule`. `Exists` takes no value, and `In` needs some. An " +
    "affinity term needs its `topologyKey`, and a label has a fixed syntax. A SparkApplication's `cores` and " +
    "`instances` are at least 1, and it has a `nodeSelector` either for the whole or for its roles. Checked against " +
    "Kubernetes 1.34.3, with the schema of the Spark operator 2.5; the last follows the source of its releases 1.1 and 2.5.",
  check: (problem) => [problem],
};
