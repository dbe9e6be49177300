import type { AnyRule } from "../../model/finding.js";

export const RULES: readonly AnyRule[] = [
  {
    id: "spark-yarn-site",
    severity: "error",
    fixable: "unsafe",
    summary: "A size in yarn-site.xml that is misspelt, is no whole number, or is a minimum above its maximum",
    explanation:
      "Hadoop reads sizes as plain integers, in MB and in vcores, and throws an error on a unit or a decimal point. " +
      "The resource manager does not start with a minimum allocation (by default 1024 MB and 1 vcore) above the " +
      "maximum (8192 and 4), and turns away a node with less. A misspelt name is ignored, which is a warning. Checked " +
      "against the defaults of Hadoop 3.4.2.",
  },
];
