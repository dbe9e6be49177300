// A container as Docker starts it: its limits, and what it runs.
import { type Located, stem } from "../../model/source.js";
import { replaceIn, spanIn, UNKNOWN, type Word } from "../../model/word.js";
import { startWords } from "../../syntax/shell/containers.js";
import { parseArgumentList } from "../../syntax/shell/parse.js";
import type { Environment, ParsedScript, StartedContainer, Surroundings } from "../../syntax/shell/script.js";
import type { Container } from "../input.js";

/** `RAMInBytes` of go-units, whose units are all powers of 1024. Undefined where it refuses the text. */
export function parseDockerSize(text: string): number | undefined {
  const [, number, unit = " "] = /^(\d+\.?\d*|\.\d+) ?(?:([kmgtp])(?:i?b)?|b)?$/i.exec(text) ?? [];
  return number ? Math.floor(Number(number) * 1024 ** " kmgtp".indexOf(unit.toLowerCase())) : undefined;
}

/** Zero is no limit. */
export function bytesIn(word: Word | undefined): Located<number> | undefined {
  const value = parseDockerSize(word?.text ?? "") ?? 0;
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

/** `--gpus 2`, `--gpus count=2` or `--gpus '"device=0,1"'`. */
function gpusIn(word: Word | undefined): Located<number> | undefined {
  const [, count, devices] = /^"?(?:(?:count=)?(\d+)|device=([\w,-]+))"?$/.exec(word?.text ?? "") ?? [];
  const value = devices && devices !== "all" ? devices.split(",").length : Number(count);
  return word && value > 0 ? { value, at: spanIn(word) } : undefined;
}

/** The Ascend cards among the device files that a container is given. */
export function npusIn(devices: readonly (Word | undefined)[]): Container["devices"] {
  const cards = devices.filter((word) => /^\/dev\/davinci\d/.test(word?.text ?? ""));
  const isWhole = devices.every((word) => word?.value !== undefined);
  return cards[0] && isWhole ? new Map([["NPU", { value: cards.length, at: spanIn(cards[0]) }]]) : undefined;
}

/** The container of a `docker run` or a `docker service create`. */
export function containerOf({ client, options, image, open }: StartedContainer): Container {
  const all = (...names: string[]): Word[] =>
    options.flatMap(({ name, value }) => (names.includes(name) && value) || []);
  const last = (...names: string[]): Word | undefined => all(...names).at(-1);
  const mounts = all("-v", "--volume", "--mount", "--config").map(({ text }) => text);
  return {
    name: last("--name")?.value ?? stem(client.at.file),
    at: client.at,
    // A script may be run any number of times.
    replicas: amountIn(last("--replicas"))?.value,
    image: imageIn(image),
    cpus: amountIn(last("--cpus", "--limit-cpu")),
    memoryBytes: bytesIn(last("-m", "--memory", "--limit-memory")),
    gpus: gpusIn(last("--gpus")),
    devices: open ? undefined : npusIn(all("--device")),
    hostNames: all("--name", "-h", "--hostname", "--network-alias").flatMap(({ value }) => value ?? []),
    unknownConfig: open ? "some of its options or variables cannot be read" : unknownMounts(mounts),
  };
}

/** What a container runs when it starts. A list that is undefined is the base image's, which cannot be seen. */
export interface Start {
  readonly entrypoint: readonly Word[] | undefined;
  readonly command: readonly Word[] | undefined;
  readonly environment: Environment;
}

export async function parseStart(
  { entrypoint, command = [], environment }: Start,
  surroundings: Surroundings,
): Promise<ParsedScript> {
  const script = await parseArgumentList(startWords(entrypoint, command), environment, surroundings);
  if ("skipped" in script) return script;
  // Where no shell is seen to fill in `$NAME`, the image's entry point may still do so.
  const unfilled = (word: Word): Word => {
    const filled = replaceIn(word, /\$\{[^{}]{0,200}\}|\$[A-Za-z_]\w*|\$\(.*|`.*/g, () => UNKNOWN);
    return filled.text === UNKNOWN && filled !== word ? { ...filled, spreads: true } : filled;
  };
  const commands = script.commands.map((each) => ({ ...each, args: each.args.map(unfilled) }));
  return { ...script, commands };
}
