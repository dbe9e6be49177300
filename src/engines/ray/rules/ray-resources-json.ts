import { replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { clip } from "../../../model/wording.js";
import { scalarValue, standsAlone } from "../../../value/node.js";
import { FAULTY_JSON, type FaultyJson } from "../topics.js";
import { CHECKED } from "../verified-version.js";

/** The JSON that was meant, if the text is only names and whole amounts among quotes and braces. */
function meantJson(text: string): string | undefined {
  const pairs = text
    .replace(/["'\\{}\s]/g, "")
    .split(",")
    .map((pair) => /^([\w./:-]+)[:=](\d+)(?:\.0+)?$/.exec(pair));
  return pairs.every(Boolean) ? `{${pairs.map((pair) => `"${pair?.[1]}": ${pair?.[2]}`).join(", ")}}` : undefined;
}

export const rayResourcesJson: Rule<FaultyJson> = {
  id: "ray-resources-json",
  on: FAULTY_JSON,
  severity: "error",
  fixable: "safe",
  summary: "Resources that are no JSON by the time that Ray reads them",
  explanation:
    "`--resources` takes a JSON object, so it needs double quotes inside and single ones around it. KubeRay writes " +
    "`rayStartParams.resources` into a shell line as it is, so there the JSON needs a further pair of quotes, or the " +
    "pod crashes as it starts. The autoscaler reads the same text without a shell, and takes only whole numbers " +
    `without a decimal point. The fix writes the form that both take. ${CHECKED}`,
  *check({ setting, at, text, param, forAutoscaler }) {
    if (!param) {
      const json = meantJson(text) ?? meantJson(textOf(at));
      const isBare = json && /^\{[^$`']*\}$/.test(textOf(at)) && !/["']/.test(at.file.text.charAt(at.start - 1));
      yield {
        at,
        message: `${setting} must be a JSON object, and Ray gets ${clip(text) || "nothing"}`,
        help: `write '${json ?? '{"name": 1}'}', with these quotes`,
        fix: isBare ? replaceWith(at, `'${json}'`, "quote it for the shell", "unsafe") : undefined,
      };
      return;
    }
    const json = meantJson(String(scalarValue(param.value)));
    const spelt = `'${JSON.stringify(json ?? '{"name": 1}')}'`;
    const isFixable = json && standsAlone(param) && /\.ya?ml$/.test(at.file.path);
    yield {
      at: param.value,
      message: forAutoscaler
        ? "the autoscaler cannot read these resources, so it crashes"
        : `rayStartParams.resources goes through a shell, so Ray gets ${clip(text) || "nothing"} and the pod crashes`,
      help: `write ${spelt}`,
      fix: isFixable ? replaceWith(param.value, spelt, "quote it for the shell", "safe") : undefined,
    };
  },
};
