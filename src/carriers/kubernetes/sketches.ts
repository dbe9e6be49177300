import { NOTE, type Recorder } from "../../model/fact.js";
import { type SourceFile, spanOf, textOf } from "../../model/source.js";
import { embeddedFile, madeWord } from "../../model/word.js";
import { isTemplate } from "../../syntax/template.js";
import { parseYaml } from "../../syntax/yaml/parse.js";
import { hasBracedMarker, maskTemplate } from "./mask.js";
import { isUnrendered, type KubeObject, objectsOf } from "./objects.js";

/** Masking takes time that grows faster than the text. No template that people write is near this. */
const LONGEST_TEMPLATE = 100_000;

/** The objects of an unrendered template, with placeholders for its markers. With `parses`, only those that have any. */
export function sketchesOf(file: SourceFile, parses: boolean, recorder: Recorder): KubeObject[] {
  if (!isTemplate(file) && !hasBracedMarker(file.text)) return [];
  if (file.text.length > LONGEST_TEMPLATE) {
    const limit = `the limit of ${LONGEST_TEMPLATE} characters`;
    if (!parses)
      recorder.record(NOTE, `${file.path}: the template is longer than ${limit}; render it to have all of it checked`);
    return [];
  }
  const text = maskTemplate(file.text);
  if (text === undefined) return [];
  const { documents } = parseYaml(embeddedFile(madeWord(text, spanOf(file, 0, text.length))));
  const written = ({ start, end }: KubeObject["at"]): KubeObject["at"] => spanOf(file, start, end);
  return objectsOf(documents)
    .objects.filter(({ node }) => !parses || isUnrendered(written(node)))
    .map((object) => {
      const name = object.name.includes("${") ? textOf(written(object.at)).replace(/^["']|["']$/g, "") : object.name;
      return { ...object, name };
    });
}
