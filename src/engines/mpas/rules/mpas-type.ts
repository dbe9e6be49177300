import type { Rule } from "../../../model/finding.js";
import { quote } from "../../../model/wording.js";
import { type IniOption, valueAt } from "../../../syntax/ini.js";
import { hasWrongType } from "../config.js";
import { VERIFIED_VERSION } from "../options.js";
import { type MpasOption, OPTION } from "../topics.js";
import { mpasInterpolation } from "./mpas-interpolation.js";

function advice(text: string, option: IniOption, otherwise: string): string {
  if (option.lines.length > 1) return "the indented line below continues this value; remove its indentation";
  if (/[#;]/.test(text)) return "there are no inline comments; give the comment a line of its own";
  if (/^["'“‘]/.test(text)) return "remove the quotes";
  const whole = /^(\d+)[.,]0*$/.exec(text)?.[1];
  return whole && !text.endsWith(",000") ? `write ${whole}` : otherwise;
}

export const mpasType: Rule<MpasOption> = {
  id: "mpas-type",
  severity: "error",
  fixable: "unsafe",
  summary: "A task or thread count that is not a whole number, or a `useNcclimo` that is not a boolean",
  explanation:
    'MPAS-Analysis reads these options with Python\'s `int()`, and stops on anything else: `8.0`, `"8"`, `2*4` or ' +
    "an empty value. There are no inline comments, so `8 # cores` fails too, and a line indented deeper than an " +
    `option becomes part of its value. ${VERIFIED_VERSION}`,
  on: OPTION,
  unless: [mpasInterpolation],
  *check({ option, setting }) {
    if (setting?.value.kind !== "text" || !hasWrongType(setting)) return;
    const { name } = setting;
    const { text } = setting.value;
    const isFlag = name === "useNcclimo";
    const found =
      text === ""
        ? "empty"
        : /^".*"$/.test(text)
          ? `${quote(text.slice(1, -1))}, in quotes`
          : quote(text.replaceAll("\n", " "));
    yield {
      at: valueAt(option),
      message: `${name} must be ${isFlag ? "True or False" : "a whole number"}, but it is ${found}`,
      help: advice(text, option, isFlag ? "write True or False" : "write a whole number, such as 4"),
    };
  },
};
