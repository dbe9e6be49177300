// Rules on the names and amounts of resources, whether a node has them or a request asks for them.
import { numberWithUnit } from "../../../formats/amounts.js";
import { replaceWith, type Rule } from "../../../model/finding.js";
import { parseQuantity } from "../../../model/quantity.js";
import { textOf } from "../../../model/source.js";
import { clip, formatBytes, formatNumber, quote } from "../../../model/wording.js";
import { scalarValue, standsAlone } from "../../../value/node.js";
import { amountIn, findFault, LEAST_BYTES, OPTION_OF, PRECISION } from "../amounts.js";
import {
  CHECKED,
  FAULTY_JSON,
  type FaultyJson,
  RAY_AMOUNT,
  type RayAmount,
  RESOURCE_NAME,
  type ResourceName,
} from "../topics.js";

/** The number that was meant by a text such as "4GB", "500m" or "4e9". */
function adviceForText({ entry, resource, of }: RayAmount): string {
  const text = String(scalarValue(entry.value));
  const written = textOf(entry.value);
  if (/e\+/.test(text) && /^\d+$/.test(written))
    return `Helm writes a large number with an exponent; write "${written}"`;
  const { number = "", unit = "" } = numberWithUnit(text) ?? {};
  const suffix =
    resource === "memory" ? unit.replace(/b$/i, "").replace(/^[mgt]/, (letter) => letter.toUpperCase()) : unit;
  const meant = number ? parseQuantity(suffix ? number + suffix : String(Number(number))) : undefined;
  if (meant === undefined) return `write a ${of === "request" ? "" : "whole "}number of 0 or more`;
  const amount = formatNumber(of === "request" && resource !== "memory" ? meant : Math.ceil(meant));
  const advice = `write ${amount}${of === "request" && /^["']/.test(written) ? " without quotes" : ""}`;
  return resource === "memory" ? `memory is in bytes; ${advice}` : advice;
}

export const rayAmount: Rule<RayAmount> = {
  id: "ray-amount",
  on: RAY_AMOUNT,
  severity: "error",
  fixable: "unsafe",
  summary: "An amount that Ray refuses: a unit, a fraction on a node, or a fraction of several GPUs",
  explanation:
    "A node has whole amounts, and `ray start` takes only digits for `--num-cpus`, `--num-gpus` and `--memory`, so " +
    "neither `4G` nor `4e9`. Helm turns an unquoted number of a million or more into such a form. A task may ask for " +
    "a fraction of 0.0001 or more, but of an accelerator only for a share of one, or for whole ones. " +
    CHECKED,
  *check(amount) {
    const { entry, resource, of } = amount;
    const [fault, value, at] = [findFault(amount), scalarValue(entry.value), entry.value];
    const subject = of === "flag" ? entry.name : quote(entry.name);
    const number = Number(value);
    if (fault === "text") {
      const wanted = of === "request" ? "a number" : "a whole number of 0 or more";
      yield {
        at,
        message: `${subject} must be ${wanted}, so Ray refuses ${quote(String(value))}`,
        help: adviceForText(amount),
      };
    } else if (fault === "whole") {
      const help = `write ${Math.ceil(number)}; tasks may still ask for fractions of it`;
      yield { at, message: `a node has whole amounts, so Ray refuses ${number} for ${subject}`, help };
    } else if (fault === "precision") {
      const message = `Ray counts no finer than ${PRECISION}, so it refuses this amount of ${subject}`;
      yield { at, message, help: `write at least ${PRECISION}, or 0` };
    } else if (fault === "devices") {
      const message = `above 1, an amount of ${resource} must be whole, so Ray refuses ${formatNumber(number)}`;
      yield {
        at,
        message,
        help: `write ${Math.floor(number)} or ${Math.ceil(number)}, or a fraction below 1 to share one`,
      };
    }
  },
};

/** A larger number was more likely meant as MB. */
const MOST_GB = 256;

export const rayMemoryUnit: Rule<RayAmount> = {
  id: "ray-memory-unit",
  on: RAY_AMOUNT,
  severity: "warning",
  fixable: "unsafe",
  summary: "A memory that was plainly meant as GB or MB",
  explanation:
    "Ray takes memory in bytes. A task with `memory=16` reserves next to nothing, so a node takes as many copies as " +
    `it has CPUs and runs out of memory. A node with \`--memory=16\` runs nothing that states its memory. ${CHECKED}`,
  *check(amount) {
    const { amount: bytes } = amountIn(amount);
    if (amount.resource !== "memory" || typeof bytes !== "number" || bytes === 0 || bytes >= LEAST_BYTES) return;
    const [unit, scale] = bytes <= MOST_GB ? ["GiB", 2 ** 30] : ["MiB", 2 ** 20];
    yield {
      at: amount.entry.value,
      message: `Ray takes memory in bytes, so this is ${formatBytes(bytes)}`,
      help: `for ${bytes} ${unit}, write ${Math.round(bytes * scale)}`,
    };
  },
};

/** The resource of Ray's own that a name was meant for. */
function meantBy(name: string): string | undefined {
  const device = /^(?:num[-_]|nvidia\.com\/)?([cg]pu)s?$/i.exec(name)?.[1];
  return device?.toUpperCase() ?? (/^memory$/i.test(name) ? "memory" : undefined);
}

export const rayResourceName: Rule<ResourceName> = {
  id: "ray-resource-name",
  on: RESOURCE_NAME,
  severity: "error",
  fixable: "unsafe",
  weak: true,
  summary: "CPU, GPU or memory among plain resources, or spelt so that it is one",
  explanation:
    "Ray refuses `CPU`, `GPU` and `memory` in the `resources` of a task, an actor, `ray.init` or `ray start`, which " +
    "have options for them. Names are case-sensitive, so `gpu`, `cpu` or `num_gpus` in such a map or in a bundle is a " +
    "plain resource: it reserves no card and no core, and a request for it waits for ever unless a node states it. " +
    `That is a warning. ${CHECKED}`,
  *check({ name, at, beside }) {
    const meant = meantBy(name);
    if (!meant) return;
    const help = beside ? `set ${beside(meant)} instead` : `write ${quote(meant)}`;
    if (!OPTION_OF.has(name)) {
      const message = `${quote(name)} is a plain resource to Ray, and has nothing to do with a node's ${meant === "memory" ? meant : `${meant}s`}`;
      yield { at, severity: "warning", message, help };
    } else if (beside) yield { at, message: `Ray refuses ${quote(name)} among these resources`, help };
  },
};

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
