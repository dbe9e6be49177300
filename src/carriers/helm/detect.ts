// Which files may be laid over a chart's values, and what one installation is given. Every run loads this.
import { sep } from "node:path";
import {
  environmentOfFile,
  environmentOfFolder,
  ENVIRONMENTS_FOLDER,
  SPELLINGS,
  TEST,
} from "../../model/environment.js";
import type { Layering, SourceFile, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import { shellQuoted } from "../../model/wording.js";
import type { Node, Scalar } from "../../value/node.js";

const SHARED = ["common", "base", "default", "defaults"];
const VALUES_FOLDER = /^(values|helm[-_]?values|config|ci)$/i;

/** The files that an overlay's name says it may be laid over. */
interface Bases {
  /** Relative to its folder, the likeliest first. */
  readonly paths: readonly string[];
  /** Its name has "values" in it, and names an environment. Otherwise its keys must bear the guess out. */
  readonly plain: boolean;
}

/** Whether a file is named like a chart's own values. */
export function isDefaults(path: string): boolean {
  return /(^|\/)values\.yaml$/.test(path);
}

/** A cheap look at a path: `values-prod.yaml`, `prod.values.yaml`, `envs/prod/values.yaml`, `values/prod.yaml`. */
export function guessBases(absolutePath: string): Bases | undefined {
  if (!absolutePath.endsWith(".yaml") && !absolutePath.endsWith(".yml")) return undefined;
  const name = absolutePath.slice(absolutePath.lastIndexOf(sep) + 1, absolutePath.lastIndexOf("."));
  const hasValues = name.includes("values") && /(^|[-_.])values([-_.]|$)/.test(name);
  if ((!hasValues && (!SPELLINGS.includes(name) || name === TEST.id)) || /schema/.test(name)) return undefined;
  const named = environmentOfFile(`${name}.yaml`);
  const [parent = "", folder = ""] = absolutePath.split(/[\\/]/).slice(-3);
  const inFolder = environmentOfFolder(folder, parent);
  const plain = hasValues && (named ?? inFolder) !== undefined;
  const isShared = SHARED.some((word) => name.split(/[-_.]/).includes(word));
  // `dask-values-prod` is laid over `dask-values`, and `prod-values` over `values`.
  const words = name.split(/(?<=[-_.])/).filter((word) => !named || word.replace(/[-_.]$/, "") !== named.spelling);
  const stem = hasValues ? words.join("").replace(/(?<=values).*/, "") : "values";
  const stems = [...new Set([stem, ...(named || inFolder || name.startsWith("values") ? [] : ["values"])])];
  const shared = stems.flatMap((one) =>
    SHARED.flatMap((word) => [`${one}-${word}`, `${one}.${word}`, `${word}-${one}`]),
  );
  const beside = (named && !isShared ? [...shared, ...stems, ...SHARED] : stems).filter((one) => one !== name);
  const isBelow =
    inFolder ?? (ENVIRONMENTS_FOLDER.test(parent) || ENVIRONMENTS_FOLDER.test(folder) || VALUES_FOLDER.test(folder));
  const isDeep = ENVIRONMENTS_FOLDER.test(parent) || VALUES_FOLDER.test(parent);
  const above = !isBelow ? [] : isDeep ? ["../", "../../"] : ["../"];
  const folders = above.flatMap((up) => [
    ...(SHARED.includes(folder) ? [] : SHARED.map((word) => `${up}${word}/`)),
    up,
  ]);
  const all = [...beside, ...folders.flatMap((one) => stems.map((each) => one + each))];
  return all.length > 0 ? { paths: all.flatMap((one) => [`${one}.yaml`, `${one}.yml`]), plain } : undefined;
}

/** The values that one installation of a chart is given. */
export interface Release {
  /** The command, or the overlay where none names it. */
  readonly at: Span;
  /** The chart, as it is written. */
  readonly chart?: string;
  /** The chart's own `values.yaml`, or "unknown" if it may be in the project and was not found. */
  readonly defaults?: SourceFile | "unknown";
  /** Later ones win. */
  readonly files: readonly SourceFile[];
  readonly assignments: readonly Assignment[];
  /** Its name, namespace and context, which may name an environment. */
  readonly names: readonly string[];
  /** Why it may be given more. */
  readonly doubt?: string;
  /** Where it belongs, if a stack of Terraform installs it. */
  readonly layering?: Layering;
}

export const HELM_RELEASE: Topic<Release> = { name: "helm release", shared: true };

export interface Assignment {
  readonly path: readonly Scalar[];
  readonly value: Node;
}

/** Why a template of the chart in a folder is skipped, with the line that fills in all. */
export function describeRendering(folder: string, values: readonly string[]): string {
  const flags = values.map((path) => ` -f ${shellQuoted(path)}`).join("");
  const command = `helm template ${shellQuoted(`./${folder}`.replace(/\/\.?$/, ""))}${flags}`;
  return `it needs more than plain values; to check it: ${command} | resource-lint - --stdin-filename rendered.yaml`;
}
