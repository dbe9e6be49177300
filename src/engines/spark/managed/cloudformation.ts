import { CAVEAT } from "../../../model/caveat.js";
import type { Recorder } from "../../../model/fact.js";
import { unknownWord } from "../../../model/word.js";
import { entriesOf, type Node, nodeAt, scalarValue, stringAt } from "../../../value/node.js";
import { replaceNodes, scalarFrom } from "./tree.js";

/** The function that YAML's `!Name` before a value calls. The parser has dropped it. */
function tagOf({ file, start }: Node): string | undefined {
  return /(?:^|[\s[,])!([A-Z]\w+)\s+$/.exec(file.text.slice(Math.max(0, start - 80), start))?.[1];
}

/** Fills in a CloudFormation template's parameters at their defaults. What its other functions give is unknown. */
export function withParameters(root: Node, recorder: Recorder): Node {
  return replaceNodes(root, (node) => {
    const [call, ...others] = entriesOf(node);
    const name =
      tagOf(node) ?? (others.length === 0 ? /^(?:Ref$|Fn::(\w+))/.exec(call?.name ?? "")?.at(-1) : undefined);
    const reference =
      name === "Ref" ? String(scalarValue(node)) : others.length === 0 ? stringAt(node, "Ref") : undefined;
    const value = reference === undefined ? undefined : nodeAt(root, "Parameters", reference, "Default");
    if (value?.kind === "scalar" && !/^AWS::SSM/.test(stringAt(root, "Parameters", reference ?? "", "Type") ?? "")) {
      recorder.record(CAVEAT, { within: value, effect: "warning", condition: `if ${reference} keeps its default` });
      return value;
    }
    // The text that Sub fills in has placeholders for what is unknown.
    if (name === "Sub" && (call?.value ?? node).kind === "scalar") return call?.value ?? node;
    return (name ?? reference) ? scalarFrom(unknownWord(node)) : undefined;
  });
}
