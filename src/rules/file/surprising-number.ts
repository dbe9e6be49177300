import { NUMBER } from "../../formats/topics.js";
import type { Rule } from "../../model/finding.js";
import { textOf } from "../../model/source.js";
import { clip } from "../../model/wording.js";
import type { Node } from "../../value/node.js";

export const surprisingNumber: Rule<Node> = {
  id: "surprising-number",
  on: NUMBER,
  severity: "warning",
  summary: "A number that YAML reads as octal or in base sixty",
  explanation:
    "Dask reads YAML with PyYAML (6.0.3), which follows YAML 1.1: a leading zero makes 010 the number 8, and a " +
    "colon makes 1:30 the number 90. Only the author knows which was meant, so there is no fix.",
  check(node) {
    if (node.kind !== "scalar" || typeof node.value !== "number" || node.end - node.start < 3) return [];
    const text = textOf(node);
    if (!/:|^\+?0[0-7_]+$/.test(text)) return [];
    const decimal = Number(text.replaceAll("_", ""));
    const read = `${clip(text)} is read as ${node.value}`;
    if (text.includes(":")) {
      return [
        {
          at: node,
          message: `${read}, since a colon means base sixty`,
          help: `write ${node.value} if that is meant`,
        },
      ];
    }
    const help = `write ${decimal} or ${node.value}`;
    return decimal === node.value ? [] : [{ at: node, message: `${read}, since a leading zero means octal`, help }];
  },
};
