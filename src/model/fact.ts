// The data that every step hands to the next. Nothing in model/ reads a file or knows an engine.
import type { Problem } from "./finding.js";
import { append } from "./lists.js";
import type { Gap, Pool } from "./pool.js";
import type { Request } from "./request.js";
import type { Span } from "./source.js";
import type { Fact, Topic } from "./topic.js";

export const POOL: Topic<Pool> = { name: "pool", shared: true };
export const REQUEST: Topic<Request> = { name: "request", shared: true, asks: true };
export const GAP: Topic<Gap> = { name: "gap", shared: true };
/** A place that may hold a request or start a worker, and cannot be judged. It is listed at its line. */
export const SKIPPED: Topic<{ readonly at: Span; readonly reason: string }> = { name: "skipped place", shared: true };
/** A remark for the end of the text report, shown once. */
export const NOTE: Topic<string> = { name: "note", shared: true };

/** A syntax tree or a carrier's input. No rule is on it: the gate for fixes compares its values. */
export const INPUT: Topic<unknown> = { name: "input" };

/** A pool or request that a later step has recorded anew, with what other files add to it. No index has it. */
export const SUPERSEDED: Topic<Pool | Request> = { name: "superseded", shared: true };
/** What would be a request if the run had any workers for it, as pods are once there are nodes. With a `host`, the report says how to import that. */
export const WITHOUT_WORKERS: Topic<Pick<Pool, "at" | "host">> = { name: "without workers", shared: true };

/** Takes down what one step finds, right or wrong. The rules see it when the step has ended. */
export interface Recorder {
  record<Subject>(topic: Topic<Subject>, subject: NoInfer<Subject>): Fact;
}

const reports = new Map<string, Topic<Problem>>();

/** Records a problem that a table's checks have found, under the id of the rule that explains it. */
export function report(recorder: Recorder, rule: string, problem: Problem): Fact {
  const topic = reports.get(rule) ?? { name: rule, rule };
  reports.set(rule, topic);
  return recorder.record(topic, problem);
}

export function reportAll(recorder: Recorder, rule: string, problems: Iterable<Problem>): void {
  for (const problem of problems) report(recorder, rule, problem);
}

/** For reading something whose facts are recorded elsewhere, or are no facts, as with one of several possible values. */
export const UNHEARD: Recorder = { record: (topic, subject) => ({ topic, subject }) };

/** Finds the subjects of a topic among some facts, in their order. */
export type FactIndex = <Subject>(topic: Topic<Subject>) => readonly Subject[];

export function indexFacts(steps: readonly { readonly facts: readonly Fact[] }[]): FactIndex {
  const byTopic = new Map<Topic<unknown>, unknown[]>();
  const add = ({ topic, subject }: Fact): void => append(byTopic, topic, subject);
  steps.forEach(({ facts }) => facts.forEach(add));
  const superseded = new Set(byTopic.get(SUPERSEDED));
  for (const topic of superseded.size > 0 ? [POOL, REQUEST] : [])
    byTopic.set(topic, byTopic.get(topic)?.filter((subject) => !superseded.has(subject)) ?? []);
  return <Subject>(topic: Topic<Subject>) => (byTopic.get(topic) ?? []) as Subject[];
}

export function isOn<Subject>(topic: Topic<Subject>, fact: Fact): fact is Fact<Subject> {
  return fact.topic === topic;
}
