import { CARRIERS } from "../carriers/registry.js";
import { baseName, type SourceFile } from "../model/source.js";
import { extensionOf, hasShellShebang } from "../syntax/file-types.js";
import { READ_FORMATS } from "./takers.js";

const NAMED = CARRIERS.filter(({ names }) => names);

/** What to read a file as. */
export function formatOf(file: SourceFile, named: boolean): string {
  const path = baseName(file);
  const { text } = file;
  const extension = extensionOf(path);
  const known = READ_FORMATS.has(extension);
  // `Dockerfile.scala` builds an image for Scala.
  const goesByName = !known || (text.includes("FROM ") && /^FROM \S/m.test(text));
  const byName = goesByName && NAMED.find(({ names }) => names?.test(path))?.formats[0];
  if (byName) return byName;
  if (known) return extension;
  if (hasShellShebang(text)) return "sh";
  if (!named) return "";
  const inner = extensionOf(path.slice(0, -extension.length - 1));
  if (READ_FORMATS.has(inner)) return inner;
  if (/^\s*(\[\s*[{\]]|\{\s*["}])/.test(text)) return "json";
  if (/^[ \t]*spark\.[\w.]+[ \t=]/m.test(text)) return "conf";
  return extension === "" || /^(resources|workers|requests|distributed|apiVersion):/m.test(text) ? "yaml" : "";
}
