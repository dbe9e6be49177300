import { textOf } from "../../../model/source.js";
import { entriesOf, type Node } from "../../../value/node.js";
import type { SparkSetting } from "../settings/setting.js";
import type { WrittenValue } from "./profile.js";

/** A JSON or YAML value as the text that Spark would get. Anything but a scalar is unknown. */
export function writtenAs(node: Node): WrittenValue {
  if (node.kind !== "scalar" || node.value === null) return { text: undefined, at: node, form: "text" };
  if (typeof node.value === "string") return { text: node.value, at: node, form: "text" };
  // YAML 1.1 has more spellings of a number than Spark does, and JSON's 2.0 is the integer 2.
  const text = typeof node.value === "number" && !Number.isFinite(node.value) ? textOf(node) : String(node.value);
  return { text, at: node, form: "number" };
}

/** A mapping of `spark.*` keys. */
export function settingsIn(mapping: Node | undefined): SparkSetting[] {
  return entriesOf(mapping).map(({ name, key, value }) => ({ ...writtenAs(value), key: name, name, keyAt: key }));
}
