import type { Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import { faultOf, isConfOption, type SparkLaunch, strayOf } from "../read/launch.js";
import { LAUNCH } from "../topics.js";

export const submitOption: Rule<SparkLaunch> = {
  id: "spark-submit-option",
  on: LAUNCH,
  severity: "error",
  fixable: "unsafe",
  summary: "A resource option that spark-submit refuses, or never sees",
  explanation:
    "spark-submit stops at an option that it does not know, at one without its value, and at a `--conf` that is not " +
    "KEY=VALUE. It takes a setting without `--conf`, or an option with a typographic dash, for the application. " +
    "Everything after the application's file belongs to the application, so a resource option there does " +
    "nothing; that is a warning. Checked against Spark 4.1.2.",
  *check(launch) {
    const { options, application, rest } = launch;
    for (const option of options) {
      const { name, flag } = option;
      const fault = faultOf(option);
      if (fault?.kind === "misspelt") {
        yield { at: flag.at, message: `Spark has no option ${quote(name)}`, help: `did you mean ${fault.meant}?` };
      } else if (fault?.kind === "no-value") {
        yield { at: flag.at, message: `${name} has no value`, help: "give it one, or remove it" };
      } else if (fault) {
        const help = "join the key and the value with =, and no blanks around it";
        yield { at: fault.at, message: `${name} takes KEY=VALUE, but got ${quote(fault.text)}`, help };
      }
    }
    const stray = strayOf(launch);
    if (application && stray) {
      const help = stray === "dash" ? "start it with two plain hyphens" : "put --conf before each setting";
      const cause = stray === "dash" ? "starts with a typographic dash" : "has no --conf of its own";
      yield {
        at: application.at,
        message: `${quote(application.text)} ${cause}, so Spark takes it for the application`,
        help,
      };
    }
    if (!application || !/\.(jar|py|r)$/i.test(application.text)) return;
    const hasMaster = options.some(({ name }) => name === "--master");
    const late = rest.find(({ text }, index) =>
      isConfOption(text)
        ? rest[index + 1]?.text.startsWith("spark.")
        : /^--(executor-|driver-(memory|cores)|num-executors|total-executor)/.test(text) ||
          (!hasMaster && text === "--master" && /^(yarn|spark:|k8s:)/.test(rest[index + 1]?.text ?? "")),
    );
    if (!late) return;
    yield {
      at: late.at,
      severity: "warning",
      message: `${quote(late.text)} comes after the application, so it goes to the application and not to Spark`,
      help: `move it before ${quote(application.value ?? textOf(application.at))}`,
    };
  },
};
