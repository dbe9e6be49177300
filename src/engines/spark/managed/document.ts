// Documents for a platform's API, and CloudFormation's templates of them.
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { CAVEAT } from "../../../model/caveat.js";
import type { Recorder } from "../../../model/fact.js";
import type { Documents } from "../../../syntax/document.js";
import { entriesOf, type Node, nodeAt, scalarValue, stringAt, unknownAt } from "../../../value/node.js";
import { replaceNodes } from "./fields.js";
import { findIn } from "./find.js";
import { Found } from "./found.js";
import { BUNDLE_FILE } from "./topics.js";

/** The function that YAML's `!Name` before a value calls. The parser has dropped it. */
function findTag({ file, start }: Node): string | undefined {
  return /(?:^|[\s[,])!([A-Z]\w+)\s+$/.exec(file.text.slice(Math.max(0, start - 80), start))?.[1];
}

/** Fills in a CloudFormation template's parameters at their defaults. What its other functions give is unknown. */
function withParameters(root: Node, recorder: Recorder): Node {
  return replaceNodes(root, (node) => {
    const [call, ...others] = entriesOf(node);
    const name =
      findTag(node) ?? (others.length === 0 ? /^(?:Ref$|Fn::(\w+))/.exec(call?.name ?? "")?.at(-1) : undefined);
    const reference =
      name === "Ref" ? String(scalarValue(node)) : others.length === 0 ? stringAt(node, "Ref") : undefined;
    const value = reference === undefined ? undefined : nodeAt(root, "Parameters", reference, "Default");
    if (value?.kind === "scalar" && !/^AWS::SSM/.test(stringAt(root, "Parameters", reference ?? "", "Type") ?? "")) {
      recorder.record(CAVEAT, { within: value, effect: "warning", condition: `if ${reference} keeps its default` });
      return value;
    }
    // The text that Sub fills in has placeholders for what is unknown.
    if (name === "Sub" && (call?.value ?? node).kind === "scalar") return call?.value ?? node;
    return (name ?? reference) ? unknownAt(node, "CloudFormation works it out") : undefined;
  });
}

const BUNDLE_KEY =
  /^(bundle|include|variables|targets|environments|resources|workspace|artifacts|permissions|presets|run_as|sync|experimental|python|scripts|definitions|custom|x-.*)$/;

function isBundleFile(root: Node): boolean {
  const keys = entriesOf(root).map(({ name }) => name);
  return keys.length > 0 && (nodeAt(root, "bundle") !== undefined || keys.every((key) => BUNDLE_KEY.test(key)));
}

/** The documents that a platform's API or command takes. */
export function read({ documents, duplicates }: Documents, context: ReadContext): Outcome {
  const found = new Found(context);
  let hasClusters = false;
  for (const root of documents) {
    if (context.format !== "json" && isBundleFile(root) && !nodeAt(root, "resources", "Resources")) {
      context.record(BUNDLE_FILE, root);
      hasClusters ||= /\b(node_type_id|new_cluster|spark_conf)["']?:/.test(context.file.text.replace(/#.*/g, ""));
    } else findIn(context.file.text.includes("AWS::EMR") ? withParameters(root, context) : root, found);
  }
  if (!found.record() && !hasClusters) return undefined;
  const repeated = duplicates.filter(({ lost }) => /^(spark:)?spark\./.test(lost.name));
  context.record(DUPLICATE_KEYS, repeated);
  return { kind: "managed-spark" };
}
