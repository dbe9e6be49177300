// What the editor can ask about a place: its fixes and suppressions, its verdict, and the pools that offer it.
import { findNodeAtLocation, getLocation, modify, parseTree } from "jsonc-parser";
import {
  type CodeAction,
  CodeActionKind,
  type Hover,
  type Location,
  MarkupKind,
  type Position,
  type Range,
  type TextEdit,
} from "vscode-languageserver/node";
import type { Assessment } from "../model/assessment.js";
import type { Edit, Finding } from "../model/finding.js";
import { lowest } from "../model/lists.js";
import type { Pool } from "../model/pool.js";
import type { Need, Request } from "../model/request.js";
import { lineEnd, lineOf, lineSpan, type Span, spanOf, textOf } from "../model/source.js";
import { type CardGroup, supplyOf } from "../model/supply.js";
import { listOf, plural, quote } from "../model/wording.js";
import type { Analysis } from "../run/analyse.js";
import { withProvenFixes } from "../run/fixes/gate.js";
import { extensionOf } from "../syntax/file-types.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import { entriesOf, itemsOf, type Node } from "../value/node.js";
import { toDiagnostic, toLocation, toRange, toUri } from "./project.js";

function toAction(title: string, edits: readonly Edit[], finding: Finding, isPreferred = false): CodeAction {
  const changes: Record<string, TextEdit[]> = {};
  for (const { at, text } of edits)
    (changes[toUri(at.file.absolutePath)] ??= []).push({ range: toRange(at), newText: text });
  return { title, kind: CodeActionKind.QuickFix, diagnostics: [toDiagnostic(finding)], edit: { changes }, isPreferred };
}

/** A request in JSON lists the rule under "ignore". */
function ignoreEdits({ at, rule }: Finding): Edit[] {
  const { file } = at;
  const { path } = getLocation(file.text, at.start);
  const request = path.slice(0, path[0] === "requests" ? 2 : typeof path[0] === "number" ? 1 : 0);
  const tree = parseTree(file.text);
  const [node, list] = [request, [...request, "ignore"]].map((steps) => tree && findNodeAtLocation(tree, steps));
  if (node?.type !== "object" || (list && list.type !== "array") || request.at(-1) === "requests") return [];
  const edits = list
    ? modify(file.text, [...request, "ignore", -1], rule, {})
    : modify(file.text, [...request, "ignore"], [rule], {});
  return edits.map(({ offset, length, content }) => ({ at: spanOf(file, offset, offset + length), text: content }));
}

function isInsideText(node: Node, offset: number): boolean {
  if (node.start >= offset || node.end <= offset) return false;
  const inner = [...itemsOf(node), ...entriesOf(node).map(({ value }) => value)];
  return node.kind === "scalar" || inner.some((each) => isInsideText(each, offset));
}

/** Whether a comment at the start of a line would become part of a string. */
function splitsText({ file, start }: Span): boolean {
  if (/\.ya?ml$/i.test(file.path)) return parseYaml(file).documents.some((root) => isInsideText(root, start));
  return (file.text.slice(0, start).match(/"""|'''/g)?.length ?? 0) % 2 === 1;
}

function commentEdit(line: Span, reach: "next-line" | "file", rule: string): Edit {
  const { file, start } = line;
  const [extension, directive] = [extensionOf(file.path), `resource-lint-disable-${reach} ${rule}`];
  const mark = /^(scala|sc|java|c|cc|cpp|cxx|h|hpp)$/.test(extension) ? "//" : "#";
  const comment = extension === "xml" ? `<!-- ${directive} -->` : `${mark} ${directive}`;
  return { at: spanOf(file, start), text: (/^[ \t]*/.exec(textOf(line))?.[0] ?? "") + comment + lineEnd(file) };
}

function suppressions(finding: Finding, kind: string | undefined): CodeAction[] {
  const { at, rule } = finding;
  const { file } = at;
  if (rule === "syntax" || rule === "unused-suppression") return [];
  if (/\.(json|ipynb)$/i.test(file.path)) {
    const edits = kind === "request" ? ignoreEdits(finding) : [];
    return edits.length > 0 ? [toAction(`Suppress ${rule} for this request`, edits, finding)] : [];
  }
  let first = lineOf(at);
  while (first > 1 && /\\\r?\n$/.test(textOf(lineSpan(file, first - 1)))) first--;
  const line = lineSpan(file, first);
  // A shebang, an XML declaration and a Dockerfile's directive must stay first.
  const top = lineSpan(file, /^(#!|<\?xml|# *(syntax|escape) *=).*[\r\n]/.test(file.text) ? 2 : 1);
  const forLine = toAction(`Suppress ${rule} for this line`, [commentEdit(line, "next-line", rule)], finding);
  const forFile = toAction(`Suppress ${rule} for this file`, [commentEdit(top, "file", rule)], finding);
  return splitsText(line) || line.start < top.start ? [forFile] : [forLine, forFile];
}

/** The fixes and suppressions for the findings on some lines of a file. */
export async function codeActions(analysis: Analysis, path: string, range: Range): Promise<CodeAction[]> {
  const { findings, files } = analysis;
  const here = findings.filter(({ at }) => {
    const own = at.file.absolutePath === path ? toRange(at) : undefined;
    return own && own.start.line <= range.end.line && range.start.line <= own.end.line;
  });
  const fixes = (await withProvenFixes(analysis, here)).flatMap((finding) => {
    const { fix } = finding;
    if (!fix) return [];
    const title = fix.description.replace(/^./, (letter) => letter.toUpperCase()) + (fix.safe ? "" : " (unsafe)");
    return toAction(title, fix.edits, finding, fix.safe);
  });
  const kind = files.find((file) => file.path === here[0]?.at.file.path)?.kind;
  return [...fixes, ...here.flatMap((finding) => suppressions(finding, kind))];
}

/** A request's verdict in one cluster. */
interface Placed {
  readonly cluster: string | undefined;
  readonly assessment: Assessment;
}

/** The requests that a file makes, or gives a value to. */
export function requestsIn({ clusters }: Analysis, path: string): Placed[] {
  return clusters.flatMap(({ name, assessments }) =>
    assessments
      .filter(({ request }) => placesOf(request).some(({ file }) => file.absolutePath === path))
      .map((assessment) => ({ cluster: name, assessment })),
  );
}

function needsOf({ tasks }: Request): Need[] {
  return tasks.flatMap(({ needs, needsByHost = {} }) => [needs, ...Object.values(needsByHost)].flat());
}

function placesOf(request: Request): Span[] {
  return [request.at, ...request.tasks.map(({ at }) => at), ...needsOf(request).map(({ at }) => at)];
}

/** How far a position is from the nearest of some places, in lines and then in columns. */
function distance(places: readonly Span[], path: string, { line, character }: Position): number {
  const ranges = places.filter(({ file }) => file.absolutePath === path).map(toRange);
  return lowest(ranges, ({ start, end }) => {
    const [before, after] = [
      line === start.line ? start.character - character : 0,
      line === end.line ? character - end.character : 0,
    ];
    return Math.max(0, start.line - line, line - end.line) + Math.min(Math.max(0, before, after), 999) / 1000;
  });
}

/** The request nearest to a position and no more than some lines from it, once for each of its clusters. */
export function requestAt(requests: readonly Placed[], path: string, position: Position, lines: number): Placed[] {
  const distances = requests.map(({ assessment }) => distance(placesOf(assessment.request), path, position));
  const least = lowest(distances, Number);
  return least < lines + 1 ? requests.filter((_, index) => distances[index] === least) : [];
}

function describePlaced({ cluster, assessment }: Placed): string {
  const { request, verdict, capacity, pools, reasons } = assessment;
  const copies = Number.isFinite(capacity)
    ? `${plural(capacity ?? 0, "copy", "copies")} at once`
    : "unbounded or unknown";
  return [
    `${quote(request.name)} (${request.engine}${cluster === undefined ? "" : `, cluster ${quote(cluster)}`}): ${verdict}`,
    ...(verdict === "feasible" ? [`capacity: ${copies}`] : []),
    ...(pools.length > 0 ? [`pools: ${listOf(pools.map(({ name }) => name))}`] : []),
    ...reasons.slice(0, 5),
  ].join("\n");
}

export function hover(analysis: Analysis, path: string, position: Position): Hover | null {
  const requests = requestsIn(analysis, path);
  // Every line of a request file belongs to some request.
  const file = requests[0]?.assessment.request.at.file;
  const isRequestFile =
    file?.absolutePath === path && analysis.files.some((one) => one.path === file.path && one.kind === "request");
  const value = requestAt(requests, path, position, isRequestFile ? Infinity : 0)
    .map(describePlaced)
    .join("\n\n");
  // Plain text, since the names are the user's.
  return value === "" ? null : { contents: { kind: MarkupKind.PlainText, value } };
}

/** Where a pool states what a need asks for. */
function offerFor(need: Need, pool: Pool): Span[] {
  if (need.kind === "unknown") return [];
  const supply = supplyOf(pool);
  if (need.kind === "cards") {
    const suits = ({ vendor, model }: CardGroup): boolean =>
      vendor === need.vendor && (model === null || need.chip.matches(model) !== false);
    return supply.cards.filter(suits).map(({ at }) => at);
  }
  const offer = need.kind === "named" ? pool.resources.get(need.name) : supply[need.kind];
  return offer ? [offer.at] : [];
}

const MOST_LOCATIONS = 100;

/** From a requested resource to the pools' lines that offer it, and from the rest of a request to its pools. */
export function definition(analysis: Analysis, path: string, position: Position): Location[] {
  const places = requestAt(requestsIn(analysis, path), path, position, 0).flatMap(({ assessment }) => {
    const { request, pools, served } = assessment;
    const needs = needsOf(request).filter(({ at }) => at !== request.at && distance([at], path, position) === 0);
    if (needs.length === 0) return pools.map(({ at }) => at);
    return [...new Set([...pools, ...served])].flatMap((pool) => needs.flatMap((need) => offerFor(need, pool)));
  });
  return [...new Set(places)].slice(0, MOST_LOCATIONS).map(toLocation);
}
