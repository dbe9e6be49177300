// A command whose values are each one of a few literals is read once for each of its forms, so that no engine needs to.
import type { ScriptInput } from "../carriers/input.js";
import type { ReadContext } from "../carriers/reader.js";
import { isOn } from "../model/fact.js";
import { append } from "../model/lists.js";
import { asForms, type Gap, type Pool } from "../model/pool.js";
import type { Request } from "../model/request.js";
import type { Span } from "../model/source.js";
import type { Fact, Topic } from "../model/topic.js";
import type { Resources } from "../scope/clusters.js";
import type { InScope } from "../scope/file-scope.js";
import { contentOf, joinPoolForms } from "../scope/variants.js";
import { runRules } from "./step.js";

/** What a script says as it stands, and what it says in place of that in each of its forms. */
interface Forms {
  readonly common: ReadonlySet<unknown>;
  readonly forms: readonly (readonly Fact[])[];
}

const FORMS: Topic<Forms> = { name: "forms", shared: true };

function recordingInto(facts: Fact[], context: ReadContext, alsoRecords: boolean): ReadContext {
  const record: ReadContext["record"] = (topic, subject) => {
    const fact = alsoRecords ? context.record(topic, subject) : { topic, subject };
    facts.push(fact);
    return fact;
  };
  return { ...context, record };
}

/** Reads a script. Only the findings of the script as it stands count, since some of its forms may never occur. */
export async function readForms<Outcome>(
  script: ScriptInput,
  context: ReadContext,
  read: (script: ScriptInput, context: ReadContext) => Promise<Outcome>,
): Promise<Outcome> {
  const facts: Fact[] = [];
  const outcome = await read(script, recordingInto(facts, context, true));
  const common = new Set(facts.flatMap(({ topic, subject }) => (topic.shared ? [subject] : [])));
  const places = new Set([...common].map((subject) => (subject as { readonly at?: Span }).at?.start));
  const counts = script.commands.map(({ name, choices }) => (places.has(name.at.start) ? (choices?.length ?? 0) : 0));
  const forms: (readonly Fact[])[] = [];
  for (let form = 0; counts.some((count) => form < count); form++) {
    const commands = script.commands.map((one, index) => one.choices?.[form % (counts[index] ?? 0)] ?? one);
    const own: Fact[] = [];
    await read({ ...script, commands }, recordingInto(own, context, false));
    forms.push((await runRules(own)).facts);
  }
  if (forms.length > 0) context.record(FORMS, { common, forms });
  return outcome;
}

type Subject = Pool | Gap | Request;

function byPlace({ workers, requests }: Resources): Map<string, Subject[]> {
  const places = new Map<string, Subject[]>();
  for (const one of [...workers, ...requests]) append(places, placeOf(one), one.subject);
  return places;
}

function placeOf({ subject, scope }: InScope<Subject>): string {
  const kind = "tasks" in subject ? "request" : "resources" in subject ? "pool" : "gap";
  return `${kind} ${scope.path} ${scope.environment?.id} ${subject.at.file.path}:${subject.at.start}`;
}

function isFaulty(subject: Subject): boolean {
  if ("tasks" in subject) return subject.settled?.verdict === "invalid" || subject.flaw !== undefined;
  const amounts = "resources" in subject ? [...subject.resources.values()] : [];
  return amounts.some(({ amount }) => amount === "unusable" || amount === "poisonous");
}

/** A text that reaches a reader by several routes, or a function that is called twice alike, is one subject. */
function withoutRepeats<Resolved extends Resources>(resolved: Resolved): Resolved {
  const places = byPlace(resolved);
  const seen = new Set<string>();
  const isFirst = (one: InScope<Subject>): boolean => {
    if (places.get(placeOf(one))?.length === 1) return true;
    const key = `${placeOf(one)} ${one.subject.at.file.layering?.id} ${contentOf(one.subject)}`;
    return !seen.has(key) && Boolean(seen.add(key));
  };
  return { ...resolved, workers: resolved.workers.filter(isFirst), requests: resolved.requests.filter(isFirst) };
}

/** Joins files as they stand and in each of their forms, and puts its forms in place of each pool and request that differs. */
export async function resolveForms<File extends { readonly facts: readonly Fact[] }, Resolved extends Resources>(
  files: readonly File[],
  resolve: (files: readonly File[]) => Promise<Resolved>,
): Promise<Resolved> {
  const resolved = withoutRepeats(await resolve(files));
  const stated = files.map(({ facts }) => facts.flatMap((fact) => (isOn(FORMS, fact) ? fact.subject : [])));
  const count = stated.flat().reduce((most, { forms }) => Math.max(most, forms.length), 0);
  if (count === 0) return resolved;
  const each: Map<string, Subject[]>[] = [];
  for (let form = 0; form < count; form++) {
    const inForm = files.map((file, index) => {
      const all = stated[index] ?? [];
      if (all.length === 0) return file;
      const replaced = new Set(all.flatMap(({ common }) => [...common]));
      const kept = file.facts.filter(({ subject }) => !replaced.has(subject));
      return { ...file, facts: kept.concat(all.flatMap(({ forms }) => forms[form % forms.length] ?? [])) };
    });
    each.push(byPlace(withoutRepeats(await resolve(inForm))));
  }
  const own = byPlace(resolved);
  const toForms = <One extends InScope<Subject>>(one: One): One[] => {
    const siblings = own.get(placeOf(one)) ?? [];
    const lists = each.map((places) => places.get(placeOf(one)) ?? []);
    if ("reason" in one.subject || lists.some(({ length }) => length !== siblings.length)) return [one];
    const { name } = one.subject;
    const found = lists.flatMap((list) => list[siblings.indexOf(one.subject)] ?? []);
    // The faults of a form have no finding, so they must not give a verdict.
    if (isFaulty(one.subject) || found.some(isFaulty)) return [one];
    const distinct = new Map(found.map((other) => [contentOf({ ...other, name }), { ...other, name }]));
    if (distinct.size === 1 && distinct.has(contentOf(one.subject))) return [one];
    return asForms([...distinct.values()]).map((subject) => ({ ...one, subject }));
  };
  return {
    ...resolved,
    workers: joinPoolForms(resolved.workers.flatMap(toForms)),
    requests: resolved.requests.flatMap(toForms),
  };
}
