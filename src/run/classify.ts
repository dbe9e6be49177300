// Decides from a file's name and text which carriers and readers get it. This runs on every file, so it loads nothing.
import { PRINTOUT } from "../carriers/printout.js";
import type { Carrier } from "../carriers/reader.js";
import type { InputKind, Source } from "../carriers/input.js";
import type { DocumentReader, Reader } from "../carriers/reader.js";
import { CARRIERS } from "../carriers/registry.js";
import { mayNeedRendering } from "../carriers/templates/detect.js";
import { baseName, lineOf, type SourceFile, spanOf } from "../model/source.js";
import type { Unverified } from "../rules/topics.js";
import { holdsAny, withoutProse } from "../syntax/clues.js";
import { extensionOf, hasShellShebang, mayBeCode } from "../syntax/file-types.js";
import { holdsOnlyDefinitions } from "../syntax/yaml/events.js";
import { PLUGINS } from "./plugins.js";

export const READERS = PLUGINS.flatMap(({ readers }) => readers);

export const LOOSE_READERS = PLUGINS.flatMap(({ settingsText }) => settingsText?.loose ?? []);

/** A carrier, with the readers of what it yields. */
interface Route {
  readonly carrier: Carrier;
  readonly readers: readonly Reader[];
}

/** Each list is in the order in which they are offered a source. */
export interface MatchingReaders {
  readonly routes: readonly Route[];
  readonly documents: readonly DocumentReader[];
}

const NO_READERS: MatchingReaders = { routes: [], documents: [] };

const ROUTES = CARRIERS.map((carrier) => ({
  carrier,
  readers: READERS.filter(
    (one) => one.input !== "document" && carrier.yields.includes(one.input) && carrier.serves?.(one) !== false,
  ),
}));

const byFormat = new Map<string, { routes: Route[]; documents: DocumentReader[] }>();

function listsOf(format: string): { routes: Route[]; documents: DocumentReader[] } {
  const lists = byFormat.get(format) ?? { routes: [], documents: [] };
  byFormat.set(format, lists);
  return lists;
}

for (const route of ROUTES) for (const format of route.carrier.formats) listsOf(format).routes.push(route);
for (const reader of READERS)
  if (reader.input === "document") for (const format of reader.formats) listsOf(format).documents.push(reader);

/** The formats that can be read. */
export const READ_FORMATS: ReadonlySet<string> = new Set(byFormat.keys());

/** The route with those of its readers that detect something, if there is cause to run its carrier. */
function narrowed({ carrier, readers: all }: Route, source: Source): Route | undefined {
  const holdsCommands = carrier.holdsCommands?.(source) ?? true;
  let readers = all.filter((reader) => (holdsCommands || reader.input !== "script") && reader.detect(source));
  if (readers.length > 0 && carrier.prose) {
    const code = { ...source, file: { ...source.file, text: withoutProse(source.file.text, carrier.prose) } };
    readers = readers.filter((reader) => reader.detect(code));
  }
  const runs =
    readers.length > 0 || carrier.embeds?.(source) || (carrier.forSettings && findUnreadSetting(source.file));
  return runs ? { carrier, readers } : undefined;
}

/** Those that detect something in a source. With a `kind`, it is known to hold that, and only its carriers get it. */
export function matchReaders(source: Source, kind?: InputKind): MatchingReaders {
  const all = byFormat.get(source.format);
  if (!all) return NO_READERS;
  const routes: Route[] = [];
  for (const route of all.routes) {
    const { yields, detect } = route.carrier;
    const taken = (kind ? yields.includes(kind) : !detect || detect(source)) && narrowed(route, source);
    if (taken) routes.push(taken);
  }
  return { routes, documents: kind ? [] : all.documents.filter((reader) => reader.detect(source)) };
}

/** Who gets a file. Undefined if a walk found it and nothing in it concerns us, so that it is never parsed. */
export function classify(source: Source): MatchingReaders | undefined {
  if (!source.walked) return matchReaders(source);
  if (source.format === "" && !mayBeCode(baseName(source.file))) return undefined;
  if (holdsOnlyDefinitions(source.file.text)) return undefined;
  const readers = matchReaders(source);
  const hasReaders =
    readers.routes.length + readers.documents.length > 0 || LOOSE_READERS.some(({ detect }) => detect(source.file));
  return hasReaders || findUnreadSetting(source.file) || mayNeedRendering(source, undefined, false)
    ? readers
    : undefined;
}

export function mayHoldCommands(source: Source): boolean {
  return (byFormat.get(source.format)?.routes ?? []).some(
    ({ carrier: { yields, detect, holdsCommands } }) =>
      yields.includes("script") && !source.file.cells && (detect ?? holdsCommands)?.(source) !== false,
  );
}

/** Whether some reader detects its own in a YAML file, if that holds a kind of input. */
export function isWanted(file: SourceFile, kind: InputKind): boolean {
  const source = { file, format: "yaml", walked: true };
  return ROUTES.some(
    ({ carrier, readers }) =>
      carrier.yields.includes(kind) && (carrier.embeds?.(source) || readers.some((one) => one.detect(source))),
  );
}

const NAMED = CARRIERS.filter(({ names }) => names);

export function isPrintout(file: SourceFile): boolean {
  return listsOf(PRINTOUT).documents.some(({ detect }) => detect({ file, format: PRINTOUT, walked: false }));
}

/** What to read a file as. */
export function chooseFormat(file: SourceFile, named: boolean): string {
  const path = baseName(file);
  const { text } = file;
  const extension = extensionOf(path);
  const known = READ_FORMATS.has(extension);
  if ((named || /^(json|ya?ml|txt|out|log|)$/.test(extension)) && isPrintout(file)) return PRINTOUT;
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

const SETTINGS = PLUGINS.flatMap(({ settingsText }) => settingsText ?? []).map(({ pattern, ...rest }) => ({
  ...rest,
  pattern: new RegExp(pattern, `${pattern.flags}g`),
}));

const COMMENT = /^\s*(#(?!SBATCH|PBS)|\/\/|\/?\*|-- |<!--|;|>>>)/;

/** The first of an engine's resource settings in a file that no reader took. */
export function findUnreadSetting(file: SourceFile): Unverified | undefined {
  for (const { title, pattern, clues, names } of SETTINGS) {
    if (clues && !holdsAny(file.text, clues)) continue;
    if (names && !names.test(file.projectPath)) continue;
    pattern.lastIndex = 0;
    for (let match; (match = pattern.exec(file.text));) {
      const before = file.text.slice(Math.max(0, match.index - 500), match.index);
      if (COMMENT.test(before.slice(before.lastIndexOf("\n") + 1))) continue;
      const at = spanOf(file, match.index, match.index + match[0].length);
      return { at, reason: `line ${lineOf(at)} has a resource setting of ${title}, in a form that is not read` };
    }
  }
  return undefined;
}
