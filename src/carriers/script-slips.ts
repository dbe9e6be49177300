// The slips that are no engine's own, and are reported only in a script that some engine's reader has taken.
import { type Recorder, report } from "../model/fact.js";
import type { Problem } from "../model/finding.js";
import { append, memoized } from "../model/lists.js";
import { type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import { fold, isSlip, isSwap, MOST_CANDIDATES } from "../model/spelling.js";
import type { ScriptInput } from "./input.js";
import { COMPOSE_SERVICES } from "./topics.js";

/** What shells and schedulers set. */
const PROVIDED =
  /^(HOME|USER(NAME)?|PWD|HOST(NAME)?|SHELL|RANDOM|SECONDS|[EG]?U?ID|TMPDIR|\w*PATH|(SLURM|PBS|LSB)_\w+)$/;

/** Those by which a batch job learns its size. */
const JOB_SIZES =
  "SLURM_CPUS_PER_TASK SLURM_CPUS_ON_NODE SLURM_JOB_CPUS_PER_NODE SLURM_GPUS_PER_TASK SLURM_GPUS_PER_NODE SLURM_GPUS_ON_NODE SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_NTASKS SLURM_NTASKS_PER_NODE SLURM_NNODES SLURM_JOB_NUM_NODES".split(
    " ",
  );

interface LoneVariables {
  /** Those that are assigned, each with its first place, and whether that is all that happens to it. */
  readonly assigned: readonly { readonly at: Span; readonly isUnused: boolean }[];
  /** Those that are only ever expanded, each with how often. */
  readonly unset: ReadonlyMap<string, number>;
}

/** It goes by the text, so that any other mention of a name, even in a comment, counts as setting and using it. */
const findLoneVariables = memoized((file: SourceFile): LoneVariables => {
  const mentions = new Map<string, RegExpExecArray[]>();
  for (const match of file.text.matchAll(/(\$\{?|-)?\b([A-Za-z_]\w*)(=)?/g)) append(mentions, match[2] ?? "", match);
  const [assigned, unset] = [[] as LoneVariables["assigned"][number][], new Map<string, number>()];
  for (const [name, all] of mentions) {
    const own = all.filter(([, before, , after]) => !before && after);
    const at = own[0] && spanOf(file, own[0].index, own[0].index + name.length);
    if (all.every(([, before]) => before?.startsWith("$"))) unset.set(name, all.length);
    else if (at) assigned.push({ at, isUnused: own.length === all.length });
  }
  return { assigned: assigned.slice(0, MOST_CANDIDATES), unset };
});

/** Whether a name drops, adds or swaps a letter inside another. NNODES, NGPUS and GPU_IDS are no such slips of NODES, NCPUS and GPU_ID. */
function isInnerSlip(name: string, other: string): boolean {
  const hasEnds =
    name.slice(0, 2) === other.slice(0, 2) && name.replace(/S(?=_|$)/gi, "") !== other.replace(/S(?=_|$)/gi, "");
  return hasEnds && fold(name) !== fold(other) && (name.length !== other.length || isSwap(name, other));
}

/**
 * For the name in an expansion whose value is not known. If another file `mayHaveSet` it, or the variable that it
 * resembles is in use, it takes a surer slip, made once.
 */
export function findMisspeltVariable(at: Span, mayHaveSet: boolean): Problem | undefined {
  const [name, lone] = [textOf(at), findLoneVariables(at.file)];
  if (!lone.unset.has(name)) return undefined;
  const size = JOB_SIZES.find((one) => isSlip(name, one) && isInnerSlip(name, one));
  if (size) return { at, message: `Slurm sets no ${name}`, help: `did you mean "${size}"?` };
  const isMeant = ({ at: one, isUnused }: LoneVariables["assigned"][number]): boolean =>
    one.start < at.start &&
    isSlip(name, textOf(one)) &&
    ((isUnused && !mayHaveSet) || (lone.unset.get(name) === 1 && isInnerSlip(name, textOf(one))));
  const { at: set, isUnused } = (!PROVIDED.test(name) && lone.assigned.find(isMeant)) || {};
  // `nodes=$NODES` hands a variable on under another name.
  if (!set || at.file.text.slice(set.start).split("\n", 1)[0]?.slice(textOf(set).length).includes(name))
    return undefined;
  return {
    at,
    message: `${name} is set nowhere in this file, while ${textOf(set)} is set${isUnused ? " and never used" : ""}`,
    related: [{ at: set, message: "set here" }],
    help: `did you mean "${textOf(set)}"?`,
  };
}

export function recordScriptSlips({ commands, environment, container }: ScriptInput, recorder: Recorder): void {
  if (container?.services) recorder.record(COMPOSE_SERVICES, container.services);
  const words = [
    ...commands.flatMap(({ args, launcher }) => (launcher ? [launcher.options, ...args] : args)),
    ...Array.from(environment.values(), ({ value }) => value),
  ];
  const seen = new Set<string>();
  for (const { at, reason } of words.flatMap(({ value, pieces }) => (value === undefined ? pieces : []))) {
    const name = reason && /^\$\{?([A-Za-z_]\w+)\}?$/.exec(textOf(at))?.[1];
    if (!name || seen.has(name) || seen.add(name).size > MOST_CANDIDATES) continue;
    const start = at.start + textOf(at).indexOf(name);
    const problem = findMisspeltVariable(spanOf(at.file, start, start + name.length), !!reason.cause);
    if (problem) report(recorder, "misspelt-variable", problem);
  }
}
