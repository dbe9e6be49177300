import type { JoinContext, Step } from "../carriers/plugin.js";
import { type FactIndex, indexFacts, POOL, REQUEST, SUPERSEDED } from "../model/fact.js";
import { memoized } from "../model/lists.js";
import type { Topic } from "../model/topic.js";
import { once, Recording, type Run, type StepResult } from "./step.js";

/** The facts of one index that a later one does not supersede, and then that one's. */
function joinIndexes(first: FactIndex, second: FactIndex): FactIndex {
  const superseded = new Set<unknown>(second(SUPERSEDED));
  return memoized((topic: Topic<unknown>) => {
    const isReplaceable = superseded.size > 0 && (topic === POOL || topic === REQUEST);
    const kept = isReplaceable ? first(topic).filter((subject) => !superseded.has(subject)) : first(topic);
    return second(topic).length > 0 ? kept.concat(second(topic)) : kept;
  }) as FactIndex;
}

/** What each step last read, and what it made of that. */
export type LastRuns = Map<
  object,
  { readonly read: Map<Topic<unknown>, readonly unknown[]>; readonly result: StepResult }
>;

function areSame(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** Runs each step that has something new to work on, and lets it see what those before it found. */
export async function runSteps<Context extends JoinContext>(
  steps: readonly Step<Context>[],
  known: FactIndex,
  contextOf: (recording: Recording, facts: FactIndex) => Context,
  run: Run,
  last: LastRuns = new Map(),
): Promise<StepResult[]> {
  const results: StepResult[] = [];
  let facts = known;
  for (const { on, load } of steps) {
    if (on.every((topic) => facts(topic).length === 0)) continue;
    const [step, given] = [await once(load), facts];
    let done = last.get(load);
    if (!done || ![...done.read].every(([topic, subjects]) => areSame(subjects, given(topic)))) {
      const [recording, read] = [new Recording(run), new Map<Topic<unknown>, readonly unknown[]>()];
      const noting: FactIndex = (topic) => {
        read.set(topic, given(topic));
        return given(topic);
      };
      await step(contextOf(recording, noting));
      last.set(load, (done = { read, result: await recording.finish() }));
    }
    const { result } = done;
    results.push(result);
    if (result.facts.length > 0) facts = joinIndexes(facts, indexFacts([result]));
  }
  return results;
}
