import type { Finding } from "../model/finding.js";
import { append } from "../model/lists.js";
import { listOf, quote } from "../model/wording.js";
import { environmentId } from "../model/environment.js";

/** `unplaceable`, and the warnings that stand in for it where it would rest on an inference. */
export const STRANDED_RULES = ["unplaceable", "distant-pool", "partly-placeable"];

/** A suppression is `RULE` or `RULE@CLUSTER`. */
export function ruleOf(written: string): string {
  return written.split("@", 1)[0] ?? written;
}

export function isSuppressedBy(written: string, { rule, clusters }: Finding): boolean {
  const named = ruleOf(written);
  if (named !== rule && !(named === "unplaceable" && STRANDED_RULES.includes(rule))) return false;
  const cluster = environmentId(written.slice(named.length + 1));
  return named === written || clusters?.some((name) => environmentId(name) === cluster) === true;
}

/** What each cluster's finding says, with the clauses that they all end in said once. */
function each(all: readonly Finding[], said: (one: Finding) => string | undefined): string | undefined {
  const speakers = new Map<string, string[]>();
  for (const one of all) append(speakers, said(one) ?? "", one.clusters?.[0] ?? "");
  const [first = "", ...others] = speakers.keys();
  if (others.length === 0) return first || undefined;
  const last = /; [^;]*$/.exec(first)?.[0] ?? "";
  const shared = others.every((text) => text.endsWith(last)) ? last : "";
  const own = [...speakers].filter(([text]) => text !== "");
  return (
    own.map(([text, names]) => `in ${listOf(names)}, ${text.slice(0, text.length - shared.length)}`).join("; ") + shared
  );
}

function merge(first: Finding, all: readonly Finding[]): Finding {
  const clusters = [...new Set(all.flatMap((one) => one.clusters ?? []))];
  const related = all.flatMap((one) => one.related ?? []);
  return {
    ...first,
    clusters,
    message: `${first.message} (in ${clusters.length > 1 ? "clusters" : "cluster"} ${listOf(clusters.map(quote))})`,
    label: each(all, ({ label }) => label),
    help: each(all, ({ help }) => help) ?? first.help,
    considered: each(all, ({ considered }) => considered),
    related: [...new Map(related.map((one) => [`${one.at.start}:${one.at.file.path}:${one.message}`, one])).values()],
  };
}

/** A fault that several clusters share is one finding, which names them. */
export function acrossClusters(findings: readonly Finding[]): Finding[] {
  const alike = new Map<string, Finding[]>();
  const kept = findings.filter((finding) => {
    const { rule, severity, at, message, clusters } = finding;
    if (clusters) append(alike, `${rule} ${severity} ${at.start} ${at.end} ${at.file.path}\0${message}`, finding);
    return !clusters;
  });
  for (const all of alike.values()) if (all[0]) kept.push(merge(all[0], all));
  return kept;
}
