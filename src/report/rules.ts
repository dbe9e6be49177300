import type { RuleGroup, RuleInfo } from "../model/finding.js";
import { type Palette, wrap } from "./terminal.js";

interface ExampleFile {
  readonly path: string;
  readonly text: string;
}

/** A rule's `fail` and `pass` fixtures. */
export interface RuleExamples {
  readonly fail: readonly ExampleFile[];
  readonly pass: readonly ExampleFile[];
}

const FIX_FLAGS = { safe: "--fix", unsafe: "--unsafe-fixes" } as const;

function traits({ severity, fixable }: RuleInfo): string {
  return fixable ? `${severity}, fixed by ${FIX_FLAGS[fixable]}` : severity;
}

export function ruleList(groups: readonly RuleGroup[], paint: Palette): string {
  const width = Math.max(...groups.flatMap(({ rules }) => rules.map(({ id }) => id.length)));
  const row = ({ id, severity, summary }: RuleInfo): string =>
    `  ${id.padEnd(width)}  ${(severity === "error" ? paint.red : paint.yellow)(severity.padEnd(7))}  ${summary}`;
  const blocks = groups.map(({ title, rules }) => [paint.bold(title), ...rules.map(row)].join("\n"));
  return `${blocks.join("\n\n")}\n\nFor one rule with examples: resource-lint explain RULE\n`;
}

/** The files of the passing example that differ from the failing one's. */
function mended({ fail, pass }: RuleExamples): readonly ExampleFile[] {
  const changed = pass.filter(({ path, text }) => !fail.some((other) => other.path === path && other.text === text));
  return changed.length > 0 ? changed : pass;
}

export function ruleExplanation(rule: RuleInfo, examples: RuleExamples, paint: Palette): string {
  const indented = (text: string): string =>
    text
      .trimEnd()
      .replace(/[ \t\r]+$/gm, "")
      .replace(/^(?=.)/gm, "    ");
  const show = (files: readonly ExampleFile[]): string =>
    files.map(({ path, text }) => `  ${paint.dim(path)}\n${indented(text)}\n`).join("\n");
  return `${paint.bold(rule.id)} (${traits(rule)})
${rule.summary}.

${wrap(rule.explanation, 80).join("\n")}

${paint.red("Fails:")}
${show(examples.fail)}
${paint.green("Passes:")}
${show(mended(examples))}`;
}

/** docs/rules.md. */
export function ruleReference(groups: readonly RuleGroup[], examples: Readonly<Record<string, RuleExamples>>): string {
  const escape = (text: string): string => text.replace(/[\\<*_[|$]/g, "\\$&");
  const show = (heading: string, files: readonly ExampleFile[]): string[] =>
    files.flatMap(({ path, text }, index) => [
      `${index === 0 ? heading : "with"} \`${path}\`:`,
      ["```" + (/\.(ya?ml|json|toml|sh|py|xml)$/.exec(path)?.[1] ?? "text"), text.trimEnd(), "```"].join("\n"),
    ]);
  const section = (rule: RuleInfo, own = examples[rule.id] ?? { fail: [], pass: [] }): string[] => [
    `### ${rule.id}`,
    `${escape(rule.summary)} (${traits(rule)}).`,
    escape(rule.explanation),
    "<details><summary>Example</summary>",
    ...show("Fails,", own.fail),
    ...show("Passes,", mended(own)),
    "</details>",
  ];
  const row = ({ id, severity, summary }: RuleInfo): string => `| [${id}](#${id}) | ${severity} | ${escape(summary)} |`;
  const paragraphs = groups.flatMap(({ title, rules }) => [
    `## ${title}`,
    ["| Rule | Default | Finds |", "| --- | --- | --- |", ...rules.map(row)].join("\n"),
    ...rules.flatMap((rule) => section(rule)),
  ]);
  const origin =
    "`npm run docs` makes this page from the rules and their fixtures. `resource-lint explain RULE` prints the same text.";
  return `${["# Rules", origin, ...paragraphs].join("\n\n")}\n`;
}
