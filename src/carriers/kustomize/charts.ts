// `helmCharts` are not rendered, but their values are read as a `helm` command's are.
import { type SourceFile, spanOf } from "../../model/source.js";
import { entriesOf, itemsOf, type Node, nodeAt, type Scalar } from "../../value/node.js";
import type { Release } from "../helm/release.js";
import type { Assignment } from "../helm/set.js";
import { type Level, loadFrom, textIn, whyUnread } from "./level.js";

function assignmentsIn(node: Node | undefined, above: readonly Scalar[]): Assignment[] {
  return entriesOf(node).flatMap(({ key, name, value }) => {
    const path = [...above, { ...key, value: name }];
    return entriesOf(value).length > 0 ? assignmentsIn(value, path) : { path, value };
  });
}

/** The releases of one kustomization, as `top` builds it. */
export function releasesIn(root: Node | undefined, level: Level, top: SourceFile): Release[] {
  const home = textIn(nodeAt(root, "helmGlobals", "chartHome")) || "charts";
  return itemsOf(nodeAt(root, "helmCharts")).map((chart) => {
    const name = textIn(nodeAt(chart, "name"));
    const paths = [nodeAt(chart, "valuesFile"), ...itemsOf(nodeAt(chart, "additionalValuesFiles"))]
      .map(textIn)
      .filter(Boolean);
    const files = paths.map((path) => loadFrom(level, path));
    const missing = paths[files.indexOf(undefined)];
    return {
      at: spanOf(top, 0),
      chart: name,
      defaults: loadFrom(level, `${home}/${name}/values.yaml`),
      files: files.filter((file) => file !== undefined),
      assignments: assignmentsIn(nodeAt(chart, "valuesInline"), []),
      names: [],
      doubt: missing && whyUnread(level, missing, undefined),
    };
  });
}
