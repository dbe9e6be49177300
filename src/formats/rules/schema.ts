import type { Problem, Rule } from "../../model/finding.js";
import { SCHEMA_FAULTS } from "../topics.js";

/** The problems come from the JSON Schemas, by way of syntax/schema.ts. */
export const schema: Rule<readonly Problem[]> = {
  id: "schema",
  on: SCHEMA_FAULTS,
  severity: "error",
  fixable: "unsafe",
  summary: "A wrong shape or an unknown key in a worker or request file",
  explanation:
    "Worker and request files must match the JSON Schemas in schemas/. A misspelt key would otherwise be ignored, " +
    "and its default used in silence. A request with such a fault is invalid, and is not placed.",
  check: (problems) => problems,
};
