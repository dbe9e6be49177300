// A setting that is made under a condition, or has one of a few values, gives a few applications to judge.
import { type Node, unknownAt } from "../../value/node.js";
import type { Branch, SparkSetting, Submission } from "./settings/setting.js";

/** An application that can turn out in more ways than this is simply unknown. */
const MAX_RUNS = 32;

/** Says whether one run of a program takes all of some branches. */
type Run = (branches: readonly Branch[]) => boolean;

/** Every way to decide some branches, or none if there are too many. Some of the ways may never occur. */
export function possibleRuns(branches: readonly Branch[]): Run[] {
  const decisions = new Map<object, { readonly seen: Set<unknown>; readonly options: number }>();
  for (const { decision, option, options } of branches)
    decisions.set(decision, { seen: (decisions.get(decision)?.seen ?? new Set()).add(option), options });
  let runs = [new Map<object, unknown>()];
  for (const [decision, { seen, options }] of decisions) {
    const ways = seen.size < options ? [...seen, undefined] : [...seen];
    if (runs.length * ways.length > MAX_RUNS) return [];
    runs = runs.flatMap((run) => ways.map((way) => new Map(run).set(decision, way)));
  }
  return runs.map((run) => (taken) => taken.every(({ decision, option }) => run.get(decision) === option));
}

/** A value, or each of the few that it can be with the branch that leads to it. */
export function splitChoices(node: Node): { readonly value: Node; readonly when: readonly Branch[] }[] {
  if (node.kind !== "unknown" || !node.choices) return [{ value: node, when: [] }];
  const [decision, options] = [node.decidedBy ?? node, node.choices.length];
  return node.choices.flatMap((choice, option) =>
    splitChoices(choice).map(({ value, when }) => ({ value, when: [{ decision, option, options }, ...when] })),
  );
}

/** A setting that is made only in some branches. */
export function onlyWhen(setting: SparkSetting, when: readonly Branch[]): SparkSetting {
  if (when.length === 0) return setting;
  const { text, keyAt, why = unknownAt(keyAt, "it depends on a condition"), maybe } = setting;
  return {
    ...setting,
    text: undefined,
    why,
    maybe: { text: maybe?.text ?? text, when: [...(maybe?.when ?? []), ...when] },
  };
}

/** A setting as it is where it is made. */
export function asMade(setting: SparkSetting): SparkSetting {
  return setting.maybe ? { ...setting, text: setting.maybe.text, maybe: undefined } : setting;
}

/** The submissions that one can turn out to be, or none if it is certain. Only the keys that `matter` are decided. */
export function listAlternatives(submission: Submission, matters: (key: string) => boolean): Submission[] {
  const { layers, profile } = submission;
  const isDecided = ({ key, maybe }: SparkSetting): boolean => maybe !== undefined && matters(key);
  const branches = layers
    .flatMap(({ settings }) => settings.filter(isDecided))
    .flatMap(({ maybe }) => maybe?.when ?? []);
  if (branches.length === 0 && !profile?.alternatives) return [];
  return possibleRuns(branches).flatMap((takes) => {
    const decide = (setting: SparkSetting): SparkSetting | [] =>
      !isDecided(setting) ? setting : takes(setting.maybe?.when ?? []) ? asMade(setting) : [];
    const decided = layers.map((layer) => ({ ...layer, settings: layer.settings.flatMap(decide) }));
    return (profile?.alternatives ?? [profile]).map((one) => ({ ...submission, layers: decided, profile: one }));
  });
}
