// The rules on what keeps a file, or a part of one, from being read and checked.
import { BROKEN_CONTINUATION, DUPLICATE_KEYS, SYNTAX_FAULT } from "../../carriers/topics.js";
import { cureFor } from "../../model/cures.js";
import { SKIPPED } from "../../model/fact.js";
import { type AnyRule, type Problem, replaceWith, type Rule, type RuleInfo } from "../../model/finding.js";
import { lineOf, lineSpan, type SourceFile, spanOf, textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { clip, quote } from "../../model/wording.js";
import { mergeConflict } from "../../syntax/faults.js";
import type { BrokenContinuation } from "../../syntax/shell/breaks.js";
import { type Duplicate, entriesOf, itemsOf, type Node } from "../../value/node.js";
import {
  IDLE_SUPPRESSION,
  type IdleSuppression,
  UNJUDGED_REQUEST,
  UNREAD_FILE,
  UNRECOGNIZED_FILE,
  type Unverified,
} from "../topics.js";

/** Each parser words its own faults. */
export const syntax: Rule<Problem> = {
  id: "syntax",
  on: SYNTAX_FAULT,
  severity: "error",
  summary: "Text that does not parse",
  explanation:
    "The file cannot be read as YAML, JSON or whichever format it has, or it is past one of the size limits. " +
    "Worker files must also suit Dask's loader (PyYAML 6.0.3), which refuses tabs outside quotes and comments, " +
    "unknown tags, UTF-16 and, in a file that it loads itself, a second document. While a worker file is broken, " +
    "a request that fits nowhere else is unknown.",
  check: (problem) => [mergeConflict(problem.at.file) ?? problem],
};

export const brokenContinuation: Rule<BrokenContinuation> = {
  id: "broken-continuation",
  on: BROKEN_CONTINUATION,
  severity: "warning",
  fixable: "unsafe",
  summary: "A blank after the backslash that should continue a launch command",
  explanation:
    "A backslash continues a command only if it is the last character of its line. Before a blank, it makes that " +
    "blank part of an argument, and the command ends with the line: the options on the next lines never reach it. " +
    "YAML's `>` and plain values have the same effect, since they turn the line break into a blank. What was cut off " +
    "is unknown to the other rules. Checked against Bash 5.2.",
  *check({ at, before }) {
    if (before === "option") {
      yield {
        at,
        message: "a blank follows this backslash, so the next option gets a leading blank and is not recognised",
        help: "remove the backslash",
        fix: replaceWith(at, "", "remove the backslash", "unsafe"),
      };
      return;
    }
    const message = "a blank follows this backslash, so the command ends here and the next line's options are lost";
    if (before === "comment")
      yield { at, message, help: "move the comment above the command, and end the line with the backslash" };
    else yield { at, message, help: "remove the blank", fix: replaceWith(at, "\\", "remove the blank", "unsafe") };
  },
};

const RESOURCE_WORD =
  /^(resources?|mem|memory|cpus?|v?cores?|[gn]pus?|fpgas?|n?threads|n?workers|executors|replicas|instances|processes|nprocs|heap|overhead|allocation|minimum|maximum|master|queue|walltime|spill|terminate)$/;
/** Whatever stands directly under one of these concerns resources or placement. */
const RESOURCE_BLOCK = /(resources|limits|requests|capacity|allocatable|selector|adapt|adaptive|memory|bundles)$/i;

function concernsResources({ lost, parents = [] }: Duplicate): boolean {
  // Hadoop's file systems have threads and maximums of their own.
  if (lost.name.startsWith("spark.hadoop.fs.")) return false;
  const words = lost.name.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/);
  const named = words.some((word) => RESOURCE_WORD.test(word.toLowerCase())) || /deploy.?mode/i.test(lost.name);
  return named || RESOURCE_BLOCK.test(parents[0] ?? "");
}

/** Whether all that one value says, another says too. */
function isKeptIn(lost: Node, winner: Node | undefined): boolean {
  if (lost.kind === "scalar") return winner?.kind === "scalar" && winner.value === lost.value;
  if (lost.kind === "sequence") return lost.items.every((item, index) => isKeptIn(item, itemsOf(winner)[index]));
  const kept = new Map(entriesOf(winner).map(({ name, value }) => [name, value]));
  return entriesOf(lost).every(({ name, value }) => isKeptIn(value, kept.get(name)));
}

function matters(duplicate: Duplicate): boolean {
  const { lost, winner } = duplicate;
  if (lost.name !== winner.name) return true;
  return !isKeptIn(lost.value, winner.value) && (lost.value.kind !== "scalar" || concernsResources(duplicate));
}

export const misspeltVariable: RuleInfo = {
  id: "misspelt-variable",
  severity: "warning",
  fixable: "unsafe",
  summary: "A shell variable that is set nowhere, one slip from one that the script or Slurm sets",
  explanation:
    "The shell puts nothing in its place, so an option loses its value or takes the next word for it. The variable may " +
    "come from the caller, so this is a warning; `${NAME:?}` says that it does. Checked against Bash 5.2.",
};

export const sizeSlip: AnyRule = {
  id: "size-slip",
  severity: "warning",
  fixable: "unsafe",
  weak: "weakest",
  summary: "A size whose name looks misspelt, whose unit cannot be meant, or that is above its upper bound",
  explanation:
    "Many tools drop a key that they do not know, and then use their default. This goes by the text of a file that " +
    "concerns an engine, so it also covers wrappers and charts whose settings are in no table. A program or a script " +
    "that uses its own spelling more than once is left alone. The wrong units are `Mi` on CPUs, `Gi` for Spark or " +
    "Docker, one that the key's name already gives, one that leaves a few MiB, and none where the same key elsewhere " +
    "has one. The bounds are a minimum and its maximum, and a request and its limit.",
};

export const outlyingSize: AnyRule = {
  id: "outlying-size",
  severity: "warning",
  weak: "weakest",
  crossFile: true,
  summary: "A size that dwarfs every other in its file, and that no known machine has room for",
  explanation:
    "A zero too many or a wrong unit leaves a valid size, for which a job waits for ever. The sizes in a file's text " +
    "are weighed on one scale, of 2 GiB to a CPU and 8 CPUs to a GPU, and the largest is reported if it is 20 times " +
    "the next. It must be at least 20 GiB, 10 CPUs or 65 GPUs, and in a batch job 320 GiB or 160 CPUs. A file's only " +
    "size is compared with those of the other files from 80 GiB or 40 CPUs, and always reported from 400 GiB or 200 " +
    "CPUs. A pool that has room for it, or another file whose largest size is about the same, shows that it is meant.",
};

export const duplicateKey: Rule<readonly Duplicate[]> = {
  id: "duplicate-key",
  on: DUPLICATE_KEYS,
  severity: "warning",
  summary: "A key written twice",
  explanation:
    "YAML and JSON loaders keep the last value and say nothing, so a repeated block discards the whole of the " +
    "first. Dask 2026.8.0 also folds resource names that differ only in hyphens and underscores into one, and " +
    "there the first wins. A repeat is reported if it changes a setting of resources, or drops a block.",
  *check(duplicates) {
    for (const { lost, winner } of duplicates.filter(matters)) {
      const text = textOf(winner.value);
      const kept = winner.value.kind === "scalar" && text !== "" ? ` (${clip(text, 40)})` : "";
      const wins = `value${kept}, on line ${lineOf(winner.key)}, wins`;
      const twins = lost.name !== winner.name;
      yield {
        at: twins ? lost.key : winner.key,
        message: twins
          ? `Dask takes ${quote(lost.name)} and ${quote(winner.name)} for one key; the first ${wins}`
          : `${quote(lost.name)} is written twice; the last ${wins}`,
        label: twins ? "this is lost" : "this wins",
        related: [twins ? { at: winner.key, message: "this wins" } : { at: lost.key, message: "this is lost" }],
        help: lost.value.kind === "scalar" ? "remove one of the two" : "merge the two blocks into one",
      };
    }
  },
};

export const unverified: Rule<Unverified> = {
  id: "unverified",
  on: [UNREAD_FILE, SKIPPED, UNJUDGED_REQUEST],
  severity: "error",
  crossFile: true,
  summary: "A request with no verdict, or resource settings that were not read; off unless --strict is given",
  explanation:
    "A run without errors says only that nothing was found in what could be read and judged. This rule makes the " +
    "rest a finding: a request whose verdict is unknown or unchecked, and a skipped file that holds resource " +
    "settings. A request that needs no pool, as under Spark's local master, counts as checked. The rule is off " +
    "unless --strict, --rule or the config gives it a level.",
  *check({ at, reason, request, isWholeFile }) {
    const suppress = "or suppress this rule here";
    if (!request) {
      const help = `state its sizes in a worker or request file, or render it and pipe the text in, ${suppress}`;
      yield { at, message: `this ${isWholeFile ? "file" : "line"} was not read: ${reason}`, help };
    } else {
      const cure =
        request.verdict === "unchecked"
          ? "describe the workers that run it in a worker file"
          : (cureFor(reason) ?? "supply what is missing");
      yield { at, message: `${quote(request.name)} has no verdict: ${reason}`, help: `${cure}, ${suppress}` };
    }
  },
};

export const unrecognizedFile: Rule<SourceFile> = {
  id: "unrecognized-file",
  on: UNRECOGNIZED_FILE,
  severity: "error",
  summary: "A file named on the command line that is nothing resource-lint knows",
  explanation:
    "Passing a file that was never checked would be a silent pass. A directory walk leaves other tools' files " +
    "alone, so name the directory if it holds a mixture.",
  *check(file) {
    const binary = file.text.includes("\0");
    const what = binary ? "binary" : file.text.trim() === "" ? "empty" : "of no kind that resource-lint knows";
    yield {
      at: spanOf(file, 0, binary ? 0 : textOf(lineSpan(file, 1)).trimEnd().length),
      message: `this file is ${what}, so nothing in it was checked`,
      help:
        `a worker file is YAML with "resources" at the root, and a request file is JSON with "requests"; ` +
        "to pass over other files, name their directory",
    };
  },
};

export const unusedSuppression: Rule<IdleSuppression> = {
  id: "unused-suppression",
  on: IDLE_SUPPRESSION,
  severity: "warning",
  fixable: "unsafe",
  summary: "A suppression that suppresses nothing",
  explanation:
    "A stale suppression hides the next real finding at that place, and a misspelt one never worked. There is no " +
    "warning for a rule that is turned off, nor for one that compares files when the run had nothing to compare.",
  *check({ rule, at, known }) {
    if (rule === null || known.includes(rule)) {
      const message = `there is no ${rule === null ? "" : `${quote(rule)} `}finding here to suppress`;
      yield { at, message, help: "remove the suppression" };
      return;
    }
    const meant = nearest(rule, known);
    const help = meant ? `did you mean ${quote(meant)}?` : "`resource-lint rules` lists the ids";
    yield { at, message: `there is no rule ${quote(rule)}, so this suppresses nothing`, help };
  },
};
