import { convert, numberWithUnit, unitName, unitOf, usableAmount, writeNumber } from "../../formats/amounts.js";
import { isNumberLike } from "../../formats/evidence.js";
import { SEPARATOR } from "../../formats/names.js";
import {
  AMOUNT,
  type AmountEntry,
  FRACTIONAL_OFFER,
  NUMBER,
  SEPARATED_NAME,
  type SeparatedName,
} from "../../formats/topics.js";
import { type Problem, replaceWith, type Rule } from "../../model/finding.js";
import { textOf } from "../../model/source.js";
import { clip, formatNumber, quote } from "../../model/wording.js";
import { TYPOGRAPHIC_QUOTE } from "../../syntax/faults.js";
import { describe, type Entry, type Node, scalarValue, valueSpan } from "../../value/node.js";

/** How to write an amount whose unit is not the one that it is taken in. */
function adviceForUnit(entry: AmountEntry, number: string, unit: string): string {
  const promised = unitOf(entry);
  if (promised) return `convert it to ${unitName(promised)}, and write the bare number`;
  const isCpu = /^cpus?$/i.test(entry.name);
  const inName = isCpu ? "cores" : "gb";
  const amount = convert(Number(number), unit, inName);
  if (amount === undefined) return "write a bare number, in the same unit on the workers and in the requests";
  const name = isCpu ? "cpu_cores" : `${entry.name.toLowerCase()}_gb`;
  return `put the unit in the name, on the workers and in the requests: ${name}: ${formatNumber(amount)}`;
}

function adviceForConversion(entry: AmountEntry, number: string, unit: string): Pick<Problem, "help" | "fix"> {
  const promised = unitOf(entry);
  const converted = promised && convert(Number(number), unit, promised);
  if (!promised || typeof converted !== "number")
    return { help: `amounts have no unit: ${adviceForUnit(entry, number, unit)}` };
  const amount = formatNumber(converted);
  const help = `amounts have no unit: it is in ${unitName(promised)}, so write ${amount}`;
  return { help, fix: writeNumber(entry, amount, "unsafe") };
}

/** A slip of notation or indentation that only shows as an amount which is no number. */
function diagnoseSlip({ name, key, value }: Entry): Problem | undefined {
  const [, resource, amount] = (scalarValue(value) === null && /^([^:=]+)[:=](\S+)$/.exec(name)) || [];
  if (resource) {
    const message = name.includes(":")
      ? `a space is missing after the colon in ${quote(name)}`
      : `${quote(name)} has no colon`;
    const help = `write ${resource}: ${amount}`;
    const isSpelt = name.includes(":") && textOf(key) === name;
    return {
      at: key,
      message,
      help,
      fix: isSpelt ? replaceWith(key, `${resource}: ${amount}`, help, "unsafe") : undefined,
    };
  }
  if (value.kind === "mapping" && /^(limits|requests)$/.test(name)) {
    const help = `write the names and amounts directly under "resources", such as gpu: 2 or memory_gb: 64`;
    return { at: key, message: `a Kubernetes ${quote(name)} block has no meaning here`, help };
  }
  if (!/^(name|description|engine|adapt|labels|worker|gang|strategy|pool|selector|duration)$/.test(name))
    return undefined;
  if (scalarValue(value) === null || isNumberLike(value)) return undefined;
  return {
    at: key,
    message: `${quote(name)} stands under "resources", so it is taken for a resource`,
    help: `move it out, beside "resources"`,
  };
}

function adviceForText(entry: AmountEntry, text: string): Pick<Problem, "help" | "fix"> {
  if (TYPOGRAPHIC_QUOTE.test(text)) return { help: "remove the typographic quotes" };
  if (/^\d+,\d+$/.test(text)) return { help: "write a decimal point for a decimal comma, and no thousands separator" };
  const found = numberWithUnit(text);
  if (!found) return { help: "write a number of 0 or more, without quotes" };
  const { number, unit } = found;
  const promised = entry.unit ? undefined : unitOf(entry);
  if (unit && promised !== unit.toLowerCase() && promised !== `${unit.toLowerCase()}b`)
    return adviceForConversion(entry, number, unit);
  const plain = entry.value.kind === "scalar" && entry.value.plain;
  const why = unit
    ? ": the name already gives the unit"
    : plain
      ? `: PyYAML reads ${text} as text`
      : ", without quotes";
  return { help: `write ${number}${why}`, fix: writeNumber(entry, number, "safe") };
}

function valueProblem(entry: AmountEntry): Problem {
  const value = scalarValue(entry.value);
  const at = valueSpan(entry);
  const subject = `the amount of ${quote(entry.name)}`;
  if (typeof value === "number") {
    const wanted = value < 0 ? "0 or more" : "a finite number";
    return { at, message: `${subject} must be ${wanted}, but it is ${describe(entry.value)}`, help: `write ${wanted}` };
  }
  const message = `${subject} must be a number, but it is ${describe(entry.value)}`;
  if (typeof value === "string") return { at, message, ...adviceForText(entry, value) };
  if (typeof value === "boolean") {
    const number = String(Number(value));
    return { at, message, help: `write ${number} for ${textOf(at)}`, fix: writeNumber(entry, number, "unsafe") };
  }
  return { at, message, help: `write a number after ${quote(entry.name)}` };
}

export const numericValues: Rule<AmountEntry> = {
  id: "numeric-values",
  on: AMOUNT,
  severity: "error",
  fixable: "safe",
  summary: "An amount that is a string, a boolean, null, negative or not finite",
  explanation:
    "Dask 2026.8.0 checks no amount when a worker starts. A string or null on one worker then fails every task " +
    "that asks for that name, NaN never matches, and a negative or infinite amount lifts the limit. YAML is typed " +
    "as PyYAML types it, so 100e9 and 08 are strings. The safe fix keeps the number, and drops a unit only where " +
    "the name has the same one. Converting from another unit is unsafe.",
  check: (entry) => (usableAmount(entry.value) === undefined ? [diagnoseSlip(entry) ?? valueProblem(entry)] : []),
};

export const surprisingNumber: Rule<Node> = {
  id: "surprising-number",
  on: NUMBER,
  severity: "warning",
  summary: "A number that YAML reads as octal or in base sixty",
  explanation:
    "Dask reads YAML with PyYAML (6.0.3), which follows YAML 1.1: a leading zero makes 010 the number 8, and a " +
    "colon makes 1:30 the number 90. Only the author knows which was meant, so there is no fix.",
  check(node) {
    if (node.kind !== "scalar" || typeof node.value !== "number" || node.end - node.start < 3) return [];
    const text = textOf(node);
    if (!/^[-+]?[\d_]+:[\d:._]+$|^\+?0[0-7_]+$/.test(text)) return [];
    const decimal = Number(text.replaceAll("_", ""));
    const read = `${clip(text)} is read as ${node.value}`;
    if (text.includes(":")) {
      return [
        {
          at: node,
          message: `${read}, since a colon means base sixty`,
          help: `write ${node.value} if that is meant`,
        },
      ];
    }
    const help = `write ${decimal} or ${node.value}`;
    return decimal === node.value ? [] : [{ at: node, message: `${read}, since a leading zero means octal`, help }];
  },
};

export const wholeDevices: Rule<Entry> = {
  id: "whole-devices",
  on: FRACTIONAL_OFFER,
  severity: "warning",
  summary: "A fractional number of cards on a worker",
  explanation:
    "A worker has whole devices. Dask 2026.8.0 accepts the fraction, but a task that asks for one card never runs " +
    "on half of one. To share a card, let the requests ask for fractions.",
  *check({ name, value }) {
    const count = scalarValue(value);
    if (typeof count !== "number" || Number.isInteger(count) || !/^[gn]pu(\/.*\/count)?$/i.test(name)) return;
    yield {
      at: value,
      message: `${quote(name)} counts whole devices, but it is ${count}`,
      help: "write the number of cards here, and a fraction in the requests that share one",
    };
  },
};

export const underscoreNames: Rule<SeparatedName> = {
  id: "underscore-names",
  on: SEPARATED_NAME,
  severity: "error",
  fixable: "unsafe",
  summary: "A hyphen or a space in a resource name",
  explanation:
    "The worker-file format joins words with underscores. Dask 2026.8.0 accepts hyphens, so in native layout and " +
    "in an engine's own files this is a warning; but its scheduler tells memory-gb from memory_gb while its config " +
    "loader folds them into one, so an override can rename the resource. Triplets are exempt. The fix renames the " +
    "resource in every worker and request of the run.",
  *check({ name, at, forbidden }) {
    if (!SEPARATOR.test(name)) return;
    const to = name.trim().replace(/[-\s]+/g, "_");
    yield {
      at,
      severity: forbidden ? "error" : "warning",
      message: `the resource name ${quote(name)} holds a ${name.includes("-") ? "hyphen" : "space"}`,
      help: `write ${quote(to)}, on the workers and in the requests`,
      rename: { from: name, to },
    };
  },
};
