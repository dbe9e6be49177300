import type { Located } from "../../model/source.js";
import { spanIn, type Word } from "../../model/word.js";

/** A size in Docker's units, which are all powers of 1024. Zero is no limit. */
export function bytesIn(word: Word | undefined): Located<number> | undefined {
  const [, number, unit = " "] = /^(\d+(?:\.\d+)?) ?(?:([kmgtp])i?)?b?$/i.exec(word?.text ?? "") ?? [];
  const value = Math.floor(Number(number) * 1024 ** " kmgtp".indexOf(unit.toLowerCase()));
  return word && value > 0 ? { value, at: spanIn(word) } : undefined;
}

/** A number of CPUs or GPUs. Zero is no limit. */
export function amountIn(word: Word | undefined): Located<number> | undefined {
  const value = /^[\d.]+$/.test(word?.text ?? "") ? Number(word?.text) : NaN;
  return word && value > 0 ? { value, at: spanIn(word) } : undefined;
}

export function imageIn(word: Word | undefined): Located<string> | undefined {
  return word?.value ? { value: word.value, at: spanIn(word) } : undefined;
}

/** A hidden folder may be an engine's, unless it is known to be another tool's. */
const CONFIG_MOUNT =
  /conf|\/etc\b(?!\/(localtime|timezone|hosts|passwd|group))|\/\.(?!(aws|azure|cache|docker|git|gnupg|ipython|ivy2|jupyter|kube|local|m2|ssh|venv)\b)\w|\.(ya?ml|toml|sh|env)\b/;

/** Why a container with these mounts may have settings that cannot be seen. */
export function unknownMounts(mounts: readonly string[]): string | undefined {
  return mounts.some((mount) => CONFIG_MOUNT.test(mount)) ? "config files are mounted into it" : undefined;
}
