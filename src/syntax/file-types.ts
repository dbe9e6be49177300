import { sep } from "node:path";

export const PYTHON_EXTENSIONS: readonly string[] = ["py"];

export const NOTEBOOK_EXTENSION = "ipynb";

export const SCRIPT_EXTENSIONS: readonly string[] = "sh bash ksh zsh sbatch slurm pbs lsf bsub sge qsub job".split(" ");

export const JVM_EXTENSIONS: readonly string[] = ["scala", "sc", "java", "kt", "kts"];

export const CPP_EXTENSIONS: readonly string[] = ["cpp", "cc", "cxx", "h", "hpp"];

const extensions = (list: string): ReadonlySet<string> => new Set(list.split(" "));

const BINARY = extensions(
  "png jpg jpeg gif ico webp bmp tif tiff pdf zip gz tgz bz2 xz zst 7z tar jar war whl class pyc so a o dll dylib exe bin " +
    "woff woff2 ttf eot otf mp3 mp4 mov wav parquet orc avro npy npz h5 nc pkl pt onnx db sqlite docx xlsx pptx",
);
/** Prose, data and logs. They may quote a setting, and set nothing. */
const NOT_CODE = extensions(
  "md mdx markdown rst txt adoc asciidoc org tex html htm css scss svg po pot csv tsv jsonl ndjson log out err diff patch " +
    "lock sum map snap golden drawio excalidraw",
);

export function extensionOf(path: string): string {
  for (let at = path.length - 1; at >= 0 && path[at] !== "/" && path[at] !== sep; at--)
    if (path[at] === ".") return path.slice(at + 1).toLowerCase();
  return "";
}

/** Whether a file may hold text, by its name. */
export function mayBeText(name: string): boolean {
  return !BINARY.has(extensionOf(name));
}

/** Whether a file may be source code or config in some language, by its name. */
export function mayBeCode(name: string): boolean {
  const extension = extensionOf(name);
  if (extension === "")
    return !/^(readme|changelog|changes|history|news|notes|todo|licen[sc]e|notice|authors)$/i.test(name);
  return !BINARY.has(extension) && !NOT_CODE.has(extension) && !name.endsWith(".min.js");
}

/** A walk reads prose and logs only if they are named like what a cluster prints. */
export function mayBePrintout(name: string): boolean {
  return /(ray|dask|spark|yarn|status|node|scheduler|master|cluster|describe|sinfo|scontrol|partition|slurm(?!.*\.out)).*\.(txt|out|log)$/i.test(
    name,
  );
}

export function hasShellShebang(text: string): boolean {
  return /^\ufeff?#![^\n]{0,100}?\b(?:ba|da|k|z)?sh\b/.test(text);
}

export function isPythonFormat(format: string): boolean {
  return PYTHON_EXTENSIONS.includes(format) || format === NOTEBOOK_EXTENSION;
}
