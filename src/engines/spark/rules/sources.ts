// Rules about settings that never reach Spark, because of how or where they are written.
import type { Rule, RuleInfo } from "../../../model/finding.js";
import { isTestFile, textOf } from "../../../model/source.js";
import { clip, quote } from "../../../model/wording.js";
import { findOptionFault, isConfOption, type SparkLaunch, findStrayWord } from "../read/launch.js";
import type { Application } from "../settings/application.js";
import { isInvented, KEY, meantKey, specOf } from "../settings/keys.js";
import { isSameValue } from "../settings/settings.js";
import { isBefore, rewrite, shown } from "../settings/setting.js";
import { APPLICATION, LATE_SETTING, type LateSetting, LAUNCH, OVERRIDE, type Override } from "../topics.js";
import { onApplications } from "./certainty.js";

export const unknownKey: Rule<Application> = onApplications({
  id: "spark-unknown-key",
  on: APPLICATION,
  weak: true,
  severity: "warning",
  fixable: "unsafe",
  summary: "A resource key or variable that Spark does not read",
  explanation:
    "Keys are case-sensitive. Spark drops a key that does not start with `spark.`, and keeps a misspelt one without " +
    "ever reading it, so the default applies in silence. So it does with a key that is newer than the Spark in use. " +
    "A Dataproc cluster's property needs the prefix of its file, and a job's takes none. Checked against Spark 4.1.2.",
  *check({ misspelt, conf, platform, sparkVersion }) {
    // A platform's build has keys of its own, and some of later releases.
    for (const { key, keyAt: at } of platform ? [] : conf.all.values()) {
      const { since = "0" } = specOf(key) ?? {};
      const version = since >= "3" ? sparkVersion() : undefined;
      if (version && isBefore(version, since) && !since.startsWith(`${version.text}.`))
        yield {
          at,
          message: `Spark ${clip(version.text)} ignores ${key}`,
          help: `remove it, or use ${since} or later`,
        };
      else if (isInvented(key) && !meantKey(key))
        yield { at, message: `Spark ignores ${quote(key)}`, help: "remove it, unless the release that you run has it" };
    }
    for (const [meant, settings] of misspelt)
      for (const setting of settings) {
        const { key, keyAt } = setting;
        const taken = conf.get(meant) !== undefined || settings.length > 1;
        yield {
          at: keyAt,
          message: `Spark ignores ${quote(key)}`,
          help: `did you mean ${quote(meant)}?${taken ? " It is set more than once, so keep one" : ""}`,
          fix: taken ? undefined : rewrite({ ...setting, at: keyAt, text: key, form: "text" }, meant, "unsafe"),
        };
      }
  },
});

export const byteOrderMark: RuleInfo = {
  id: "spark-byte-order-mark",
  severity: "warning",
  fixable: "unsafe",
  summary: "A setting that is lost to a byte-order mark",
  explanation:
    "Spark does not remove a byte-order mark from a properties file. The mark joins the first key, which is then " +
    "dropped. Before a comment or a blank line it does no harm. Checked against Spark 4.1.2.",
};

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
      const fault = findOptionFault(option);
      if (fault?.kind === "misspelt") {
        yield { at: flag.at, message: `Spark has no option ${quote(name)}`, help: `did you mean ${fault.meant}?` };
      } else if (fault?.kind === "no-value") {
        yield { at: flag.at, message: `${name} has no value`, help: "give it one, or remove it" };
      } else if (fault) {
        const help = "join the key and the value with =, and no blanks around it";
        yield { at: fault.at, message: `${name} takes KEY=VALUE, but got ${quote(fault.text)}`, help };
      }
    }
    const stray = findStrayWord(launch);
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

export const overriddenLaunch: Rule<Override> = {
  id: "spark-overridden-launch",
  on: OVERRIDE,
  severity: "warning",
  crossFile: true,
  summary: "A program that overrides the size or master which its launch asks for",
  explanation:
    "What a program sets on its SparkConf or session builder wins over spark-submit's options, without a word. A " +
    "`local[*]` left in the code keeps the whole job on the driver's machine. Checked against Spark 3.5.5 and 4.1.2.",
  *check({ launched, setting }) {
    if (setting.text === undefined || isSameValue(launched, setting)) return;
    const asked = launched.text === undefined || launched.text.endsWith("//") ? clip(launched.name) : shown(launched);
    yield {
      at: setting.at,
      message: `the program sets ${shown(setting)}, so its launch's ${asked} does nothing`,
      help: "remove it from the program, and leave it to the launch",
      related: [{ at: launched.at, message: "the launch asks for this" }],
    };
  },
};

export const setTooLate: Rule<LateSetting> = {
  id: "spark-set-too-late",
  on: LATE_SETTING,
  severity: "warning",
  crossFile: true,
  summary: "A size that a program sets after Spark has acted on it",
  explanation:
    "spark-submit starts the driver before the program runs, so the program cannot set the driver's memory. Only a " +
    "PySpark program that is started with `python` can. Once a session runs, `spark.conf.set` changes no executor: " +
    "Spark refuses its own keys there, and stores the others in vain. Nor does a second builder, whose `getOrCreate` " +
    "returns the first session. Checked against Spark 3.5.5 and 4.1.2.",
  *check({ setting, cause }) {
    const { key, keyAt: at, text } = setting;
    if (isTestFile(at.file)) return;
    if (cause.kind === "session") {
      const help = "set it before the first session is made, or where the program is launched";
      yield { at, message: `${clip(key)} cannot be changed on a session that is running`, help };
      return;
    }
    const launch = cause.kind === "launch" ? cause : undefined;
    if (
      key !== KEY.driverHeap ||
      (launch?.launched &&
        (launch.launched.text === undefined || text === undefined || isSameValue(launch.launched, setting)))
    )
      return;
    yield {
      at,
      message: `${KEY.driverHeap} does nothing here, because the driver has started before the program runs`,
      help: `pass --driver-memory${text ? ` ${clip(text)}` : ""} to spark-submit, or set it in spark-defaults.conf`,
      related: launch ? [{ at: launch.launched?.at ?? launch.at, message: "this starts the driver" }] : [],
    };
  },
};
