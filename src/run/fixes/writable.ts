import type { Edit, Finding } from "../../model/finding.js";
import { memoized } from "../../model/lists.js";
import type { Report } from "../../model/report.js";
import type { SourceFile, Span } from "../../model/source.js";
import { parseYaml } from "../../syntax/yaml/parse.js";

/** The files that were read as something we know, and that parse. */
export function soundFiles(files: Report["files"], findings: readonly Finding[]): Set<string> {
  const sound = new Set(files.filter(({ kind }) => kind !== "unrecognized").map(({ path }) => path));
  for (const { rule, at } of findings) if (rule === "syntax") sound.delete(at.file.path);
  return sound;
}

/** The stretches of a file whose YAML values also stand somewhere else. */
function sharedByAliases(file: SourceFile): readonly Span[] {
  const anchors = new Set(file.text.match(/(?<=[\s[{,]&)[^\s[\]{},\\]+/g));
  const aliases = (anchors.size > 0 && file.text.match(/(?<=[\s[{,]\*)[^\s[\]{},\\]+/g)) || [];
  if (!aliases.some((name) => anchors.has(name))) return [];
  const { aliased } = parseYaml(file);
  // In a template, or in YAML inside a string, there is no telling which values they are.
  return aliased.size > 0 ? [...aliased] : [{ file, start: 0, end: file.text.length }];
}

/** Returns a test of whether a span touches one of the stretches that `find` gives for its file. */
export function touching(find: (file: SourceFile) => readonly Span[]): (span: Span) => boolean {
  const maskOf = memoized((file: SourceFile) => {
    const mask = new Uint8Array(file.text.length + 1);
    for (const { start, end } of find(file)) mask.fill(1, start, end + 1);
    return mask;
  });
  return ({ file, start, end }) =>
    maskOf(file)
      .subarray(start, end + 1)
      .includes(1);
}

/** Says why `--fix` must not make an edit, if it must not. */
export type EditCheck = (edit: Edit) => string | undefined;

export function editCheck(sound: ReadonlySet<string>): EditCheck {
  const isShared = touching(sharedByAliases);
  return ({ at }) => {
    if (!at.file.utf8) return "is not UTF-8";
    if (at.file.layering?.isComputed) return "is worked out by Terraform";
    if (!sound.has(at.file.path)) return "is not checked in this run";
    return isShared(at) ? "is shared by a YAML alias" : undefined;
  };
}
