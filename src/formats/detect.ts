// Cheap looks at a file's name and text, which rule most other tools' files out before they are parsed.
import type { Source } from "../carriers/input.js";
import type { SourceFile } from "../model/source.js";
import { holds, mentionsAny } from "../syntax/clues.js";
import { FOREIGN_KEY } from "./evidence.js";
import { daskDirectory, hasDaskName } from "./worker/layout.js";

export function isNamedLikeWorkers({ path }: SourceFile): boolean {
  return /(^|[/_.-])(workers?|pools?)([_.-][^/]*|\/[^/]+)$/i.test(path);
}

export function isNamedLikeRequests({ path }: SourceFile): boolean {
  return /(^|[/_.-])requests?([_.-][^/]*|\/[^/]+)$/i.test(path);
}

/** Many tools have jobs, so this is weaker evidence than a name with "requests". */
export function isNamedLikeJobs(file: SourceFile): boolean {
  return isNamedLikeRequests(file) || /(^|[/_.-])(jobs?|tasks?)\d*([_.-][^/]*|\/[^/]+)$/i.test(file.path);
}

export function isOtherToolsName({ path }: SourceFile): boolean {
  return /(^|\/)(([^/]*[_.-])?values([_.-][^/]*)?|kustomization|(docker-)?compose[^/]*)\.ya?ml$/i.test(path);
}

/** With any quotes or none, since a wrong one is among the slips to find. */
const JSON_HINT =
  /(?:(?:requests|bundles)["'“”]?\s*:\s*\[|(?:res\w{0,3}ces?["'“”]?\s*[:=]?\s*[{["']|(?:executor|task|conf)["'“”]?\s*:\s*\{)|["'“{ ](?:cpu|memory|[gnt]pu|memory_gb|cpu_cores)["'“”]?\s*:\s*["']?\d|["'“][ng]pu\\?\/)/i;
const JSON_LIST = /"requests"\s*:\s*\[/;
/** Requests are small, so the first shows this early. A long schema or dashboard may have such keys anywhere. */
const MOST_KEYS_BEFORE_HINT = 300;
/** A short text with a number in it may name a resource that only the pools know. */
const SHORT_TEXT = 400;
const YAML_LIST = /^(?:\{\s*)?["']?(?:re[qu]\w{1,6}|\w{0,12}jobs|tasks)["']?[ \t]*:/im;

/** A look at the text that rules most other files out without parsing them. */
export function mayBeRequestFile({ file, format, walked }: Source): boolean {
  const { text } = file;
  if (format === "json") {
    if (!walked || isNamedLikeJobs(file) || (text.length < SHORT_TEXT && /:\s*\d/.test(text))) return true;
    const hint = text.search(JSON_HINT);
    const isEarly = hint >= 0 && text.slice(0, hint).split('":', MOST_KEYS_BEFORE_HINT).length < MOST_KEYS_BEFORE_HINT;
    return isEarly || (holds(text, "requests") && JSON_LIST.test(text));
  }
  if (holds(text, "requests") && /^(?:\{\s*)?["']?requests["']?[ \t]*:/m.test(text)) return true;
  const isListed =
    (mentionsAny(text, ["req", "reu", "jobs", "tasks"]) && YAML_LIST.test(text)) ||
    (text.includes("- ") && isNamedLikeJobs(file) && /^- /m.test(text));
  return isListed && /(?:esources|executor|bundles|cpu):/.test(text) && !/^(?:apiVersion|on|"on"|stages):/m.test(text);
}

const OWN_ROOT_KEY =
  /^[ {]{0,4}["']?(?:[\w.]{0,30}res\w{0,3}c?es?|nthreads|adapt|machine|workers?|scheduler|distributed[\w.]{0,30}|jobqueue)["']?[ \t]*:/im;
const FOREIGN_ROOT_KEY = new RegExp(FOREIGN_KEY.source.replace("$", ":"), "m");
/** What can make a file ours in spite of a foreign key. */
const OWN_MARKER = /nthreads|[ng]pu\/|\b(?:spill|terminate):|^(?:\{\s*)?["']?(?:distributed|jobqueue|workers)\b/im;
/** `resources` at the root or in a list there, with an amount first under it. */
const AMOUNTS = /^[ -]{0,6}resources:(?:[ \t]*#.{0,200})?[\s{-]{1,200}["']?[\w/.-]{1,80}["']?: *["']?[\d{$_]/m;
/** An amount that may have lost its indent, or its `resources`. */
const LOOSE_AMOUNT = /^[ -]{0,4}[\w/.-]{1,80}: +\d/m;

/** A look at the text that rules most other files out without parsing them. */
export function mayBeWorkerFile({ file, format, walked }: Source): boolean {
  const { text } = file;
  if (format === "json" || !walked) return format !== "json";
  if (isOtherToolsName(file) && !daskDirectory(file) && !OWN_MARKER.test(text)) return false;
  if (FOREIGN_ROOT_KEY.test(text)) {
    if (/^(?:apiVersion|services|jobs):/m.test(text)) return false;
    if (!OWN_MARKER.test(text)) return AMOUNTS.test(text);
  }
  return (
    OWN_ROOT_KEY.test(text) ||
    /^\s*\{/.test(text) ||
    isNamedLikeWorkers(file) ||
    hasDaskName(file) ||
    !!daskDirectory(file) ||
    AMOUNTS.test(text) ||
    ((text.length < SHORT_TEXT || /^replicas:/m.test(text)) && LOOSE_AMOUNT.test(text))
  );
}
