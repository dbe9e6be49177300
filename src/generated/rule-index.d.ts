// The build makes rule-index.js from the lists of rules, so that a run can look one up without loading it.

export const RULE_IDS: readonly string[];
export const CROSS_FILE_RULE_IDS: readonly string[];
/** By a topic's name: the places in RULE_LISTS of the lists that have a rule on it. */
export const LISTS_BY_TOPIC: Readonly<Record<string, readonly number[]>>;
