import { type Span, textOf } from "../../model/source.js";
import { embeddedFile, verbatimWord } from "../../model/word.js";
import { extensionOf, hasShellShebang } from "../../syntax/file-types.js";
import type { Carried, InputKind } from "../input.js";
import { textWithImports } from "../python/modules.js";
import { extractProgram } from "../python/program.js";
import type { ReadContext } from "../reader.js";
import { type Magic, splitCell } from "./magics.js";
import { shellsOf, standInsFor } from "./shells.js";

function source(text: Span, format: string, name?: string): Carried {
  return { kind: "source", file: { ...embeddedFile(verbatimWord(text)), name }, format, walked: true };
}

/** A cell that is a file of another format. */
function sourceOf({ name, line, body }: Magic): Carried[] {
  if (!body) return [];
  // The JSON may start on the magic's own line.
  const brace = textOf(line).indexOf("{");
  if (name === "configure") return [source(brace < 0 ? body : { ...body, start: line.start + brace }, "livy")];
  if (name === "scala") return [source(body, name)];
  if (name !== "writefile" && name !== "file") return [];
  const path = /([^\s/"']*)["']?\s*$/.exec(textOf(line))?.[1] ?? "";
  return [source(body, hasShellShebang(textOf(body)) ? "sh" : extensionOf(path), path)];
}

export async function extract(context: ReadContext, kinds: readonly InputKind[]): Promise<Carried[]> {
  const { file } = context;
  const { cells } = file;
  if (!cells) return kinds.map((kind) => ({ kind, unreadable: { skipped: "it is not a notebook in valid JSON" } }));
  const isDialect = (name: string): boolean => context.vocabulary.isEngineWord("pythonCells", name);
  const split = cells.map((cell) => splitCell(file, cell, isDialect));
  const magics = split.flatMap((cell) => cell.magics);
  const code = split.map(({ python }) => python).join("");
  const notebook = { text: code, inserted: standInsFor(magics) };
  const text = textWithImports(context);
  const carried =
    kinds.length > 0 || text !== file.text
      ? await extractProgram(context, kinds, text, shellsOf(magics), notebook)
      : [];
  return carried.concat(magics.flatMap(sourceOf));
}
