// Files that are Spark's alone: spark-defaults.conf and other properties files, and profiles in request files.
import type { Outcome, ReadContext, StepContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS, SYNTAX_FAULT } from "../../../carriers/topics.js";
import { isFilledIn } from "../../../carriers/variables.js";
import type { RequestBody, RequestEntry } from "../../../formats/request/dialect.js";
import { SCHEMA_FAULTS } from "../../../formats/topics.js";
import { INPUT, report, REQUEST } from "../../../model/fact.js";
import { type Problem, replaceWith } from "../../../model/finding.js";
import { baseName, lineEnd, type SourceFile, spanOf, stem } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { duplicatesAmong } from "../../../syntax/duplicates.js";
import { mergeConflict } from "../../../syntax/faults.js";
import { parseProperties } from "../../../syntax/properties.js";
import { TEMPLATE_REASON } from "../../../syntax/template.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  type Mapping,
  nodeAt,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";
import { makeApplication } from "../application.js";
import { checkConf } from "../conf/check.js";
import { settingsIn, type SparkLayer, type SparkSetting } from "../conf/setting.js";
import { isResourceKey, isSubject, rowOf } from "../conf/table.js";
import { makeRequests } from "../request.js";
import { isWorkerProperty, recordWorker } from "../standalone/worker.js";
import { BUILT_IN, makeProfile, type ProfileRequest, type Submission } from "../submission.js";
import { APPLICATION, SUBMISSION } from "../topics.js";

const HOCON_REASON = "it is HOCON, not a properties file; only the spark-defaults.conf format is read";

const SPARK_KEY = /^[ \t]*["']?(spark\.[^\s=:"']*)/gim;

/** A block, a quoted key or an include. */
const HOCON_LINE =
  /^[ \t]*(?:[\w."[\]-]+[ \t]*(?:[=:][ \t]*)?\{[ \t]*\r?$|"spark\.[^"\n]*"[ \t]*[=:]|include[ \t]+(?:"|\w+\())/m;

function isHocon({ file, format }: ReadContext, isDefaults: boolean): boolean {
  if (format !== "conf") return false;
  if (HOCON_LINE.test(file.text) || /^(application|reference)\b/i.test(baseName(file))) return true;
  // Flat HOCON has a spaced separator on every line, and quotes or an optional variable on some.
  const hasOtherLine = /^[ \t]*spark\.[\w.]+(?:[=:]|[ \t]+[^=: \t])/m.test(file.text);
  return !isDefaults && !hasOtherLine && /^[ \t]*spark\.[\w.]+ +[=:] ("|\$\{\?)/m.test(file.text);
}

/** A placeholder in one value only makes that value unknown. A directive may add or remove any line. */
const DIRECTIVE = /^[ \t]*(\{[{%]|<%|%\{)/m;

/** Reads a properties file as Spark does, and records what is wrong with it as a file. Undefined if it fails to load. */
export function readLayer(file: SourceFile, context: StepContext): SparkLayer | undefined {
  const { properties, ...parsed } = parseProperties(file);
  context.record(INPUT, properties);
  // Spark would take the markers for keys, and the second side's values.
  const fault = parsed.fault ?? mergeConflict(file);
  if (fault) context.record(SYNTAX_FAULT, fault);
  if (fault || DIRECTIVE.test(file.text)) return undefined;
  const [first] = properties;
  const lost = file.bom && first && !/[\r\n]/.test(file.text.slice(0, first.key.start)) ? first : undefined;
  if (lost?.name.startsWith("spark."))
    report(context, "spark-byte-order-mark", {
      at: lost.key,
      message: `the file starts with a byte-order mark, so Spark ignores ${quote(lost.name)}`,
      help: "save the file as UTF-8 without a byte-order mark",
      fix: replaceWith(spanOf(file, 0), lineEnd(file), "leave the mark on a line of its own", "unsafe"),
    });
  const settings = properties.slice(lost ? 1 : 0).map(({ name, key: keyAt, value: at }): SparkSetting => {
    const unit = rowOf(name)?.unit;
    const isReplaced = unit && unit.parse(at.value, at.value) === undefined && isFilledIn(at.value, file, context);
    return { key: name, name, keyAt, text: isReplaced ? undefined : at.value, at, form: "line" };
  });
  context.record(DUPLICATE_KEYS, duplicatesAmong(settings.filter(({ key }) => key.startsWith("spark."))));
  return { settings };
}

export function read(context: ReadContext): Outcome {
  const { file, walked } = context;
  const isDefaults = /spark-.*defaults/i.test(baseName(file));
  if (!isDefaults) {
    const keys = Array.from(file.text.matchAll(SPARK_KEY), (match) => match[1] ?? "");
    const isOurs = walked ? keys.some(isSubject) : keys.length > 0;
    if (!isOurs) return !walked && /^[ \t]*spark[ \t=:]*\{/m.test(file.text) ? { skipped: HOCON_REASON } : undefined;
  }
  if (DIRECTIVE.test(file.text)) return { skipped: TEMPLATE_REASON };
  if (isHocon(context, isDefaults)) return { skipped: HOCON_REASON };
  const layer = readLayer(file, context);
  if (layer) {
    const at = layer.settings.find(({ key }) => isResourceKey(key))?.keyAt ?? spanOf(file, 0);
    const name = stem(file);
    const ambient = baseName(file) === "spark-defaults.conf" ? "file" : undefined;
    context.record(SUBMISSION, { name, at, layers: [layer], scope: "defaults", ambient });
    const settings = layer.settings.filter(({ key }) => isWorkerProperty(key));
    if (settings[0]) recordWorker({ kind: "settings", name, at: settings[0].keyAt, settings }, context);
  }
  return { kind: "spark-conf" };
}

function requestIn(side: ProfileRequest["side"], { name, key: at, value }: Entry): ProfileRequest {
  const written = nodeAt(value, "amount") ?? value;
  // A boolean has its finding from the schema.
  const amount = typeof scalarValue(written) === "boolean" ? unknownAt(written, "it is a boolean") : written;
  return { side, name, at, amount, discoveryScript: nodeAt(value, "discoveryScript"), vendor: nodeAt(value, "vendor") };
}

function entriesFor(node: Mapping, side: ProfileRequest["side"]): Entry[] {
  return [
    // Any other key here has its finding from the schema.
    ...entriesOf(nodeAt(node, side)).filter(({ name }) => BUILT_IN[side].has(name)),
    ...entriesOf(nodeAt(node, side, "resources")),
    ...entriesOf(nodeAt(node, `${side}Resources`)),
  ];
}

/** What the schema cannot say: these maps take any name, so a slip would become a custom resource. */
function nameProblems(side: ProfileRequest["side"], { name, key, value }: Entry): Problem[] {
  const repeated = nodeAt(value, "resourceName");
  const stated = stringAt(value, "resourceName") || name;
  if (repeated && (BUILT_IN[side].get(stated) ?? stated) !== (BUILT_IN[side].get(name) ?? name)) {
    const message = `"resourceName" is ${quote(stated)}, but the request stands under ${quote(name)}`;
    return [{ at: repeated, message, help: `make the two the same, or remove "resourceName"` }];
  }
  const meant = nearest(name, BUILT_IN[side].keys());
  if (!meant || BUILT_IN[side].has(name) || /^[^c]pus$/i.test(name)) return [];
  return [
    { at: key, message: `Spark takes ${quote(name)} for a custom resource`, help: `did you mean ${quote(meant)}?` },
  ];
}

export function readProfile({ node, name, at }: RequestEntry, context: ReadContext): RequestBody {
  const requests: ProfileRequest[] = [];
  let misnamed = false;
  for (const side of ["executor", "task"] as const) {
    for (const entry of entriesFor(node, side)) {
      const problems = nameProblems(side, entry);
      context.record(SCHEMA_FAULTS, problems);
      if (problems.length > 0) misnamed = true;
      else requests.push(requestIn(side, entry));
    }
  }
  const submission: Submission = {
    name,
    at,
    layers: [{ settings: settingsIn(nodeAt(node, "conf")) }],
    profile: requests.length > 0 ? makeProfile(requests, misnamed ? "a request is misnamed" : undefined) : undefined,
    scope: "whole",
    broken: misnamed,
  };
  const application = makeApplication(submission, context);
  const facts = [...checkConf(application, context), context.record(APPLICATION, application)];
  const [{ replicas, ...executor }, driver] = makeRequests(application, facts, []);
  if (driver) context.record(REQUEST, driver);
  return entryAt(node, "replicas") ? executor : { ...executor, replicas };
}
