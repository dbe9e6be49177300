import { holdsAny } from "../../syntax/clues.js";

export function mayRunCommands(code: string): boolean {
  if (holdsAny(code, ["subprocess", "BashOperator", "SSHOperator", "PodOperator"])) return true;
  return holdsAny(code, ["system", "popen"]) && /\b(system|popen)\b(?<=(?:os\.|import [\w ,]{0,80})\w+)/.test(code);
}

export function isDatabricksSource(text: string): boolean {
  return text.startsWith("# Databricks notebook source");
}
