import { replaceWith, type Rule } from "../../../model/finding.js";
import { textOf } from "../../../model/source.js";
import { quote } from "../../../model/wording.js";
import type { Amounts } from "../amounts.js";
import { RESOURCES_BLOCK } from "../topics.js";

export const cpuUnit: Rule<Amounts> = {
  id: "k8s-cpu-unit",
  on: RESOURCES_BLOCK,
  severity: "error",
  fixable: "unsafe",
  summary: "A pod's CPU with a unit of memory, such as `500Mi`",
  explanation:
    "Kubernetes takes any suffix on any amount, so `cpu: 500M` is five hundred million CPUs, and the pod stays " +
    "Pending. A limit that large beside a request limits nothing, which is a warning. Checked against Kubernetes 1.34.3.",
  *check({ limits, requests }) {
    const requested = requests.get("cpu") ?? limits.get("cpu");
    for (const amount of new Set([requested, limits.get("cpu")])) {
      const [, number, prefix] = /^(\d+(?:\.\d+)?)([MG])i?$/.exec(amount?.text ?? "") ?? [];
      if (!amount || !number || !amount.value) continue;
      const { at, text } = amount;
      const right = prefix === "M" ? `${number}m` : `"${number}"`;
      const outcome = amount === requested ? "the pod stays Pending" : "it limits nothing";
      const isSpelt = textOf(at).replace(/["']/g, "") === text;
      yield {
        at,
        message: `${quote(text)} is ${prefix === "M" ? "millions" : "billions"} of CPUs, so ${outcome}`,
        help: `write ${right}`,
        severity: amount === requested ? undefined : "warning",
        fix:
          isSpelt && prefix === "M"
            ? replaceWith(at, textOf(at).replace(text, right), `write ${right}`, "unsafe")
            : undefined,
      };
    }
  },
};
