// Rules on a node's settings.
import { type Problem, replaceWith, type Rule, type RuleInfo } from "../../../model/finding.js";
import { spanOf, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { looksLikeTriplet } from "../../../model/triplet.js";
import { quote } from "../../../model/wording.js";
import { describe, type Entry, valueSpan } from "../../../value/node.js";
import { VERIFIED_VERSION } from "../amounts.js";
import { namesCards } from "../card-key.js";
import { readNodeAmount, customAmount, keyOf, SETTING_NAMES } from "../node/settings.js";
import {
  FAULTY_OVERRIDE,
  type FaultyOverride,
  type JoinedNode,
  NODE,
  NODE_SETTING,
  type WrittenSetting,
} from "../topics.js";

export const yuanrongNodeAmount: RuleInfo = {
  id: "yuanrong-node-amount",
  severity: "error",
  fixable: "unsafe",
  summary: "A node's `cpu_num`, `memory_num` or `shared_memory_num` that is not a usable number",
  explanation:
    "`cpu_num` is in millicores, up to 1000000, and the other two are in MB. `yr start` pastes each into a TOML " +
    `template, so \`4000\` and \`"4000"\` both work, and \`"8GB"\` stops the node from starting. An amount so ` +
    `small that it looks like cores or GB is a warning. ${VERIFIED_VERSION}`,
};

export const yuanrongSharedMemory: Rule<JoinedNode> = {
  id: "yuanrong-shared-memory",
  on: NODE,
  severity: "error",
  summary: "A node's shared memory that is not below its whole memory",
  explanation:
    "`shared_memory_num` is the part of `memory_num` that is kept for data objects, and functions get the rest. " +
    `It must be below the whole, and is a third by default. ${VERIFIED_VERSION}`,
  *check({ settings }) {
    const [whole, part] = [settings.get(keyOf("memory_num")), settings.get(keyOf("shared_memory_num"))];
    if (!whole || !part) return;
    const [wholeMB, partMB] = [readNodeAmount(whole), readNodeAmount(part)];
    if (typeof wholeMB !== "number" || typeof partMB !== "number" || partMB < wholeMB) return;
    yield {
      at: valueSpan(part),
      message: `the shared memory, ${partMB} MB, must be below the node's ${wholeMB} MB`,
      label: "leaves nothing for functions",
      related: [{ at: valueSpan(whole), message: "this includes the shared memory" }],
      help: `lower it (a third is ${Math.floor(wholeMB / 3)}), or raise memory_num`,
    };
  },
};

export const yuanrongCollection: RuleInfo = {
  id: "yuanrong-collection",
  severity: "error",
  fixable: "unsafe",
  summary: "An unknown `npu_collection_mode`, or a `gpu_collection_enable` that is not true or false",
  explanation:
    "A node detects its cards when it starts. `npu_collection_mode` is `count`, `hbm`, `sfmd`, `topo`, `all` (the " +
    "default) or `off`. With any other value the node starts, says nothing, and offers no NPU. " +
    `\`gpu_collection_enable\` is \`true\` or \`false\` (the default), and the agent refuses anything else. ${VERIFIED_VERSION}`,
};

const ALL_LOST = "the node would start with no custom resources";

function* checkEntry(entry: Entry): Iterable<Problem> {
  if (customAmount(entry) === undefined) {
    yield {
      at: valueSpan(entry),
      message: `the amount of ${quote(entry.name)} must be a number of 0 or more, but it is ${describe(entry.value)}`,
      label: "the node would not offer it",
      help: "write a bare number, with no quotes and no unit",
    };
  } else if (looksLikeTriplet(entry.name)) {
    yield {
      at: entry.key,
      severity: "warning",
      message: `${quote(entry.name)} among custom resources gives the node no cards`,
      help: "remove it: a node detects its cards, by npu_collection_mode and gpu_collection_enable",
    };
  } else if (namesCards(entry.name)) {
    yield {
      at: entry.key,
      severity: "warning",
      message: `no request can use ${quote(entry.name)}, since a name of three parts asks for cards`,
      help: "use a name with fewer slashes",
    };
  }
}

export const yuanrongCustomResources: Rule<WrittenSetting> = {
  id: "yuanrong-custom-resources",
  on: NODE_SETTING,
  severity: "error",
  summary: "A node's `custom_resources` that is not a string holding a JSON map of names to numbers",
  explanation:
    "The agent parses this string as JSON. If that fails, or an amount is not a number, it only writes a line to " +
    "its log, and the node starts without the resources. A TOML table fails too, since `yr start` passes it on in " +
    `Python's notation. ${VERIFIED_VERSION}`,
  *check({ setting, custom }) {
    if (!custom) return;
    if (custom.kind === "map") {
      for (const entry of custom.map.entries) yield* checkEntry(entry);
    } else if (custom.kind === "broken") {
      const { at, message, help } = custom.fault;
      const cause = message.replace("the file", "the text");
      yield { at, message: `custom_resources is not valid JSON: ${cause}`, label: ALL_LOST, help };
    } else {
      const message =
        custom.kind === "not-text"
          ? `custom_resources must be a string that holds JSON, but it is ${describe(setting.value)}`
          : "the JSON in custom_resources must be a map of names to numbers";
      yield { at: valueSpan(setting), message, label: ALL_LOST, help: `write it like "{\\"ssd\\": 5}"` };
    }
  },
};

/** The usual cause is text with no quotes left around it once the shell has taken its own. */
function advice(text: string, fault: Problem): string {
  const [, key, value] = /^([\w.-]+)=([^"'[\s].{0,80})$/.exec(text) ?? [];
  if (!key || !value || value.includes("'") || /^[\d,]+$/.test(value)) return fault.help;
  if (value.startsWith("{") && !value.includes('":'))
    return `${fault.help}; inside single quotes, the shell keeps them`;
  return `text needs quotes of its own, inside the shell's: -s '${key}=${JSON.stringify(value)}'`;
}

export const yuanrongOverride: Rule<FaultyOverride> = {
  id: "yuanrong-override",
  on: FAULTY_OVERRIDE,
  severity: "error",
  summary: "A `yr start -s` that is not a TOML key and value, or that repeats a key",
  explanation:
    "`yr start` joins all its `-s` arguments into one TOML document, and stops if that does not parse. So text needs " +
    `quotes that survive the shell, and no key may come twice. ${VERIFIED_VERSION}`,
  *check(override) {
    if (override.kind === "broken") {
      const { word, fault } = override;
      const message = `yr start refuses ${quote(word.text)}, which is not a TOML key and value`;
      yield { at: word.at, message, help: advice(word.text, fault) };
    } else {
      const { first, setting } = override;
      const related = [{ at: first.key, message: "first set here" }];
      yield { at: setting.key, message: `yr start refuses a second ${quote(setting.name)}`, related, help: "keep one" };
    }
  },
};

export const yuanrongIgnoredSetting: Rule<WrittenSetting> = {
  id: "yuanrong-ignored-setting",
  on: NODE_SETTING,
  severity: "warning",
  fixable: "unsafe",
  summary: "A node's resource setting that is misspelt, or sits where openYuanrong does not look",
  explanation:
    "`yr start` accepts any key. The amounts belong under `values`, and the collection settings and " +
    "`custom_resources` under `function_agent.args`. With `--function-proxy-merge-process-enable` no separate agent " +
    `runs, and those belong under \`function_proxy.args\`. ${VERIFIED_VERSION}`,
  *check({ setting: { name, key }, merged }) {
    const last = name.slice(name.lastIndexOf(".") + 1);
    const near = nearest(last.replace(/"$/, ""), SETTING_NAMES);
    const meant = SETTING_NAMES.find((known) => known === near);
    if (!meant || name.includes(".env.") || name === keyOf(meant, merged) || name === keyOf(meant, true)) return;
    const right = keyOf(meant, merged);
    // A key is written relative to its table, so only its last part can be replaced.
    const isRespelt = right === name.slice(0, -last.length) + meant && textOf(key).endsWith(last);
    const because = name === keyOf(meant) ? ", since the agent is merged into the proxy" : "";
    yield {
      at: key,
      message: `${quote(name)} sets nothing on the node${because}`,
      help: `write ${right}`,
      fix: isRespelt
        ? replaceWith(spanOf(key.file, key.end - last.length, key.end), meant, `write ${meant}`, "unsafe")
        : undefined,
    };
  },
};
