const SECONDS: Readonly<Record<string, number>> = {
  ...unit(1e-9, "ns", "nanosecond"),
  ...unit(1e-6, "us", "microsecond"),
  ...unit(1e-3, "ms", "millisecond"),
  ...unit(1, "s", "second"),
  ...unit(60, "m", "minute"),
  ...unit(3600, "h", "hour"),
  ...unit(86_400, "d", "day"),
  ...unit(604_800, "w", "week"),
};

function unit(seconds: number, short: string, long: string): Record<string, number> {
  return { [short]: seconds, [long]: seconds, [`${long}s`]: seconds };
}

/** Seconds in a duration as Dask writes it: one number and one unit, in any letter case, or a bare number of seconds. */
export function parseDuration(value: unknown): number | undefined {
  if (typeof value === "number") return Number.isFinite(value) && value >= 0 ? value : undefined;
  if (typeof value !== "string") return undefined;
  const match = /^((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)?([a-z]*)$/.exec(value.replaceAll(" ", "").toLowerCase());
  if (!match?.[0]) return undefined;
  const name = match[2] || "s";
  return Object.hasOwn(SECONDS, name) ? parseDuration(Number(match[1] ?? 1) * (SECONDS[name] ?? NaN)) : undefined;
}
