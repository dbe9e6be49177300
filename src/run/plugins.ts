import { helm } from "../carriers/helm/index.js";
import type { Plugin } from "../carriers/plugin.js";
import { terraform } from "../carriers/terraform/index.js";
import { ENGINES } from "../engines/registry.js";
import { formats } from "../formats/index.js";
import { hosts, unclaimed } from "../hosts/registry.js";
import { launchers } from "../launchers/index.js";
import type { AnyRule, RuleGroup, RuleInfo } from "../model/finding.js";
import { sharedRules } from "../rules/index.js";

const FORMATS = formats(ENGINES.flatMap(({ requests }) => requests ?? []));
const HOSTS = hosts(ENGINES);
const UNCLAIMED = unclaimed(ENGINES);

/** In the order in which they are offered a document, and in which they resolve. Each builds on those before it. */
export const PLUGINS: readonly Plugin[] = [
  ...ENGINES,
  ...HOSTS,
  FORMATS,
  UNCLAIMED,
  launchers,
  helm,
  terraform,
  sharedRules,
];

/** In the order of the rule reference. */
export const RULE_LISTS = [sharedRules, FORMATS, ...ENGINES.toReversed(), launchers, ...HOSTS].flatMap(
  ({ rules }) => rules,
);

/** For the rule reference. It loads nearly all the engines' code, so a run looks rules up in the generated index. */
export async function ruleGroups(): Promise<RuleGroup[]> {
  const groups = new Map<string, readonly AnyRule[]>();
  for (const { title, load } of RULE_LISTS) groups.set(title, [...(groups.get(title) ?? []), ...(await load()).RULES]);
  return Array.from(groups, ([title, rules]) => ({ title, rules }));
}

export async function allRules(): Promise<RuleInfo[]> {
  return (await ruleGroups()).flatMap(({ rules }) => rules);
}
