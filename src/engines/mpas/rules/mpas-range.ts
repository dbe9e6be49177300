import type { Problem, Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { valueAt } from "../../../syntax/ini.js";
import { pythonInt } from "../../../syntax/python/numbers.js";
import { type CountName, VERIFIED_VERSION } from "../options.js";
import { type MpasOption, OPTION } from "../topics.js";
import { mpasInterpolation } from "./mpas-interpolation.js";

const MODES = ["serial", "bck", "mpi"];
const MONTHS = 12;

const BELOW_ONE: Readonly<Record<CountName, Pick<Problem, "label" | "severity">>> = {
  parallelTaskCount: { label: "tasks would run one by one", severity: "warning" },
  subprocessCount: { label: "a parallel run would start tasks without limit, then crash" },
  ncclimoThreads: { label: "a parallel run would start tasks without limit, then crash" },
  daskThreads: { label: "the task's thread pool cannot start" },
};

export const mpasRange: Rule<MpasOption> = {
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
  on: OPTION,
  unless: [mpasInterpolation],
  *check({ option, setting }) {
    if (!setting) return;
    const { name, value } = setting;
    if (value.kind !== "text" || name === "useNcclimo") return;
    const at = valueAt(option);
    if (name === "ncclimoParallelMode") {
      if (MODES.includes(value.text) || option.lines.length > 1) return;
      const help = `write ${nearest(value.text, MODES) ?? "serial, bck or mpi"}, with nothing else on the line`;
      yield { at, severity: "warning", message: `${quote(value.text)} is not an ncclimoParallelMode`, help };
      return;
    }
    const count = pythonInt(value.text);
    if (count === undefined) return;
    if (count < 1) {
      yield {
        at,
        message: `${name} must be at least 1, but it is ${count}`,
        help: "write 1 or more",
        ...BELOW_ONE[name],
      };
    } else if (name === "ncclimoThreads" && MONTHS % count !== 0) {
      const message = `${count} ncclimo threads do not divide the ${MONTHS} months evenly`;
      yield { at, severity: "warning", message, help: "use 1, 2, 3, 4, 6 or 12" };
    }
  },
};
