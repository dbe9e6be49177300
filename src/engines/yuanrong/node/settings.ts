// A node's settings, from its config.toml or from yr start: their table, and what their values mean.
import type { ReadContext } from "../../../carriers/reader.js";
import { DUPLICATE_KEYS } from "../../../carriers/topics.js";
import { usableAmount } from "../../../formats/amounts.js";
import { recordName } from "../../../formats/names.js";
import { type Recorder, report } from "../../../model/fact.js";
import { type Problem, replaceWith } from "../../../model/finding.js";
import type { Offer } from "../../../model/pool.js";
import { spanOf, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { looksLikeTriplet } from "../../../model/triplet.js";
import { embeddedFile, wordAt } from "../../../model/word.js";
import { formatNumber, quote } from "../../../model/wording.js";
import { checkSettings } from "../../../settings/check.js";
import type { Setting, Table, Unit } from "../../../settings/table.js";
import { parseJson } from "../../../syntax/json.js";
import {
  describe,
  type Entry,
  type Mapping,
  mappingOf,
  type Node,
  scalarOf,
  scalarValue,
  unknownAt,
  valueSpan,
} from "../../../value/node.js";
import { namesCards } from "../cards.js";
import type { NodeSettings } from "../topics.js";

/** `yr` pastes a value into a TOML template, so a quoted number is as good as a bare one. */
function numberIn(written: unknown): number | undefined {
  if (typeof written === "number") return written;
  const isNumber =
    typeof written === "string" && /^[-+]?(0|[1-9](_?\d){0,30})(\.\d+)?(e[-+]?\d+)?$/i.test(written.trim());
  return isNumber ? Number(written.replaceAll("_", "")) : undefined;
}

/** The units of sizes, what the agent's flags allow a node to have, and the documented range of a function's. */
export const SIZES = {
  cpu: {
    unit: "millicores",
    larger: "cores",
    scale: 1000,
    example: "4000 for 4 cores",
    most: 1e6,
    min: 300,
    max: 16_000,
  },
  memory: {
    unit: "MB",
    larger: "GB",
    scale: 1024,
    example: "8192 for 8 GB",
    most: 1024 ** 3,
    min: 128,
    max: 1024 ** 3,
  },
} as const;

/** An amount above `low`, up to `high`, looks as if it was meant in cores or GB. */
function sizeRow(
  title: string,
  kind: keyof typeof SIZES,
  [low, high] = [1, 0],
  most: number = SIZES[kind].most,
): Setting {
  const { unit, larger, scale, example } = SIZES[kind];
  const help = (text: string): string => {
    const [, size, isLarger] = /^(\d{1,6}) ?(?:(gi?b?|cores?)|m(?:i?b?))$/i.exec(text) ?? [];
    return size ? `write ${Number(size) * (isLarger ? scale : 1)}` : `write a number such as ${example}`;
  };
  const validate = (at: Node, amount = numberIn(scalarValue(at)) ?? 0): Problem[] => {
    const advice = `if ${amount} meant ${larger}, write ${formatNumber(amount * scale)}`;
    // No machine has a round 100 cores.
    return amount > low && amount <= high && (kind === "memory" || amount % 50 !== 0)
      ? [{ at, severity: "warning", message: `${title} is in ${unit}, not ${larger}`, help: advice }]
      : [];
  };
  const parse: Unit["parse"] = (_, value) => numberIn(value);
  return {
    rules: { other: "yuanrong-node-amount" },
    unit: { name: `a number of ${unit}`, parse, help },
    least: 0,
    most,
    validate,
  };
}

/** `off` is the documented way to collect no NPUs. The others have the same effect, and plainly mean it. */
export const meansOff = (mode: string): boolean => /^(off|false|no|none|disabled?)$/i.test(mode);

/** An empty value is left off the agent's command line, so the default holds. */
const choiceRow = (...oneOf: string[]): Setting => ({
  rules: { other: "yuanrong-collection" },
  type: "string",
  converts: true,
  also: [""],
  oneOf,
});

/** By the last part of their keys. The names that end in `_num` are under `values`, and the rest are arguments. */
const ROWS: Readonly<Record<string, Setting>> = {
  // A `cpu_num` of 1 is the documented way to make a master run nothing.
  cpu_num: sizeRow("cpu_num", "cpu", [1, 299]),
  memory_num: sizeRow("memory_num", "memory", [0, 256]),
  shared_memory_num: sizeRow("shared_memory_num", "memory"),
  proc_metrics_cpu: sizeRow("proc_metrics_cpu", "cpu", [1, 299]),
  proc_metrics_memory: sizeRow("proc_metrics_memory", "memory", [0, 256]),
  min_instance_cpu_size: sizeRow("min_instance_cpu_size", "cpu", undefined, 1024 ** 3),
  max_instance_cpu_size: sizeRow("max_instance_cpu_size", "cpu", [0, 299], 1024 ** 3),
  min_instance_memory_size: sizeRow("min_instance_memory_size", "memory"),
  max_instance_memory_size: sizeRow("max_instance_memory_size", "memory", [0, 127]),
  npu_collection_mode: {
    ...choiceRow("count", "hbm", "sfmd", "topo", "all", "off"),
    outcome: "the node offers no NPU",
  },
  gpu_collection_enable: choiceRow("true", "false"),
  numa_collection_enable: choiceRow("true", "false"),
  metrics_collector_type: { ...choiceRow("proc", "node", "system", "external"), tolerated: "it counts as system" },
  custom_resources: {},
  disk_resources: {},
};

export const SETTING_NAMES = Object.keys(ROWS);
export const MERGE_KEY = "function_proxy.args.enable_merge_process";

/** Where a setting belongs. `merged`: the agent runs inside the proxy, and takes the proxy's arguments. */
export function keyOf(name: string, merged = false): string {
  const owner = merged || name.includes("_instance_") ? "function_proxy" : "function_agent";
  return name.endsWith("_num") ? `values.${name}` : `${owner}.${name === "INIT_LABELS" ? "env" : "args"}.${name}`;
}

export const isMerged = (settings: NodeSettings): boolean =>
  String(scalarValue(settings.get(MERGE_KEY)?.value)) === "true";

/** A setting, by its name. A config.toml cannot show that `yr start` is given the flag that merges the processes. */
export function findSetting(settings: NodeSettings, name: string): Entry | undefined {
  return settings.get(keyOf(name, isMerged(settings))) ?? settings.get(keyOf(name, true));
}

/** No key that sets resources is longer than this. */
const DEEPEST_KEY = 3;

/** The settings in a TOML table, each under its whole dotted key. */
export function settingsIn(table: Mapping, path: readonly string[] = []): Entry[] {
  return table.entries.flatMap(({ name, key, value }) => {
    const dotted = [...path, name.includes(".") ? `"${name}"` : name];
    if (value.kind === "mapping" && dotted.length < DEEPEST_KEY && !SETTING_NAMES.includes(name))
      return settingsIn(value, dotted);
    // `yr` renders each text under `values` as a Jinja template.
    const isTemplate = dotted[0] === "values" && /\{[{%]/.test(String(scalarValue(value)));
    return { name: dotted.join("."), key, value: isTemplate ? unknownAt(value, "it is a template") : value };
  });
}

export function readNodeAmount({ name, value }: Entry): Offer["amount"] {
  const amount = numberIn(scalarValue(value)) ?? -1;
  const most = ROWS[name.replace(/.*\./, "")]?.most ?? Infinity;
  return value.kind === "unknown" ? "unknown" : amount >= 0 && amount <= most ? amount : "unusable";
}

/** The JSON in a setting's text. An empty text is `empty`. Undefined if the setting is no text. */
export function jsonIn({ value }: Entry, empty = "{}"): ReturnType<typeof parseJson> | undefined {
  const text = scalarValue(value);
  return typeof text === "string" ? parseJson(embeddedFile(wordAt(text || empty, value))) : undefined;
}

function findCustomFault(entry: Entry): Problem | undefined {
  const [at, name] = [entry.key, quote(entry.name)];
  if (usableAmount(entry.value) === undefined) {
    const message = `the amount of ${name} must be a number of 0 or more, but it is ${describe(entry.value)}`;
    return {
      at: valueSpan(entry),
      message,
      label: "the node would not offer it",
      help: "write a bare number, with no quotes and no unit",
    };
  }
  if (looksLikeTriplet(entry.name)) {
    const help = "remove it: a node detects its cards, by npu_collection_mode and gpu_collection_enable";
    return { at, severity: "warning", message: `${name} among custom resources gives the node no cards`, help };
  }
  const message = `no request can use ${name}, since a name of three parts asks for cards`;
  return namesCards(entry.name)
    ? { at, severity: "warning", message, help: "use a name with fewer slashes" }
    : undefined;
}

/** Mirrors `DiskCollector::ValidateDiskConfig`. */
export const diskSize = (text: string): number | undefined => (/^\d+G$/.test(text) ? parseInt(text) : undefined);

const DISKS: Table = {
  readBy: "the agent",
  rules: { other: "yuanrong-custom-resources" },
  title: "disk_resources",
  each: {
    title: "a disk",
    type: "mapping",
    required: ["name", "size", "mountPoints"],
    partial: true,
    fields: {
      name: {},
      mountPoints: {},
      size: {
        unit: {
          name: `whole GB, such as "40G"`,
          parse: diskSize,
          help: (text) => `write "${/^\d+(?= ?(gi?b?)?$)/i.exec(text)?.[0] ?? "…"}G"`,
        },
      },
    },
  },
};

/** Checks `custom_resources` or `disk_resources`. The agent only logs what it cannot parse. */
function checkJson(setting: Entry, name: string, context: ReadContext): void {
  const isDisks = name === "disk_resources";
  const json = jsonIn(setting, isDisks ? "[]" : "{}");
  const label = `the node would start with no ${isDisks ? "disks" : "custom resources"}`;
  const fail = (problem: Problem | undefined): unknown =>
    problem && report(context, "yuanrong-custom-resources", problem);
  const example = isDisks ? `'[{"name": "d", "size": "40G", "mountPoints": "/mnt/d/"}]'` : `"{\\"ssd\\": 5}"`;
  const misshapen = { at: valueSpan(setting), label, help: `write it like ${example}` };
  if (!json)
    fail({ ...misshapen, message: `${name} must be a string that holds JSON, but it is ${describe(setting.value)}` });
  else if (json.fault)
    fail({
      ...json.fault,
      label,
      message: `${name} is not valid JSON: ${json.fault.message.replace("the file", "the text")}`,
    });
  else if (isDisks) checkSettings(json.root, DISKS, context);
  else if (json.root.kind !== "mapping")
    fail({ ...misshapen, message: `the JSON in ${name} must be a map of names to numbers` });
  else {
    context.record(
      DUPLICATE_KEYS,
      json.duplicates.map((one) => ({ ...one, parents: [name] })),
    );
    for (const entry of json.root.entries) {
      fail(findCustomFault(entry));
      if (!namesCards(entry.name)) recordName(entry, { ...json.root, start: setting.value.start }, "worker", context);
    }
  }
}

/** `yr start` accepts any key, so one that is near a setting's name, wherever it stands, was meant for that. */
function checkKey({ name, key }: Entry, merged: boolean, context: ReadContext): void {
  const last = name.slice(name.lastIndexOf(".") + 1);
  const meant = nearest(last.replace(/"$/, ""), SETTING_NAMES);
  if (!meant || name.includes(".env.") || name === keyOf(meant, merged) || name === keyOf(meant, true)) return;
  // Every component takes the bounds, as flags that they all share.
  if (/\.args\.m.._instance_/.test(name) && last === meant) return;
  const right = name.startsWith("--") ? `--${meant}` : keyOf(meant, merged);
  // A key is written relative to its table, so only its last part can be replaced.
  const isRespelt = right === name.slice(0, -last.length) + meant && textOf(key).endsWith(last);
  report(context, "yuanrong-ignored-setting", {
    at: key,
    message: `${quote(name)} sets nothing on the node${name === keyOf(meant) ? ", since the agent is merged into the proxy" : ""}`,
    help: `write ${right}`,
    fix: isRespelt
      ? replaceWith(spanOf(key.file, key.end - last.length, key.end), meant, `write ${meant}`, "unsafe")
      : undefined,
  });
}

/** Checks each setting that one file or one command gives. */
export function checkNodeSettings(settings: NodeSettings, context: ReadContext): void {
  for (const setting of settings.values()) {
    checkKey(setting, isMerged(settings), context);
    const title = SETTING_NAMES.find((name) => setting.name === keyOf(name) || setting.name === keyOf(name, true));
    if (!title || setting.value.kind === "unknown") continue;
    if (title.endsWith("_resources")) checkJson(setting, title, context);
    const isOff = title === "npu_collection_mode" && meansOff(String(scalarValue(setting.value)));
    const off = isOff && { oneOf: ["off"], tolerated: "the node offers no NPU, as with off" };
    checkSettings(
      setting.value,
      { readBy: "openYuanrong", rules: { other: "" }, title, ...ROWS[title], ...off },
      context,
    );
  }
}

/** Checks the settings that bound each other, once a node's layers are joined. If it `isOpen`, no default is sure. */
export function checkNodeBounds(settings: NodeSettings, isOpen: boolean, recorder: Recorder): void {
  const read = (name: string): Entry[] => {
    const setting = findSetting(settings, name);
    const amount = setting && readNodeAmount(setting);
    return setting && typeof amount === "number"
      ? [{ ...setting, name, value: scalarOf(valueSpan(setting), amount) }]
      : [];
  };
  for (const kind of ["cpu", "memory"] as const) {
    const [min, max] = [`min_instance_${kind}_size`, `max_instance_${kind}_size`];
    const fields = {
      [min]: { atMost: [max], outcome: "no function without cards is accepted" },
      [max]: { default: SIZES[kind].max },
    };
    const given = [min, max].flatMap(read);
    const table = {
      readBy: "openYuanrong",
      rules: { other: "yuanrong-node-amount" },
      fields,
      layered: isOpen || !!findSetting(settings, max),
    };
    if (given[0]) checkSettings(mappingOf(given[0].key, given, []), table, recorder);
  }
  const [whole, part] = ["memory_num", "shared_memory_num"].map((name) => read(name)[0]?.value);
  const [wholeMB, partMB] = [Number(scalarValue(whole)), Number(scalarValue(part))];
  if (whole && part && partMB >= wholeMB)
    report(recorder, "yuanrong-shared-memory", {
      at: part,
      message: `the shared memory, ${partMB} MB, must be below the node's ${wholeMB} MB`,
      label: "leaves nothing for functions",
      related: [{ at: whole, message: "this includes the shared memory" }],
      help: `lower it (a third is ${Math.floor(wholeMB / 3)}), or raise memory_num`,
    });
}
