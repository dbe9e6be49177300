// What MPAS-Analysis's rules say of themselves. Its readers report under these ids.
import type { AnyRule } from "../../../model/finding.js";

/** Where the facts in a rule's explanation come from. */
const VERIFIED_VERSION = "Checked against MPAS-Analysis 1.14.0 and its config library, tranche 0.4.0.";

export const RULES: readonly AnyRule[] = [
  {
    id: "mpas-type",
    severity: "error",
    fixable: "unsafe",
    summary: "A task or thread count that is not a whole number, or a `useNcclimo` that is not a boolean",
    explanation:
      'MPAS-Analysis reads these options with Python\'s `int()`, and stops on anything else: `8.0`, `"8"`, `2*4` or ' +
      "an empty value. There are no inline comments, so `8 # cores` fails too, and a line indented deeper than an " +
      `option becomes part of its value. ${VERIFIED_VERSION}`,
  },
  {
    id: "mpas-range",
    severity: "error",
    fixable: "unsafe",
    summary: "A task or thread count below 1, or an ncclimo setting that it does not expect",
    explanation:
      "MPAS-Analysis checks no range. Tasks that take 0 slots or fewer start without limit until the run loop dies on " +
      "an assertion, and a pool of 0 threads cannot be made. Three cases are warnings, since the run goes on: a " +
      "`parallelTaskCount` below 1 runs tasks one by one, an `ncclimoThreads` that does not divide the 12 months " +
      "leaves threads idle, and an unknown `ncclimoParallelMode` is counted as serial. A `subprocessCount` above " +
      `\`parallelTaskCount\` is fine. ${VERIFIED_VERSION}`,
  },
  {
    id: "mpas-no-section",
    severity: "error",
    summary: "An option before the first section header",
    explanation:
      "The MPAS-Analysis guide shows `daskThreads` and `subprocessCount` with no section, but a file that starts that " +
      `way cannot be loaded. Each task reads them from a section of its own. ${VERIFIED_VERSION}`,
  },
  {
    id: "mpas-interpolation",
    severity: "error",
    summary: "A stray `$`, or a `${…}` in a task or thread count that cannot be filled in",
    explanation:
      "A value may refer to `${option}`, `${section:option}` or `${env:NAME}`. Any other `$` stops MPAS-Analysis, " +
      "even in an option that it never reads, and so does a circle of references. A reference to an option that " +
      `neither the file nor the defaults set is a warning, since another file of the run may set it. ${VERIFIED_VERSION}`,
  },
  {
    id: "mpas-ignored-option",
    severity: "warning",
    fixable: "unsafe",
    summary: "A task or thread option that is misspelt, or stands where it does nothing",
    explanation:
      "MPAS-Analysis ignores what it does not look for, such as `parallel_task_count` or `[Execute]`: letter case " +
      "matters in sections, and not in options. `parallelTaskCount` and `ncclimoThreads` belong in `[execute]`. " +
      "`daskThreads` and `subprocessCount` are read from `[regionalTSDiagrams]`, and from `[climatology]` if " +
      `\`useNcclimo\` is False. A transport group's section has only \`subprocessCount\`. ${VERIFIED_VERSION}`,
  },
  {
    id: "mpas-threads",
    severity: "warning",
    summary: "Tasks that run at once, times their `daskThreads`, exceed the cores of a worker or a batch job",
    explanation:
      "Each running task starts `daskThreads` threads. MPAS-Analysis caps one task's threads at the host's logical " +
      "CPUs, ignoring batch and container limits, and nothing caps the sum. Too many slow the run down, and can " +
      "exhaust the node's threads. The cores are those of the batch job that runs the config, or else of the largest " +
      `pool. In a batch job, a task without Dask counts as one thread. ${VERIFIED_VERSION}`,
    crossFile: true,
  },
];
