// Rules about one value: whether Spark can parse it, and whether it is in range.
import type { Fix, Problem, Rule } from "../../../model/finding.js";
import { lineEnd, spanOf, textOf } from "../../../model/source.js";
import { clip, quote } from "../../../model/wording.js";
import { describeCharacter, TYPOGRAPHIC_QUOTE } from "../../../syntax/faults.js";
import { isRead, isReadFromNewest, isUnmeasured, NEWEST, type SparkValue, unlessSet } from "../settings/application.js";
import { bytesIn, MIB, parseDouble, parseValue } from "../settings/grammar.js";
import { KEY, type KeySpec } from "../settings/keys.js";
import { commentStart, findBrokenBound } from "../settings/settings.js";
import { rewrite, shown, type SparkSetting } from "../settings/setting.js";
import { VALUE } from "../topics.js";
import { onValues } from "./certainty.js";

const WANTED: Readonly<Record<KeySpec["type"], string>> = {
  size: "a size such as 512m or 4g",
  time: "a time such as 500ms, 60s or 5min",
  integer: "a whole number",
  double: "a number such as 0.25",
  boolean: "true or false",
  cpus: "a number of CPUs such as 2 or 500m",
  text: "text",
};

const TIME_UNITS = new Map(Object.entries({ ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 }));

function respellSize(text: string): string | undefined {
  const [, digits, unit] = /^(\d+(?:\.\d+)?) *([kmgt])i?b?$/i.exec(text) ?? [];
  if (!digits || !unit) return undefined;
  return /^\d+$/.test(digits) ? digits + unit.toLowerCase() : `${Math.round((Number(digits) * bytesIn(unit)) / MIB)}m`;
}

function respellTime(text: string): string | undefined {
  const match =
    /^(\d+(?:\.\d+)?) *(?:(ms)ecs?|(ms)|(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?)$/i.exec(
      text,
    );
  const unit = match?.slice(2).find(Boolean)?.toLowerCase() ?? "";
  const scale = TIME_UNITS.get(unit);
  if (!match?.[1] || !scale) return undefined;
  if (/^\d+$/.test(match[1])) return match[1] + (unit === "m" ? "min" : unit);
  const milliseconds = Math.round(Number(match[1]) * scale);
  return milliseconds % 1000 === 0 ? `${milliseconds / 1000}s` : `${milliseconds}ms`;
}

function respell({ type }: KeySpec, text: string): string | undefined {
  if (type === "size") return respellSize(text);
  if (type === "time") return respellTime(text);
  if (type === "boolean") return /^(yes|on|1)$/i.test(text) ? "true" : /^(no|off|0)$/i.test(text) ? "false" : undefined;
  if (type === "integer") return /^(\d+)\.0*$/.exec(text)?.[1];
  const [, above, below] = /^(\d+)\/(\d+)$/.exec(text) ?? [];
  // Rounded down, so that as many tasks fit as the fraction promised.
  return above
    ? String(Math.floor((Number(above) * 1e4) / Number(below)) / 1e4)
    : text.replace(/^(\d),(\d+)$/, "$1.$2");
}

/** The same value as Spark spells it, where the meaning is plain. */
export function repair(spec: KeySpec, text: string): string | undefined {
  if (text.length > 100) return undefined;
  const bare = text.replace(/^[=\s]*["'“”‘’]?|["'“”‘’]?[;,\s]?$/g, "").replaceAll("\u00a0", " ");
  return [bare, respell(spec, bare)].find((guess) => guess && parseValue(spec, guess) !== undefined);
}

function cause({ type }: KeySpec, text: string): string {
  const odd = (TYPOGRAPHIC_QUOTE.exec(text) ?? /\p{C}|\u00a0/u.exec(text))?.[0];
  if (odd) return `it holds ${describeCharacter(odd)}`;
  if (/^["']/.test(text)) return "the quotes are part of the value";
  if (/^\d+,\d/.test(text)) return "it has a decimal comma";
  if (text.includes("${")) return "references are not expanded in this key";
  if (/^\d{10,}[a-z]?$/i.test(text)) return "it is too large";
  return /^\d*\.\d/.test(text) && type !== "double" ? "Spark takes no decimal point here" : `it is not ${WANTED[type]}`;
}

function malformed(value: SparkValue, spec: KeySpec, text: string): Problem {
  const { setting } = value;
  const repaired = repair(spec, text);
  const isFactor = setting.key.endsWith("memoryOverhead") && !setting.inProfile && (parseDouble(text) ?? 1) < 1;
  const message =
    text === ""
      ? `${clip(setting.name)} has no value`
      : `Spark cannot read ${/^["']/.test(text) ? clip(text) : quote(text)} as ${clip(setting.name)}: ${cause(spec, text)}`;
  return {
    at: setting.at.end > setting.at.start ? setting.at : setting.keyAt,
    message:
      isReadFromNewest(value) && !isRead(value) ? `${message}; Spark ${NEWEST} refuses to start with it` : message,
    help: `write ${repaired ?? WANTED[spec.type]}${isFactor ? `; a share of the heap goes in ${setting.key}Factor` : ""}`,
    severity: isRead(value) ? undefined : "warning",
    fix: repaired && text === setting.text ? rewrite(setting, repaired, isRead(value) ? "safe" : "unsafe") : undefined,
  };
}

export const invalidValue: Rule<SparkValue> = onValues({
  id: "spark-invalid-value",
  on: VALUE,
  severity: "error",
  fixable: "safe",
  summary: "A size, time, number or boolean that Spark cannot parse",
  explanation:
    "A size is digits and one of b, k, m, g, t or p, with an optional b; a time is digits and one of us, ms, s, m, " +
    "min, h or d. Neither takes a decimal point or a blank, and quotes in a properties file are part of the value. " +
    "In client mode the driver's memory goes to the JVM's -Xmx as written, which refuses `2gb`. Spark parses most " +
    "keys only when it uses them, so a fault in a key that may go unread is a warning. Checked against Spark 4.1.2.",
  versions:
    "Spark 3.5 starts with a faulty `spark.decommission.enabled` unless allocation is dynamic, and with faulty shuffle " +
    "tracking beside the shuffle service. Those are errors from Spark 4.1, and warnings if no version is known.",
  *check(value) {
    const { setting, spec, text, fault, application } = value;
    if (!spec || text === undefined) return;
    if (fault === "malformed") yield malformed(value, spec, text);
    if (fault) return;
    if (setting.key === KEY.deployMode && !/^(client|cluster)$/.test(text)) {
      yield { at: setting.at, message: `${quote(text)} is not a deploy mode`, help: "write client or cluster" };
    } else if (setting.key === KEY.driverHeap && application.clusterMode === false && /[bp]$/i.test(text)) {
      const repaired = /\db$|p/i.test(text) ? `${value.value}m` : text.slice(0, -1);
      yield {
        at: setting.at,
        message: `the JVM refuses -Xmx${clip(text)}, which is what ${setting.name} becomes in client mode`,
        help: `write ${repaired}`,
        severity: isUnmeasured(value) ? "warning" : undefined,
        fix: rewrite(setting, repaired, "safe"),
      };
    }
  },
});

export const valueRange: Rule<SparkValue> = onValues({
  id: "spark-value-range",
  on: VALUE,
  severity: "error",
  summary: "A count, fraction or timeout outside the range that Spark allows",
  explanation:
    "Cores and CPUs per task must be above 0, and so must `spark.executor.instances` unless allocation is dynamic. " +
    "`spark.memory.fraction` and the allocation ratio lie in (0, 1], and `storageFraction` in [0, 1). Backlog " +
    "timeouts are cut down to whole seconds and must reach 1s; idle timeouts may not be negative. A fault in a key " +
    "that may go unread is a warning; so is one that only spark-submit looks for, where a program sets the key, and " +
    "a number of cores for which a serverless platform documents no worker. " +
    "Checked against Spark 3.5.5 and 4.1.2.",
  *check(found) {
    const { setting, spec, text = "", value = 1, fault, application } = found;
    const { at, name } = setting;
    if (fault === "range" && spec) {
      const wanted = findBrokenBound(spec, value);
      const message = `${clip(name)} is ${clip(text)}, but must be ${wanted}`;
      const help = `make it ${wanted}${spec.default === undefined ? "" : ", or leave it unset"}`;
      yield { at, message, help, severity: isRead(found) ? undefined : "warning" };
    } else if (setting.key === KEY.instances && value <= 0 && application.conf.flag(KEY.dynamic) === false) {
      const message = `${name} is ${clip(text)}, but must be above 0 while dynamic allocation is off`;
      const help = `ask for 1 or more, or turn on ${KEY.dynamic}`;
      yield* unlessSet(application, KEY.dynamic, {
        at,
        message,
        help,
        severity: isRead(found) ? undefined : "warning",
      });
    }
  },
});

function moveAbove({ at, keyAt, text = "" }: SparkSetting, start: number, safe: boolean): Fix {
  const comment = text.slice(start).replace(/^\/\//, "#");
  const edits = [
    { at: spanOf(at.file, keyAt.start), text: comment + lineEnd(at.file) },
    { at: spanOf(at.file, at.start + text.slice(0, start).trimEnd().length, at.end), text: "" },
  ];
  return { description: "move the comment to the line above", safe, edits };
}

export const trailingComment: Rule<SparkValue> = onValues({
  id: "spark-trailing-comment",
  on: VALUE,
  severity: "error",
  fixable: "safe",
  summary: "A `# comment` after a value in a properties file",
  explanation:
    "A properties file has whole-line comments only, so a `# note` after a value is part of that value. Spark then " +
    "fails to parse a number, size or master. In any other key the note silently stays in the text, which is a " +
    "warning. Checked against Spark 4.1.2.",
  *check(value) {
    const { setting, fault } = value;
    if (fault !== "comment") return;
    const start = commentStart(setting);
    const exact = textOf(setting.at) === setting.text;
    const fatal = isRead(value);
    yield {
      at: exact ? { ...setting.at, start: setting.at.start + start } : setting.at,
      message: `this comment is part of the value of ${clip(setting.name)}${fatal ? ", so Spark cannot read it" : ""}`,
      help: "move the comment to a line of its own",
      severity: fatal ? undefined : "warning",
      fix: exact ? moveAbove(setting, start, fatal) : undefined,
    };
  },
});

export const fractionalCpus: Rule<SparkValue> = onValues({
  id: "spark-fractional-cpus",
  on: VALUE,
  severity: "error",
  fixable: "unsafe",
  summary: "A task that asks for a fraction of a CPU",
  explanation:
    "CPUs per task are a whole number. A profile truncates 0.5 to 0, which Spark refuses or never schedules; it " +
    "refuses 1.5, and any fraction in `spark.task.cpus`. With this rule off, task slots follow the fraction, for a " +
    "Spark that allows it. Checked against Spark 4.1.2.",
  *check({ setting, fault, value = 0 }) {
    if (fault !== "fraction") return;
    const outcome = setting.inProfile && value < 1 ? "Spark truncates it to 0, and no task runs" : "Spark refuses it";
    yield {
      at: setting.at,
      message: `${shown(setting)} is not a whole number: ${outcome}`,
      help: `write ${Math.ceil(value)}; to run more tasks at once, give the executor more cores`,
    };
  },
});

export const javaOptions: Rule<SparkValue> = onValues({
  id: "spark-java-options",
  on: VALUE,
  severity: "error",
  summary: "A heap size or a Spark setting among the Java options",
  explanation:
    "Spark refuses `-Xmx` and `-Dspark` in the executor's Java options, and its launcher refuses `-Xmx` in those of a " +
    "driver in client mode. `-Xms` is allowed. Checked against Spark 4.1.2.",
  *check({ setting: { key, name, text = "", at }, application }) {
    const role = /^spark\.(driver|executor)\.(?:extra|default)JavaOptions$/.exec(key)?.[1];
    if (!role || (role === "driver" && (application.clusterMode !== false || application.inProgram))) return;
    const [option] = (role === "driver" ? /-Xmx\S*/ : /-(Xmx|Dspark)\S*/).exec(text) ?? [];
    if (!option) return;
    const start = at.start + textOf(at).indexOf(option);
    const heapKey = role === "driver" ? KEY.driverHeap : KEY.heap;
    yield {
      at: start < at.start ? at : { ...at, start, end: start + option.length },
      message: `Spark refuses ${quote(option)} in ${name}`,
      help: option.startsWith("-Xmx") ? `set the heap with ${heapKey}` : "give it as a setting of its own",
    };
  },
});
