// The slips that are no engine's own, and are reported only in a script that some engine's reader has taken.
import { type Recorder, report } from "../model/fact.js";
import { append } from "../model/lists.js";
import { type SourceFile, type Span, spanOf, textOf } from "../model/source.js";
import { isSlip, MOST_CANDIDATES } from "../model/spelling.js";
import type { ScriptInput } from "./input.js";
import { COMPOSE_SERVICE } from "./topics.js";

/** What shells and schedulers set. */
const PROVIDED =
  /^(HOME|USER(NAME)?|PWD|HOST(NAME)?|SHELL|RANDOM|SECONDS|[EG]?U?ID|TMPDIR|\w*PATH|(SLURM|PBS|LSB)_\w+)$/;

interface LoneVariables {
  /** Those that are only ever assigned, each with its first place. */
  readonly unused: readonly Span[];
  /** Those that are only ever expanded. */
  readonly unset: ReadonlySet<string>;
}

const found = new WeakMap<SourceFile, LoneVariables>();

/** It goes by the text, so that any other mention of a name, even in a comment, counts as setting and using it. */
function findLoneVariables(file: SourceFile): LoneVariables {
  const mentions = new Map<string, RegExpExecArray[]>();
  for (const match of file.text.matchAll(/(\$\{?|-)?\b([A-Za-z_]\w*)(=)?/g)) append(mentions, match[2] ?? "", match);
  const [unused, unset] = [[] as Span[], new Set<string>()];
  for (const [name, all] of mentions) {
    const start = all[0]?.index ?? 0;
    if (all.every(([, before]) => before?.startsWith("$"))) unset.add(name);
    else if (all.every(([, before, , after]) => !before && after))
      unused.push(spanOf(file, start, start + name.length));
  }
  return { unused: unused.slice(0, MOST_CANDIDATES), unset };
}

export function recordScriptSlips({ commands, environment, container }: ScriptInput, recorder: Recorder): void {
  if (container?.service) recorder.record(COMPOSE_SERVICE, container.service);
  const words = [...commands.flatMap(({ args }) => args), ...Array.from(environment.values(), ({ value }) => value)];
  const seen = new Set<string>();
  for (const { at, reason } of words.flatMap(({ value, pieces }) => (value === undefined ? pieces : []))) {
    // An unknown with a cause is set by the script, or by a file that it sources.
    const name = reason && !reason.cause && /^\$\{?([A-Za-z_]\w+)\}?$/.exec(textOf(at))?.[1];
    if (!name || seen.has(name) || PROVIDED.test(name) || seen.add(name).size > MOST_CANDIDATES) continue;
    const lone = found.get(at.file) ?? findLoneVariables(at.file);
    found.set(at.file, lone);
    const set = lone.unset.has(name) && lone.unused.find((one) => one.start < at.start && isSlip(name, textOf(one)));
    // `nodes=$NODES` hands a variable on under another name.
    if (!set || at.file.text.slice(set.start).split("\n", 1)[0]?.slice(textOf(set).length).includes(name)) continue;
    const start = at.start + textOf(at).indexOf(name);
    report(recorder, "misspelt-variable", {
      at: spanOf(at.file, start, start + name.length),
      message: `${name} is set nowhere in this file, while ${textOf(set)} is set and never used`,
      related: [{ at: set, message: "set here" }],
      help: `did you mean "${textOf(set)}"?`,
    });
  }
}
