// Which pool or request a finding is about, judged by where both are written.
import { append, memoized } from "../model/lists.js";
import { countBelow, inFile, lineOf, lineSpan, type SourceFile, type Span } from "../model/source.js";
import { extensionOf } from "../syntax/file-types.js";
import { parseJson } from "../syntax/json.js";
import { entriesOf, itemsOf, type Node } from "../value/node.js";
import { parseYaml } from "../syntax/yaml/parse.js";
import type { Cluster } from "./cluster.js";

/** A pool or a request. Its span reaches to the next one in its file. */
export interface Subject {
  readonly name: string;
  readonly at: Span;
}

/** A subject is sure if it shares an object or a statement with the finding. Otherwise it is the last one above. */
export interface Attribution {
  readonly subject: Subject | undefined;
  readonly isSure: boolean;
}

/** Each file's subjects, in the order of its text. Those that start at one place count as one. */
export function subjectsByPath(clusters: readonly Cluster[]): Map<string, Subject[]> {
  const byPath = new Map<string, Subject[]>();
  for (const { pools, assessments } of clusters) {
    for (const { name, at } of [...pools, ...assessments.map(({ request }) => request)])
      append(byPath, at.file.path, { name, at: inFile(at) });
  }
  for (const [path, all] of byPath) {
    const distinct = all
      .sort((a, b) => a.at.start - b.at.start)
      .filter(({ at }, index) => at.start !== all[index - 1]?.at.start);
    const endOf = (index: number): number => distinct[index + 1]?.at.start ?? Infinity;
    byPath.set(
      path,
      distinct.map(({ name, at }, index) => ({
        name,
        at: { ...at, end: Math.min(endOf(index), at.file.text.length) },
      })),
    );
  }
  return byPath;
}

function documentsIn(file: SourceFile): readonly Node[] {
  const extension = extensionOf(file.path);
  if (extension === "yaml" || extension === "yml") return parseYaml(file).documents;
  const json = extension === "json" ? parseJson(file) : undefined;
  return json && !json.fault ? [json.root] : [];
}

/** The nodes that hold an offset, the outermost first. */
function nodesAround(documents: readonly Node[], offset: number): Node[] {
  const around: Node[] = [];
  const holds = (node: Node): boolean => node.start <= offset && offset < node.end && !around.includes(node);
  for (let node = documents.find(holds); node;) {
    around.push(node);
    node = itemsOf(node).find(holds) ?? entriesOf(node).find(({ value }) => holds(value))?.value;
  }
  return around;
}

/** A line end that no backslash, comma or open bracket carries the statement over. */
const STATEMENT_END = /[^\s\\,([{][ \t]*[\r\n]/;

/** Gives the subject of a place in one file. `subjects` are that file's. */
export function subjectFinder(subjects: readonly Subject[]): (at: Span) => Attribution {
  const starts = subjects.map(({ at }) => at.start);
  const parse = memoized(documentsIn);
  return (at) => {
    for (const node of nodesAround(subjects[0] ? parse(subjects[0].at.file) : [], at.start).reverse()) {
      const inside = subjects.slice(countBelow(starts, node.start), countBelow(starts, node.end));
      const [subject] = inside;
      if (!subject) continue;
      // A pool and the request for its pods have one name.
      if (inside.every(({ name }) => name === subject.name)) return { subject, isSure: true };
      break;
    }
    const subject = subjects[countBelow(starts, lineSpan(at.file, lineOf(at)).end) - 1];
    return { subject, isSure: !!subject && !STATEMENT_END.test(at.file.text.slice(subject.at.start, at.start)) };
  };
}
