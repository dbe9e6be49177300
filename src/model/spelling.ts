import { distance } from "fastest-levenshtein";
import { memoized } from "./lists.js";

/** A name without its letter case and word separators. */
export function fold(name: string): string {
  return name.toLowerCase().replace(/[-_\s]/g, "");
}

/** Whether two texts of one length differ only in the order of two neighbouring characters. */
export function isSwap(a: string, b: string): boolean {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
}

/** How many slips of the hand lie between two folded names; Infinity if they are simply different words. */
function slips(a: string, b: string): number {
  if (a === b) return 0;
  if (Math.abs(a.length - b.length) > 2 || a.length > 200) return Infinity;
  if (a.length === b.length && isSwap(a, b)) return 1;
  // One letter makes another word of a short name: gpu, cpu, npu, tpu.
  const length = Math.max(a.length, b.length);
  const allowed = length <= 3 ? 0 : length <= 6 ? 1 : 2;
  const found = distance(a, b);
  return found <= allowed ? found : Infinity;
}

/** One name is compared with many. */
const spellingOf = memoized((name: string) => ({
  folded: fold(name),
  words: name.split(/[-_.\s]+|(?<=[a-z])(?=[A-Z][a-z]*$)/).map(fold),
}));

/**
 * Whether two names that people chose are one slip apart, and so are unlikely both to be meant. It is stricter than
 * `nearest`: a100 and h100, gpu and vgpu, zone_a and zone_b, and memory_gb and memory_mb are all different names.
 */
export function isSlip(first: string, second: string): boolean {
  const { folded, words } = spellingOf(first);
  const { folded: otherFolded, words: others } = spellingOf(second);
  if (folded === otherFolded) return true;
  if (words.length !== others.length) return false;
  const differs = (word: string, index: number): boolean => word !== others[index];
  const index = words.findIndex(differs);
  const [a, b] = [words[index] ?? "", others[index] ?? ""];
  if (index < 0 || index !== words.findLastIndex(differs) || /\d/.test(a) || /\d/.test(b)) return false;
  if (a.length === b.length && isSwap(a, b)) return true;
  const length = Math.max(a.length, b.length);
  const areUnits = [a, b].every((word) => /^[kmgt]i?b?$/.test(word));
  return distance(a, b) === 1 && !areUnits && length > 2 && (a[0] === b[0] || length > 5);
}

/** No real list is this long, and a hint is not worth a run that grows with the square of its input. */
export const MOST_CANDIDATES = 500;

/** The candidate that `name` is most likely a misspelling of, if any is close. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  const folded = fold(name);
  let best: string | undefined;
  let fewest = Infinity;
  let left = MOST_CANDIDATES;
  for (const candidate of candidates) {
    if (left-- === 0) break;
    const count = slips(folded, fold(candidate));
    if (count < fewest || (count === fewest && best !== undefined && candidate < best)) {
      best = candidate;
      fewest = count;
    }
  }
  return best;
}
