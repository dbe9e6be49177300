import type { Span } from "../../../../model/source.js";
import type { Call } from "../../../../syntax/python/module.js";
import type { ObjectState } from "../../../../syntax/python/states.js";
import type { ResourceEntry } from "../../amounts.js";
import type { ResourceMap } from "../../demand.js";
import type { Affinity } from "./affinities.js";
import type { FieldValue, ResourceChange } from "./changes.js";
import type { PlainField } from "./classes.js";
import { mapAt } from "./maps.js";

/** What an options object holds when it is used. */
export interface Options {
  readonly at: Span;
  /** The call that made it, if the file shows that. */
  readonly made?: Call;
  readonly fields: ReadonlyMap<PlainField, FieldValue>;
  readonly custom: readonly ResourceMap[];
  readonly affinities: readonly Affinity[];
}

/** What is left of a change that may or may not have been made. */
export function inDoubt(change: ResourceChange): ResourceChange {
  if (change.field === "custom") return { ...change, map: mapAt(change.map, [], true) };
  if (change.field !== "affinities") return { ...change, value: undefined };
  return { ...change, affinities: change.affinities.length > 0 || change.replaces ? [{ at: change.at }] : [] };
}

export function optionsAfter(changes: readonly ResourceChange[], at: Span): Options {
  const fields = new Map<PlainField, FieldValue>();
  const entries = new Map<string, ResourceEntry>();
  let affinities: readonly Affinity[] = [];
  let first: ResourceMap | undefined;
  let partial = false;
  for (const change of changes) {
    if (change.field === "affinities") affinities = [...(change.replaces ? [] : affinities), ...change.affinities];
    else if (change.field !== "custom") fields.set(change.field, change);
    else {
      if (change.replaces) [first, partial] = [undefined, false];
      if (change.replaces) entries.clear();
      first ??= change.map;
      partial ||= change.map.partial === true;
      for (const entry of change.map.entries)
        if (!change.ifMissing || !entries.has(entry.name)) entries.set(entry.name, entry);
    }
  }
  return { at, fields, affinities, custom: first ? [mapAt(first, [...entries.values()], partial)] : [] };
}

/** The changes that count in one state. Where its branch sets a field, the sibling branches are taken not to run. */
export function changesIn({ branch, steps }: ObjectState<ResourceChange>): ResourceChange[] {
  const own = new Set(steps.flatMap(({ change }) => (change.at.block === branch ? change.field : [])));
  return steps.flatMap(({ change, certain }) => {
    if (certain) return change;
    return own.has(change.field) && (!("replaces" in change) || change.replaces) ? [] : inDoubt(change);
  });
}
