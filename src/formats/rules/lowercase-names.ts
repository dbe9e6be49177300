import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import type { Entry } from "../../value/node.js";
import { ROOT_LAYOUT_OFFER } from "../topics.js";

export const lowercaseNames: Rule<Entry> = {
  id: "lowercase-names",
  on: ROOT_LAYOUT_OFFER,
  severity: "warning",
  fixable: "unsafe",
  summary: "Capitals in a worker's resource name, in root layout",
  explanation:
    "Dask 2026.8.0 compares names exactly, and lower-cases those that come from environment variables, so a " +
    "cluster with one spelling is the safest. Triplets, CPU and Memory are exempt, since openYuanrong spells them " +
    "so. The fix renames the resource in every worker and request of the run.",
  check({ name, key }) {
    const to = name.toLowerCase();
    if (to === name || name === "CPU" || name === "Memory") return [];
    return [
      {
        at: key,
        message: `the resource name ${quote(name)} has capitals`,
        help: `write ${quote(to)}, on the workers and in the requests`,
        rename: { from: name, to },
      },
    ];
  },
};
