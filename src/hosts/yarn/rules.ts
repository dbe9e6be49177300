import type { AnyRule, Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { YARN_AMOUNT, type YarnAmount } from "./properties.js";

const yarnSite: Rule<YarnAmount> = {
  id: "spark-yarn-site",
  on: YARN_AMOUNT,
  severity: "error",
  fixable: "unsafe",
  summary: "A memory or vcore figure in yarn-site.xml that is not a whole number",
  explanation:
    "Hadoop reads these properties as plain integers, in MB and in vcores, and throws an error on a unit or " +
    "a decimal point. Checked against Hadoop 3.4.2.",
  *check({ name, text, at, amount }) {
    if (amount !== "unusable") return;
    const gigabytes = /^(\d+) ?gi?b?$/i.exec(text)?.[1];
    const help = gigabytes && name.endsWith("-mb") ? `write ${Number(gigabytes) * 1024}` : "write digits only";
    yield { at, message: `${name} must be a whole number, but it is ${quote(text)}`, help };
  },
};

export const RULES: readonly AnyRule[] = [yarnSite];
