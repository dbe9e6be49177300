// The tables of a function's options and of a node's settings.
import generated from "../../../tables/yuanrong.json" with { type: "json" };
import type { Recorder } from "../../model/fact.js";
import type { Problem } from "../../model/finding.js";
import { isTestFile, type Span } from "../../model/source.js";
import { formatNumber } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import type { Setting, Table } from "../../settings/table.js";
import { type Call, type Entry, mappingOf, type Node, scalarValue } from "../../value/node.js";
import { dottedNames, makerOf, type Program } from "../../value/program.js";
import { DEFAULT_SIZE } from "./amounts.js";
import { largestAllowed, meansOff, NPU_MODES, numberIn, type SettingName } from "./node/settings.js";

const readBy = "openYuanrong";

/** The keys of a place that takes a function's sizes. */
export const SIZE_KEYS = {
  readBy,
  rules: { other: "yuanrong-host-name" },
  partial: true,
  subject: /cpu|[gn]pu|mem|resource/i,
  onUnknown: "ignores",
} as const;

function optionsTable(call: Call | undefined): Table | undefined {
  const title = /^yr\.(?:config\.)?(\w+Options)$/.exec(dottedNames(call?.callee)[0] ?? "")?.[1] ?? "";
  const rows = generated.tables[title];
  return rows && { ...rows, ...SIZE_KEYS, title, misplaced: { memory_limit: "write mem_limit" } };
}

/** A dataclass refuses a keyword that it lacks, and takes any attribute without a word. */
export function checkOptionNames({ file, calls, changes }: Program, recorder: Recorder): void {
  if (isTestFile(file)) return;
  for (const call of calls) {
    const table = call.file === file && optionsTable(call);
    if (table) checkSettings(call.keywords, { ...table, onUnknown: "refuses" }, recorder);
  }
  for (const change of changes) {
    if (change.kind !== "member" || change.key.kind !== "scalar" || change.at.file !== file) continue;
    const { key, value } = change;
    const table = optionsTable(makerOf(change.object));
    if (table) checkSettings(mappingOf(key, [{ name: String(key.value), key, value }], []), table, recorder);
  }
}

/** Whether a limit is refused beside the amount that it caps. A limit of 0 is that amount. */
export function checkLimit(kind: string, limit: Entry, asked: Entry | undefined, recorder: Recorder): boolean {
  const name = asked?.name ?? kind;
  const fields = { [name]: { default: DEFAULT_SIZE }, [limit.name]: { least: 0, also: [0], atLeast: [name] } };
  const given = mappingOf(limit.key, asked ? [asked, limit] : [limit], []);
  return checkSettings(given, { readBy, rules: { other: "yuanrong-limit" }, fields }, recorder).length > 0;
}

function amountRow(name: SettingName): Setting {
  const isCpu = name === "cpu_num";
  const [unit, larger, scale] = isCpu ? ["millicores", "cores", 1000] : ["MB", "GB", 1024];
  const help = (text: string): string => {
    const [, size, isLarger] = /^(\d{1,6}) ?(?:(gi?b?|cores?)|mi?b?)$/i.exec(text) ?? [];
    const example = isCpu ? "4000 for 4 cores" : "8192 for 8 GB";
    return size ? `write ${Number(size) * (isLarger ? scale : 1)}` : `write a number such as ${example}`;
  };
  // A `cpu_num` of 1 is the documented way to make a master run nothing, and no machine has a round 100 cores.
  const findWrongUnit = (at: Span, amount: number): Problem[] => {
    const isSmall = isCpu
      ? amount > 1 && amount < 300 && amount % 50 !== 0
      : name === "memory_num" && amount > 0 && amount <= 256;
    const advice = `if ${amount} meant ${larger}, write ${formatNumber(amount * scale)}`;
    return isSmall ? [{ at, severity: "warning", message: `${name} is in ${unit}, not ${larger}`, help: advice }] : [];
  };
  return {
    unit: { name: `a number of ${unit}`, parse: (_, value) => numberIn(value), help },
    least: 0,
    most: largestAllowed(name),
    validate: (at) => findWrongUnit(at, numberIn(scalarValue(at)) ?? 0),
  };
}

/** Checks one of a node's settings. An empty value is left off the agent's command line, so the default holds. */
export function checkNodeSetting(name: SettingName, value: Node, recorder: Recorder): void {
  const rows: Partial<Record<SettingName, Setting>> = {
    gpu_collection_enable: { oneOf: ["true", "false"], also: [""] },
    npu_collection_mode: meansOff(String(scalarValue(value)))
      ? { oneOf: ["off"], tolerated: "the node offers no NPU, as with off" }
      : { oneOf: [...NPU_MODES, "off"], also: [""], outcome: "the node offers no NPU" },
  };
  const isAmount = name.endsWith("_num");
  const rules = { other: isAmount ? "yuanrong-node-amount" : "yuanrong-collection" };
  const row = isAmount ? amountRow(name) : rows[name] && { ...rows[name], type: "string" as const, converts: true };
  checkSettings(value, { readBy, rules, title: name, ...row }, recorder);
}
