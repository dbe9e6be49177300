import { type Command, Option } from "commander";
import { jsonReport } from "../report/json.js";
import { loadPalette } from "../report/terminal.js";
import { requireRule } from "../run/settings.js";
import { allRules, ruleGroups } from "../run/plugins.js";
import { type RunFlags, wantsColor } from "./flags.js";
import { STDOUT, write } from "./io.js";
import { addColorFlags } from "./flags.js";

async function list(flags: RunFlags & { readonly format: string }): Promise<void> {
  const { ruleList, ruleReference } = await import("../report/rules.js");
  if (flags.format === "json") {
    const rules = (await allRules()).map(({ id, severity, summary, explanation, fixable }) => ({
      id,
      severity,
      summary,
      explanation,
      fixable: fixable ?? null,
    }));
    write(STDOUT, jsonReport(rules));
  } else if (flags.format === "markdown") {
    write(STDOUT, ruleReference(await ruleGroups(), (await import("../generated/examples.js")).EXAMPLES));
  } else write(STDOUT, ruleList(await ruleGroups(), await loadPalette(wantsColor(flags))));
}

async function explain(id: string, flags: RunFlags): Promise<void> {
  requireRule(id);
  const { EXAMPLES } = await import("../generated/examples.js");
  const { ruleExplanation } = await import("../report/rules.js");
  const rule = (await allRules()).find((candidate) => candidate.id === id);
  if (rule)
    write(STDOUT, ruleExplanation(rule, EXAMPLES[id] ?? { fail: [], pass: [] }, await loadPalette(wantsColor(flags))));
}

export function addRules(program: Command): void {
  addColorFlags(program.command("rules").description("list the rules"))
    .addOption(
      new Option("-f, --format <format>", "the list's format").choices(["text", "json", "markdown"]).default("text"),
    )
    .action(list);
  addColorFlags(program.command("explain").description("explain a rule, with a failing and a passing example"))
    .argument("<rule>", "the rule's id")
    .action(explain);
}
