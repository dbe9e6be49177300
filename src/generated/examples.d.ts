// The build writes examples.js from fixtures/rules/; see scripts/examples.js.
import type { RuleExamples } from "../report/rules.js";

export const EXAMPLES: Readonly<Record<string, RuleExamples>>;
