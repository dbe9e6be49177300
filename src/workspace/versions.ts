import { dirname, join } from "node:path";
import { type SourceFile, spanOf } from "../model/source.js";
import type { Version, Versioned } from "../model/version.js";
import type { Loader } from "./files.js";
import { foldersUpFrom } from "./files.js";

/** The files that pin packages, the most exact first. */
const PIN_FILES = [
  "uv.lock",
  "poetry.lock",
  "requirements.txt",
  "requirements/base.txt",
  "requirements/prod.txt",
  "requirements-dev.txt",
  "constraints.txt",
  "environment.yml",
  "environment.yaml",
  "pyproject.toml",
  "setup.py",
  "setup.cfg",
  "Pipfile",
  "Dockerfile",
];

/** What stands between a package's name and its `= "1.0"`, in an inline table or in a lock file. */
const TOML_VERSION = String.raw` *= *\{[^{}\n]{0,200}?\bversion|"\r?\nversion`;

/** A lower bound alone says nothing of what is installed. `==`, `~=` and conda's `=` do. */
function pinIn(file: SourceFile, name: string): Version | undefined {
  const pin = new RegExp(
    String.raw`^[^#\n]*?(?<![\w./-])${name}(?:\[[\w, -]*\]|${TOML_VERSION})? *(?:= *["'])?(?:===?|~=|=)? *(?<==[ "']*)(\d+\.\d+(?:\.\d+)?)`,
    "dim",
  );
  const match = pin.exec(file.text);
  const [start, end] = match?.indices?.[1] ?? [];
  return match?.[1] && start !== undefined ? { text: match[1], at: spanOf(file, start, end) } : undefined;
}

/** The version that a file installs, or else that the nearest requirements or environment file at or above it pins. */
export function pinnedVersion({ packages }: Versioned, from: SourceFile, load: Loader): Version | undefined {
  const installs = /\b(pip3?|conda|mamba|micromamba) (install|create)\b/.test(from.text);
  const [own] = installs ? packages.flatMap((name) => pinIn(from, name) ?? []) : [];
  if (own) return own;
  for (const folder of foldersUpFrom(dirname(from.absolutePath))) {
    const files = PIN_FILES.flatMap((name) => load(join(folder, name)) ?? []);
    const [version] = packages.flatMap((name) => files.flatMap((file) => pinIn(file, name) ?? []));
    if (version) return version;
  }
  return undefined;
}
