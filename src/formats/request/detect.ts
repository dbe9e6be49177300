import type { Source } from "../../carriers/input.js";
import { holds, mentionsAny } from "../../syntax/clues.js";
import { isNamedLikeJobs } from "../file-names.js";

/** With any quotes or none, since a wrong one is among the slips to find. */
const JSON_HINT =
  /(?:(?:requests|bundles)["'“”]?\s*:\s*\[|(?:res\w{0,3}ces?["'“”]?\s*[:=]?\s*[{["']|(?:executor|task|conf)["'“”]?\s*:\s*\{)|["'“{ ](?:cpu|memory|[gnt]pu|memory_gb|cpu_cores)["'“”]?\s*:\s*["']?\d|["'“][ng]pu\\?\/)/i;
/** A short text with a number in it may name a resource that only the pools know. */
const SHORT_TEXT = 400;
const YAML_LIST = /^(?:\{\s*)?["']?(?:re[qu]\w{1,6}|\w{0,12}jobs|tasks)["']?[ \t]*:/im;

/** A look at the text that rules most other files out without parsing them. */
export function mayHoldRequests({ file, format, walked }: Source): boolean {
  const { text } = file;
  if (format === "json")
    return (
      !walked || isNamedLikeJobs(file) || JSON_HINT.test(text) || (text.length < SHORT_TEXT && /:\s*\d/.test(text))
    );
  if (holds(text, "requests") && /^(?:\{\s*)?["']?requests["']?[ \t]*:/m.test(text)) return true;
  const isListed =
    (mentionsAny(text, ["req", "reu", "jobs", "tasks"]) && YAML_LIST.test(text)) ||
    (text.includes("- ") && isNamedLikeJobs(file) && /^- /m.test(text));
  return isListed && /(?:esources|executor|bundles|cpu):/.test(text) && !/^(?:apiVersion|on|"on"|stages):/m.test(text);
}
