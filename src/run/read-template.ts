// A second reading of a file that has placeholders, as what it will become.
import { dirname, join } from "node:path";
import { isFilledIn, selfDeclaredWords } from "../carriers/variables.js";
import type { Source } from "../carriers/input.js";
import { renderedName, TEMPLATED_FORMATS, wordsForAmounts } from "../carriers/templates/detect.js";
import { render } from "../carriers/templates/render.js";
import { CAVEAT } from "../model/caveat.js";
import { lineOf, lineSpan, type SourceFile, spanOf, textOf } from "../model/source.js";
import { embeddedFile, madeWord } from "../model/word.js";
import { isTemplate, MARKER } from "../syntax/template.js";
import { chooseFormat } from "./classify.js";
import type { FileResult, Recording } from "./step.js";

/** A chart's templates get their values from its other files, which are read in their place. */
const HELM = /\{\{[^{}]*(\.Values|\.Release|\.Chart|\binclude ")/;

/** Each costs a search of the project. */
const MOST_WORDS = 20;

function hasMarker(text: string): boolean {
  return text.search(MARKER) >= 0;
}

/** Whether a placeholder kept the file from being read, or may be the cause of a finding. */
function isHindered(file: SourceFile, { outcome, findings }: FileResult): boolean {
  if (!outcome || "skipped" in outcome || findings.some(({ rule }) => rule === "syntax"))
    return isTemplate(file) || hasMarker(file.text);
  return findings.some(({ at }) => at.file.path === file.path && hasMarker(textOf(lineSpan(file, lineOf(at)))));
}

/** A template whose output stands beside it keeps its own name, so that nothing takes the two for one file. */
function asOutput({ file, walked }: Source, step: Recording): Source | undefined {
  const name = renderedName(file);
  if (name === undefined) return undefined;
  const format = chooseFormat({ ...file, name }, !/.\./.test(name) || !walked);
  const output = step.load(madeWord(join(dirname(file.absolutePath), name), spanOf(file, 0)));
  return { file: output ? file : { ...file, name }, format, walked };
}

/** The words of a file that are there to be replaced. In a template, capitals alone say so. */
function placeholderWords(file: SourceFile, first: FileResult, isNamedSo: boolean, step: Recording): string[] {
  const blamed = first.findings.flatMap(({ at, severity }) =>
    severity === "error" ? (/(?:^|[=:] ?)["']?([A-Za-z_]\w{2,})["']?$/.exec(textOf(at))?.[1] ?? []) : [],
  );
  const amounts = wordsForAmounts(file);
  const capitals = isNamedSo ? amounts.filter((word) => word === word.toUpperCase()) : [];
  const doubtful = [...new Set([...amounts, ...blamed])].slice(0, MOST_WORDS);
  return [...capitals, ...doubtful.filter((word) => isFilledIn(word, file, step))];
}

/** The source with its placeholders unknown, if one of them may have hindered the `first` reading. */
export function renderSource(written: Source, first: FileResult, step: Recording): Source | undefined {
  const output = asOutput(written, step);
  const { file, format, walked } = output ?? written;
  if (!TEMPLATED_FORMATS.has(format) || (/(^|\/)templates\//.test(file.path) && HELM.test(file.text))) return undefined;
  const words = placeholderWords(file, first, output !== undefined, step);
  if (!output && words.length === 0 && !isHindered(file, first)) return undefined;
  // One placeholder can hide another from the first reading.
  const rendered = render(file, format, [...words, ...selfDeclaredWords(file)]);
  // The templates that Spark ships hold nothing but comments.
  if (!rendered || !/^[ \t]*[^\s#]/m.test(rendered.text.text)) return undefined;
  if (rendered.doubtful) {
    const condition = "if its template's directives leave these settings as they are";
    step.record(CAVEAT, { within: spanOf(file, 0, file.text.length), effect: "warning", condition });
  }
  return { file: embeddedFile(rendered.text), format, walked };
}
