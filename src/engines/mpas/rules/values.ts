// Rules on the value of a task or thread option.
import type { Rule, RuleInfo } from "../../../model/finding.js";
import { spanOf } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { valueAt } from "../../../syntax/ini.js";
import { strayDollar, VERIFIED_VERSION } from "../config.js";
import { type MpasOption, OPTION } from "../topics.js";

export const mpasInterpolation: Rule<MpasOption> = {
  id: "mpas-interpolation",
  severity: "error",
  summary: "A stray `$`, or a `${…}` in a task or thread count that cannot be filled in",
  explanation:
    "A value may refer to `${option}`, `${section:option}` or `${env:NAME}`. Any other `$` stops MPAS-Analysis, " +
    "even in an option that it never reads, and so does a circle of references. A reference to an option that " +
    `neither the file nor the defaults set is a warning, since another file of the run may set it. ${VERIFIED_VERSION}`,
  on: OPTION,
  *check({ option, setting }) {
    let offset = strayDollar(option.value);
    if (offset !== undefined) {
      for (const { file, start, text } of option.lines) {
        if (offset >= text.length) {
          offset -= text.length + 1;
          continue;
        }
        const name = /^\$([A-Za-z_]\w{0,60})/.exec(text.slice(offset))?.[1];
        const reference = name ? `\${env:${name}} for an environment variable` : "${section:option} for a reference";
        const at = spanOf(file, start + offset, start + offset + 1 + (name?.length ?? 0));
        yield { at, message: `MPAS-Analysis refuses this "$"`, help: `write ${reference}, or $$ for a dollar sign` };
        return;
      }
    }
    const value = setting?.value;
    if (!value || !("reference" in value)) return;
    const at = valueAt(option);
    const reference = quote(value.reference);
    if (value.kind === "missing") {
      const message = `${reference} refers to an option that this file does not set`;
      yield { at, severity: "warning", message, help: "correct the name, unless another file of the run sets it" };
    } else if (value.kind === "malformed") {
      yield { at, message: `${reference} has more than one ":"`, help: "write ${option} or ${section:option}" };
    } else {
      const message = `${reference} leads round in a circle, or through more than 10 references`;
      yield { at, message, help: "write a number in one of the options" };
    }
  },
};

export const mpasType: RuleInfo = {
  id: "mpas-type",
  severity: "error",
  fixable: "unsafe",
  summary: "A task or thread count that is not a whole number, or a `useNcclimo` that is not a boolean",
  explanation:
    'MPAS-Analysis reads these options with Python\'s `int()`, and stops on anything else: `8.0`, `"8"`, `2*4` or ' +
    "an empty value. There are no inline comments, so `8 # cores` fails too, and a line indented deeper than an " +
    `option becomes part of its value. ${VERIFIED_VERSION}`,
};

export const mpasRange: RuleInfo = {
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
};
