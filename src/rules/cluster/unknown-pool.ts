import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { UNKNOWN_POOL, type UnknownPool } from "../topics.js";
import { explainPoolName } from "./choice.js";

export const unknownPool: Rule<UnknownPool> = {
  id: "unknown-pool",
  on: UNKNOWN_POOL,
  severity: "warning",
  fixable: "unsafe",
  crossFile: true,
  summary: "One of a request's pools that does not exist",
  explanation:
    'A request\'s "pool" lists a name that no pool in any cluster has, so it runs only on the others that it lists. ' +
    "Where none of its names is a pool's, the finding is unplaceable.",
  *check({ request, name, pools }) {
    yield { message: `${quote(request.name)} names a pool that does not exist`, ...explainPoolName(name, pools) };
  },
};
