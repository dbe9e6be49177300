import { replaceWith, type Rule } from "../../../model/finding.js";
import { spanOf, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { keyOf, SETTING_NAMES } from "../node/settings.js";
import { NODE_SETTING, type WrittenSetting } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongIgnoredSetting: Rule<WrittenSetting> = {
  id: "yuanrong-ignored-setting",
  on: NODE_SETTING,
  severity: "warning",
  fixable: "unsafe",
  summary: "A node's resource setting that is misspelt, or sits where openYuanrong does not look",
  explanation:
    "`yr start` accepts any key. The amounts belong under `values`, and the collection settings and " +
    "`custom_resources` under `function_agent.args`. With `--function-proxy-merge-process-enable` no separate agent " +
    `runs, and those belong under \`function_proxy.args\`. ${CHECKED}`,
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
