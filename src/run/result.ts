import { importCommand, NO_POOL } from "../model/cures.js";
import { type Assessment, isStranded } from "../model/assessment.js";
import type { Finding } from "../model/finding.js";
import { memoized } from "../model/lists.js";
import type { Pool } from "../model/pool.js";
import {
  cellKey,
  type LintResult,
  type Report,
  type ReportFinding,
  type ReportLocation,
  type ReportPool,
  type ReportRequest,
  rowsByRequest,
} from "../model/report.js";
import { lacksVerdict, type Request } from "../model/request.js";
import { compareSpans, lineOf, positionOf, type Span, viaOf } from "../model/source.js";
import { listOf, plural } from "../model/wording.js";
import type { Analysis } from "./analyse.js";

function finite(value: unknown): number | null {
  return typeof value === "number" && Number.isFinite(value) ? value : null;
}

function rangeOf({ file, start, end }: Span): Omit<ReportLocation, "path"> {
  const last = positionOf(file, end);
  return { ...positionOf(file, start), endLine: last.line, endColumn: last.column };
}

function reportFinding(finding: Finding, sources: Map<string, string>): ReportFinding {
  const locate = ({ file, start, end }: Span): ReportLocation => {
    sources.set(file.path, file.text);
    const place = { path: file.path, ...rangeOf({ file, start, end }) };
    const inCell = file.inCell?.(start, end);
    if (!inCell) return place;
    sources.set(cellKey(file.path, inCell.cell), inCell.at.file.text);
    return { ...place, cell: { number: inCell.cell, ...rangeOf(inCell.at) } };
  };
  const { rule, severity, message, help, fix, clusters, considered } = finding;
  return {
    rule,
    severity,
    message,
    help,
    ...locate(finding.at),
    label: finding.label ?? null,
    related: (finding.related ?? []).map((related) => ({ ...locate(related.at), message: related.message })),
    fix: fix ? { ...fix, edits: fix.edits.map(({ at, text }) => ({ ...locate(at), text })) } : null,
    ...(clusters && { clusters }),
    ...(considered && { considered }),
  };
}

function reportPool(pool: Pool, clusters: readonly string[] = []): ReportPool {
  const { name, at, engine, adapt } = pool;
  const resources: [string, number | null][] = [];
  pool.resources.forEach(({ amount }, resource) => resources.push([resource, finite(amount)]));
  return {
    name,
    path: at.file.path,
    line: lineOf(at),
    ...viaOf(at),
    engine,
    replicas: pool.count === "unknown" ? null : pool.replicas,
    nthreads: finite(pool.nthreads),
    resources: Object.fromEntries(resources),
    ...(adapt && { adapt: { minimum: adapt.minimum, maximum: finite(adapt.maximum) } }),
    ...(clusters.length > 0 && { clusters }),
  };
}

/** Where a request may run on several hosts, it is its engine's own manager that gets asked. */
function findImport({ engine, hosts = {}, link }: Request): string | undefined {
  const managers = Object.keys(hosts).filter((host) => host !== "workers");
  const source = managers.includes("standalone") ? "standalone" : (managers[0] ?? engine);
  return importCommand(source, undefined, link?.kind === "address" ? link.host : undefined);
}

function listImports({ clusters, missingHosts }: Analysis): Pick<Report, "importCommands"> {
  const all = clusters.flatMap(({ assessments }) => assessments);
  // A batch job that starts an engine's workers has been of use without its site.
  const hosts = all.some(({ served }) => served.length > 0) ? [] : missingHosts;
  const poolless = all.filter(({ verdict, reasons }) => verdict === "unchecked" && reasons[0]?.startsWith(NO_POOL));
  const commands = [...poolless.map(({ request }) => findImport(request)), ...hosts.map((host) => importCommand(host))];
  const importCommands = [...new Set(commands.flatMap((command) => command ?? []))];
  return importCommands.length > 0 ? { importCommands } : {};
}

function reportRequest(assessment: Assessment, cluster: string | undefined): ReportRequest {
  const { request, verdict, capacity, pools, reasons } = assessment;
  const { name, at, engine, replicas } = request;
  return {
    name,
    path: at.file.path,
    line: lineOf(at),
    ...viaOf(at),
    engine,
    replicas,
    verdict,
    capacity: finite(capacity),
    pools: pools.map((pool) => pool.name),
    reasons,
    ...(cluster !== undefined && { cluster }),
    ...(request.needsNoPool && { needsNoPool: true }),
    ...(verdict === "feasible" && isStranded(assessment) && { gangTooLarge: true }),
    ...request.details,
  };
}

/** A pool that is in several clusters is listed once, unless their layers make it differ. */
function reportPools({ clusters }: Analysis): ReportPool[] {
  const [only, ...others] = clusters.filter(({ pools }) => pools.length > 0);
  if (others.length === 0)
    return only?.pools.map((pool) => reportPool(pool, only.name === undefined ? [] : [only.name])) ?? [];
  const distinct = new Map<string, { pool: Pool; names: string[] }>();
  const keyOf = memoized((pool: Pool) => `${pool.at.start} ${JSON.stringify(reportPool(pool))}`);
  for (const { name, pools } of clusters) {
    for (const pool of pools) {
      const entry = distinct.get(keyOf(pool)) ?? { pool, names: [] };
      distinct.set(keyOf(pool), entry);
      if (name !== undefined && entry.names.at(-1) !== name) entry.names.push(name);
    }
  }
  return [...distinct.values()]
    .sort((a, b) => compareSpans(a.pool.at, b.pool.at))
    .map(({ pool, names }) => reportPool(pool, names));
}

function uncheckedNote(placed: readonly { name: string | undefined; assessment: Assessment }[]): string[] {
  const partial = placed.filter(({ assessment }) => assessment.unchecked?.length);
  const count = rowsByRequest(partial.map(({ name, assessment }) => reportRequest(assessment, name))).length;
  const kinds = [...new Set(partial.flatMap(({ assessment: { unchecked } }) => unchecked ?? []))].sort();
  if (kinds.length === 0) return [];
  const what = listOf(kinds.map((kind) => (kind === "cpu" ? "CPU" : kind)));
  return [
    `${what} ${kinds.length > 1 ? "were" : "was"} not checked for ${plural(count, "request")}, on pools that state none`,
  ];
}

/** Adds properties that JSON leaves out. */
function withExtras<Visible extends Report>(
  report: Visible,
  extras: Omit<LintResult, keyof Report>,
): Visible & LintResult {
  return Object.defineProperties(report, {
    cwd: { value: extras.cwd },
    sources: { value: extras.sources },
    notes: { value: extras.notes },
  }) as Visible & LintResult;
}

export function reportOf(analysis: Analysis): LintResult {
  const { files, skipped, clusters, comparison, cwd } = analysis;
  const sources = new Map<string, string>();
  const findings = analysis.findings.map((finding) => reportFinding(finding, sources));
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const placed = clusters.flatMap(({ name, assessments }) => assessments.map((assessment) => ({ name, assessment })));
  placed.sort((a, b) => compareSpans(a.assessment.request.at, b.assessment.request.at));
  const requests = placed.map(({ name, assessment }) => reportRequest(assessment, name));
  const unverified = rowsByRequest(requests).filter((rows) => rows.some(lacksVerdict)).length + analysis.unread;
  const report: Report = {
    version: 1,
    files,
    skipped,
    findings,
    pools: reportPools(analysis),
    requests,
    summary: { errors, warnings: findings.length - errors, unverified },
    ...listImports(analysis),
    ...(analysis.shownClusters && { clusters: analysis.shownClusters }),
    ...(comparison && { base: comparison.base, changes: comparison.changes }),
  };
  return withExtras(report, {
    cwd,
    sources,
    notes: [...uncheckedNote(placed), ...analysis.notes],
  });
}
