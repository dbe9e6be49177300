import { type SourceFile, spanOf } from "../../model/source.js";
import { madeWord, replaceIn, type Word } from "../../model/word.js";
import { isDatabricksSource } from "./detect.js";

/** The `%sh` cells of a Databricks notebook that was saved as Python source, where each line is a `# MAGIC` comment. */
export function databricksShells(file: SourceFile): Word[] {
  if (!isDatabricksSource(file.text)) return [];
  return Array.from(
    file.text.matchAll(/^# MAGIC %sh\b(?: -e)?(.*(?:\r?\n# MAGIC.*)*)/gm),
    ({ 0: cell, 1: text = "", index }) => {
      const end = index + cell.length;
      return replaceIn(madeWord(text, spanOf(file, end - text.length, end)), /^# MAGIC ?/gm, () => "");
    },
  );
}
