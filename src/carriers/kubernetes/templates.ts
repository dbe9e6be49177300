import { type SourceFile, type Span, spanOf } from "../../model/source.js";
import { embeddedFile, spanIn, type Word } from "../../model/word.js";
import { mover } from "../../syntax/edit.js";
import { isTemplate, MARKER } from "../../syntax/template.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import type { Node } from "../../value/node.js";
import { render } from "../templates/render.js";
import { markUnknowns } from "../templates/unknowns.js";
import { collectObjects, isUnrendered, type KubeObject } from "./objects.js";

/** The objects of an unrendered manifest, each placeholder being unknown. */
interface MaskedObjects {
  readonly objects: readonly KubeObject[];
  /** The template may also leave some of them out, repeat them, or add others. */
  readonly doubtful: boolean;
}

function parseMasked(text: Word, file: SourceFile): readonly Node[] {
  // Lines are left out of the masked text, so a span is placed by its two ends.
  const place = ({ start, end }: Span): Span => {
    const first = spanIn(text, Math.min(start, text.text.length - 1), start + 1).start;
    const last = start + text.text.slice(start, end).trimEnd().length;
    return spanOf(file, first, last > start ? spanIn(text, last - 1, last).end : first);
  };
  return markUnknowns(parseYaml(embeddedFile(text)).documents).map(mover(place));
}

/** `parses` says that the file is YAML as it is written. Only the objects that have markers are then returned. */
export function maskObjects(file: SourceFile, parses: boolean): MaskedObjects | undefined {
  const isMarked = isTemplate(file) || (!parses && (file.text.search(MARKER) >= 0 || file.text.includes("${")));
  // A script's own variables are written like placeholders, so these are masked only where YAML cannot hold them.
  for (const withVariables of isMarked ? [false, true] : []) {
    const rendered = render(file, "manifest", [], withVariables);
    const documents = rendered ? parseMasked(rendered.text, file) : [];
    if (!rendered || documents.length === 0) continue;
    const objects = collectObjects(documents).objects.filter(({ node }) => !parses || isUnrendered(node));
    return { objects, doubtful: rendered.doubtful };
  }
  return undefined;
}
