import { mentionsAny } from "../../syntax/clues.js";
import type { Plugin } from "../plugin.js";

const COMMAND = /helm[^\n]*\b(install|upgrade|template)\b/i;

/** The `helm` commands of any script, which say what is laid over what. */
export const helm: Plugin = {
  readers: [
    {
      input: "script",
      detect: ({ file }) => mentionsAny(file.text, ["helm"]) && COMMAND.test(file.text),
      load: () => import("./command.js"),
    },
  ],
  rules: [],
};
