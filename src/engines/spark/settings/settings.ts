import { ALIASES, specOf } from "./keys.js";
import { type Reading, readSetting } from "./reading.js";
import type { Layer, Setting } from "./setting.js";

/** Layers merged into the values that Spark would see. */
export interface Settings {
  /** The setting that wins for each key. */
  readonly all: ReadonlyMap<string, Setting>;
  /** Why there may be more. */
  readonly open: string | undefined;
  get(key: string): Setting | undefined;
  /** It is surely not set. */
  lacks(key: string): boolean;
  read(setting: Setting): Reading;
  /** Undefined if it is unknown or has a fault, so that nothing follows from a value that has its own finding. */
  valueOf(setting: Setting | undefined): number | undefined;
  /** As `valueOf`; a key that is not set has the given default, or else Spark's. */
  number(key: string, fallback?: number): number | undefined;
  flag(key: string): boolean | undefined;
}

/** With `fractionalCpus`, a task's CPUs may be a fraction, which Spark itself does not allow. */
export function mergeLayers(layers: readonly Layer[], fractionalCpus: boolean): Settings {
  const all = new Map<string, Setting>();
  for (const { settings } of layers) for (const setting of settings) all.set(setting.key, setting);
  const open = layers.find((layer) => layer.open)?.open;
  const get = (key: string): Setting | undefined => all.get(key) ?? all.get(ALIASES.get(key) ?? key);
  const lacks = (key: string): boolean => !open && !get(key);
  const read = (setting: Setting): Reading => readSetting(setting, get, fractionalCpus);
  const valueOf = (setting: Setting | undefined): number | undefined => {
    const reading = setting && read(setting);
    return reading?.fault ? undefined : reading?.value;
  };
  const number = (key: string, fallback = specOf(key)?.fallback): number | undefined =>
    lacks(key) ? fallback : valueOf(get(key));
  const flag = (key: string): boolean | undefined => {
    const value = number(key);
    return value === undefined ? undefined : value === 1;
  };
  return { all, open, get, lacks, read, valueOf, number, flag };
}
