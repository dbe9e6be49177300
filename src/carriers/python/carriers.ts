import { holdsAny } from "../../syntax/clues.js";
import { NOTEBOOK_EXTENSION, PYTHON_EXTENSIONS } from "../../syntax/file-types.js";
import type { Carrier } from "../reader.js";

export function mayRunCommands(code: string): boolean {
  if (holdsAny(code, ["subprocess", "BashOperator", "SSHOperator", "PodOperator"])) return true;
  return holdsAny(code, ["system", "popen"]) && /\b(system|popen)\b(?<=(?:os\.|import [\w ,]{0,80})\w+)/.test(code);
}

export function isDatabricksSource(text: string): boolean {
  return text.startsWith("# Databricks notebook source");
}

export const PYTHON_CARRIERS: readonly Carrier[] = [
  {
    formats: PYTHON_EXTENSIONS,
    prose: "python",
    yields: ["code", "script"],
    holdsCommands: ({ file }) => mayRunCommands(file.text) || isDatabricksSource(file.text),
    embeds: ({ file, format }) => PYTHON_EXTENSIONS.includes(format) && file.text.includes("import "),
    load: async () => (await import("../python.js")).extract,
  },
  {
    formats: [NOTEBOOK_EXTENSION],
    yields: ["code", "script"],
    embeds: ({ file }) =>
      /%%(configure|(write)?file|scala)\b/.test(file.text) ||
      (file.cells && file.text.includes("import ")) ||
      file.cells?.[0]?.language === "scala",
    load: async () => (await import("../notebook/extract.js")).extract,
  },
];
