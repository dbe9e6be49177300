import type { WorkerLayout } from "../carriers/reader.js";
import { UsageError } from "../model/errors.js";
import type { Level } from "../model/finding.js";
import type { Report } from "../model/report.js";
import { plural } from "../model/wording.js";
import type { LintOptions } from "../run/options.js";
import { isTerminal, progress, readStdin, STDERR, STDOUT, write } from "./io.js";

/** The flags that `check` and `simulate` share. */
export interface RunFlags {
  readonly output?: string;
  readonly config?: string;
  readonly daskLayout?: WorkerLayout;
  readonly rule?: Readonly<Record<string, Level>>;
  readonly maxWarnings?: number;
  readonly strict?: boolean;
  readonly base?: string;
  readonly tracked?: boolean;
  readonly cluster?: string;
  readonly showClusters?: boolean;
  readonly allowEmpty?: boolean;
  readonly stdinFilename?: string;
  readonly quiet?: boolean;
  readonly verbose?: boolean;
  readonly color?: boolean;
}

export async function lintOptionsOf(paths: readonly string[], flags: RunFlags): Promise<LintOptions> {
  const piped = paths.includes("-") || (paths.length === 0 && flags.stdinFilename !== undefined);
  if (!piped && flags.stdinFilename !== undefined) throw new UsageError("--stdin-filename needs - among the paths");
  if (paths.includes("")) throw new UsageError("a path is empty");
  return {
    paths: paths.filter((path) => path !== "-"),
    stdin: piped ? { content: await readStdin(), filename: flags.stdinFilename } : undefined,
    config: flags.config,
    daskLayout: flags.daskLayout,
    rules: flags.rule,
    strict: flags.strict,
    base: flags.base,
    tracked: flags.tracked,
    cluster: flags.cluster,
    showClusters: flags.showClusters,
    allowEmpty: flags.allowEmpty,
    onProgress: flags.quiet ? undefined : progress(),
  };
}

/** A flag wins, then NO_COLOR, then FORCE_COLOR; otherwise colour is for terminals only. */
export function wantsColor({ color, output }: Pick<RunFlags, "color" | "output">): boolean {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  if (color !== undefined) return color;
  if (NO_COLOR || output !== undefined) return false;
  if (FORCE_COLOR) return FORCE_COLOR !== "0" && FORCE_COLOR !== "false";
  return TERM !== "dumb" && isTerminal(STDOUT);
}

/** Whether the findings fail the run. It says so if only the limit on warnings does. */
export function failsRun({ summary: { errors, warnings } }: Report, { maxWarnings = Infinity }: RunFlags): boolean {
  if (errors === 0 && warnings > maxWarnings) {
    write(STDERR, `resource-lint: ${plural(warnings, "warning")}, and --max-warnings allows ${maxWarnings}\n`);
  }
  return errors > 0 || warnings > maxWarnings;
}
