import { type Hover, type Location, MarkupKind, type Position } from "vscode-languageserver/node";
import type { Assessment } from "../model/assessment.js";
import { lowest } from "../model/lists.js";
import type { Pool } from "../model/pool.js";
import type { Need, Request } from "../model/request.js";
import type { Span } from "../model/source.js";
import { type CardGroup, supplyOf } from "../model/supply.js";
import { listOf, plural, quote } from "../model/wording.js";
import type { Analysis } from "../run/analyse.js";
import { toLocation, toRange } from "./diagnostics.js";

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
