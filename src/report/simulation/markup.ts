// What a page is made of: a template tag that escapes, and the stylesheet.
import { abridge } from "../summary.js";
import { printable } from "../terminal.js";

/** HTML that is safe to put in a page. Only `tag` makes it. */
export interface Markup {
  readonly markup: string;
}

type Content = string | number | false | undefined | Markup | readonly Content[];

function render(content: Content): string {
  if (content === false || content === undefined) return "";
  if (typeof content === "number") return String(Math.round(content * 100) / 100);
  if (typeof content === "string") return printable(content).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return "markup" in content ? content.markup : content.map(render).join("");
}

/** Everything that is put into the template is text, unless it came from this tag. */
export function tag(parts: TemplateStringsArray, ...contents: Content[]): Markup {
  return { markup: parts.map((part, index) => part + render(contents[index])).join("") };
}

/** Draws the first of a long list, and makes the line that counts the rest. */
export function capped<Item>(
  items: readonly Item[],
  most: number,
  verbose: boolean,
  draw: (item: Item, index: number) => Markup,
): [Markup[], Markup[]] {
  const [shown, more] = abridge(items, most, verbose);
  return [shown.map(draw), more.map((line) => tag`<p class="soft">${line}.</p>`)];
}

/** The stylesheet has this many classes, c0, c1 and so on, which requests take in turn. */
const COLOURS = 8;

export function colourClass({ number }: { readonly number: number }): string {
  return `c${number % COLOURS}`;
}

export function stylesheet(): Markup {
  return tag`
:root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1c2230;--soft:#636c7e;--line:#dfe3ea;--track:#eceff4;
--good:#177245;--bad:#c0312b;--warn:#96600a}
@media(prefers-color-scheme:dark){:root{--page:#14171d;--card:#1d222b;--ink:#e6e9ef;--soft:#98a1b3;--line:#333b49;
--track:#2a313d;--good:#5cc58d;--bad:#f28079;--warn:#e5b04c}}
*{box-sizing:border-box}
body{margin:0 auto;max-width:1080px;padding:24px;background:var(--page);color:var(--ink);
font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}
h1{margin:0 0 4px;font-size:21px}h2{margin:22px 0 8px;font-size:17px}h3{margin:0 0 8px;font-size:14px}
h4{margin:0 0 6px;font-size:13px}header{margin-bottom:14px}header p{margin:2px 0}
section{margin-bottom:12px;padding:14px 16px;background:var(--card);border:1px solid var(--line);border-radius:10px}
ul{margin:0;padding-left:18px}
.soft{color:var(--soft);fill:var(--soft);font-weight:400}h2 .soft{margin-left:12px;font-size:13px}
.good{color:var(--good)}.bad,.error{color:var(--bad);fill:var(--bad)}.doubtful,.warning{color:var(--warn)}
table{width:100%;border-collapse:collapse}th,td{padding:3px 14px 3px 0;text-align:left;vertical-align:top}
th{white-space:nowrap}td{border-top:1px solid var(--line)}td:first-child{min-width:12em}.count{text-align:right;white-space:nowrap}
.dot{display:inline-block;width:10px;height:10px;margin-right:6px;border-radius:3px;background:var(--c)}
.gauges{display:grid;grid-template-columns:auto minmax(60px,1fr) auto;gap:3px 10px;align-items:center;font-size:12px}
.gauges>*{white-space:nowrap}.totals{margin-bottom:12px;font-size:13px}
.name{max-width:15em;overflow:hidden;text-overflow:ellipsis}.worker .name{max-width:9em}
.bar{display:flex;height:12px;overflow:hidden;background:var(--track);border-radius:3px}
.bar i{background:var(--c)}.worker .bar i+i{box-shadow:inset 1px 0 var(--card)}.used{--c:#64748b}
.stranded{--c:repeating-linear-gradient(135deg,#e0a030 0 2px,transparent 2px 5px)}
.workers{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,300px),1fr));gap:14px}
.worker{padding:10px;background:var(--card);border:1px solid var(--line);border-radius:8px}
.stack{box-shadow:4px 4px 0 -1px var(--card),4px 4px var(--line)}
.worker ul{margin-top:6px;padding:0;font-size:12px}.worker li{display:inline-block;margin-right:10px}
.idle{display:grid;place-items:center;border-style:dashed;color:var(--soft)}
.cards{margin-top:6px;padding-top:6px;border-top:1px solid var(--line)}.cards .bar{height:8px}
.what-if{margin:0 0 10px;font-size:16px;font-style:italic}.scroll{overflow-x:auto}
.plan td,.plan th{white-space:nowrap;vertical-align:middle}.plan td:last-child{width:24%}tfoot th{border-top:2px solid var(--line)}
.fleet{display:grid;gap:2px;min-width:80px}.fleet i{height:7px;background:var(--c);border-radius:2px}.today{--c:#94a3b8}.planned{--c:#3b78d8}
.figures{display:flex;flex-wrap:wrap;gap:6px 36px;margin-bottom:12px}.figures b{display:block;font-size:19px}
svg{display:block;width:100%;margin-bottom:8px;fill:var(--ink);font-size:13px}text{dominant-baseline:middle}
rect{fill:var(--c)}.grid{stroke:var(--line)}.wait{stroke:var(--soft);stroke-width:2;stroke-dasharray:2 4}
path.workers{fill:#64748b}.connected{fill:#64748b55}.busy{fill:#3b78d8}.running{fill:#2f9e77}.waiting{fill:#e0a030}
.c0{--c:#3b78d8}.c1{--c:#e8793a}.c2{--c:#2f9e77}.c3{--c:#a266d4}.c4{--c:#d9537f}.c5{--c:#27a9c4}.c6{--c:#a89a22}
.c7{--c:#96694c}
`;
}
