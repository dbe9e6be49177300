import type { Problem } from "../../../model/finding.js";
import type { Offer } from "../../../model/pool.js";
import { embeddedFile, wordAt } from "../../../model/word.js";
import { parseJson } from "../../../syntax/json.js";
import { type Duplicate, type Entry, type Mapping, scalarValue } from "../../../value/node.js";
import type { NodeSetting } from "./settings.js";

/** What the agent's own flags allow. */
export function mostOf({ name }: NodeSetting): number {
  return name.endsWith("cpu_num") ? 1_000_000 : 1024 ** 3;
}

/** `yr` pastes the value into a TOML template, so a quoted number is as good as a bare one. */
export function numberIn({ value }: NodeSetting): number | undefined {
  const written = scalarValue(value);
  if (typeof written === "number") return written;
  const isNumber =
    typeof written === "string" && /^[-+]?(0|[1-9](_?\d){0,30})(\.\d+)?(e[-+]?\d+)?$/i.test(written.trim());
  return isNumber ? Number(written.replaceAll("_", "")) : undefined;
}

export function amountOf(setting: NodeSetting): Offer["amount"] {
  if (setting.unknown) return "unknown";
  const amount = numberIn(setting);
  return amount !== undefined && amount >= 0 && amount <= mostOf(setting) ? amount : "unusable";
}

/** A value as the agent's command line gets it. An empty one is left out, so the default holds. */
export function argumentOf({ value }: NodeSetting): string | undefined {
  return value.kind === "scalar" ? String(value.value) : undefined;
}

export const NPU_MODES = ["count", "hbm", "sfmd", "topo", "all"];

/** `off` is the documented way to collect no NPUs. The others have the same effect, and plainly mean it. */
export function meansOff(mode: string): boolean {
  return /^(off|false|no|none|disabled?)$/i.test(mode);
}

/** The JSON inside `custom_resources`. */
export type CustomResources =
  | { readonly kind: "map"; readonly map: Mapping; readonly duplicates: readonly Duplicate[] }
  | { readonly kind: "not-text" | "not-a-map" }
  | { readonly kind: "broken"; readonly fault: Problem };

export function customResourcesIn({ value }: NodeSetting): CustomResources {
  const text = scalarValue(value);
  if (typeof text !== "string") return { kind: "not-text" };
  const json = parseJson(embeddedFile(wordAt(text || "{}", value)));
  if (json.fault) return { kind: "broken", fault: json.fault };
  if (json.root.kind !== "mapping") return { kind: "not-a-map" };
  return { kind: "map", map: { ...value, kind: "mapping", entries: json.root.entries }, duplicates: json.duplicates };
}

export function customAmount({ value }: Entry): number | undefined {
  const amount = scalarValue(value);
  return typeof amount === "number" && amount >= 0 && Number.isFinite(amount) ? amount : undefined;
}
