// Which carriers and readers get a source. This runs on every file, so it waits for nothing and loads nothing.
import type { Carrier } from "../carriers/carrier.js";
import type { InputKind, Source } from "../carriers/input.js";
import { PYTHON_CARRIERS } from "../carriers/python/carriers.js";
import type { DocumentReader, Reader } from "../carriers/reader.js";
import { CARRIERS } from "../carriers/registry.js";
import type { SourceFile } from "../model/source.js";
import { PLUGINS } from "./plugins.js";
import { unreadSetting } from "./unread.js";

export const READERS = PLUGINS.flatMap(({ readers }) => readers);

/** A carrier, with the readers of what it yields. */
interface Route {
  readonly carrier: Carrier;
  readonly readers: readonly Reader[];
}

/** Each list is in the order in which they are offered a source. */
export interface Takers {
  readonly routes: readonly Route[];
  readonly documents: readonly DocumentReader[];
}

const NO_TAKERS: Takers = { routes: [], documents: [] };

const ROUTES = [...PYTHON_CARRIERS, ...CARRIERS.filter(({ yields }) => !yields.includes("program"))].map((carrier) => ({
  carrier,
  readers: READERS.filter(({ input }) => input !== "document" && carrier.yields.includes(input)),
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
  const readers = all.filter((reader) => (holdsCommands || reader.input !== "script") && reader.detect(source));
  const runs = readers.length > 0 || carrier.embeds?.(source) || (carrier.forSettings && unreadSetting(source.file));
  return runs ? { carrier, readers } : undefined;
}

/** Those that detect something in a source. With a `kind`, it is known to hold that, and only its carriers get it. */
export function takersOf(source: Source, kind?: InputKind): Takers {
  const all = byFormat.get(source.format);
  if (!all) return NO_TAKERS;
  const routes: Route[] = [];
  for (const route of all.routes) {
    const { yields, detect } = route.carrier;
    const taken = (kind ? yields.includes(kind) : !detect || detect(source)) && narrowed(route, source);
    if (taken) routes.push(taken);
  }
  return { routes, documents: kind ? [] : all.documents.filter((reader) => reader.detect(source)) };
}

/** Whether some reader detects its own in a YAML file, if that holds a kind of input. */
export function isWanted(file: SourceFile, kind: InputKind): boolean {
  const source = { file, format: "yaml", walked: true };
  return ROUTES.some(
    ({ carrier, readers }) =>
      carrier.yields.includes(kind) && (carrier.embeds?.(source) || readers.some((one) => one.detect(source))),
  );
}
