import type { Rule } from "../../model/finding.js";
import { listOf, quote } from "../../model/wording.js";
import { startOf } from "../../syntax/schema.js";
import { entryAt } from "../../value/node.js";
import { moveBlock } from "../../syntax/yaml/move.js";
import { ROOT_LAYOUT_STRAY, type RootLayoutStray } from "../topics.js";
import { NATIVE_PATH, pathOf } from "../worker/blocks.js";

export const rootLevelResources: Rule<RootLayoutStray> = {
  id: "root-level-resources",
  on: ROOT_LAYOUT_STRAY,
  severity: "error",
  fixable: "unsafe",
  summary: "In root layout: resources that are nested, misnamed or missing",
  explanation:
    "A worker file has its resources at the root, under exactly that key. Dask's own loader (2026.8.0) is the " +
    "opposite, and reads only distributed.worker.resources: if Dask loads this file itself, choose native layout. " +
    "Moving the block is an unsafe fix, since Dask would stop seeing it.",
  *check({ pool, stray, loose = [] }) {
    if (loose[0]) {
      const names = listOf(loose.map(({ name }) => quote(name)));
      const [verb, them] = loose.length > 1 ? ["are", "them"] : ["is", "it"];
      const blanks = /^\s/.test(loose[0].name) ? " with plain spaces; no-break and wide ones are text to YAML" : "";
      const help = entryAt(pool, "resources")
        ? `indent ${them} under "resources"${blanks}`
        : `add "resources:", and indent ${them} under it`;
      yield {
        at: loose[0].key,
        message: `${names} ${verb} not indented under "resources", so no worker offers ${them}`,
        help,
      };
      return;
    }
    if (!stray) {
      const help = `add "resources" at the root, with what one worker offers, such as gpu: 2`;
      yield { at: startOf(pool), message: `this pool has no "resources"`, help };
      return;
    }
    const edits = moveBlock(pool, stray.chain, ["resources"]);
    const fix = edits && { description: `make it "resources" at the root`, safe: false, edits };
    const { key, name } = stray.entry;
    if (stray.chain.length === 1 && !name.includes(".")) {
      yield { at: key, message: `the key must be "resources", not ${quote(name)}`, help: `write "resources"`, fix };
      return;
    }
    const native = pathOf(stray) === NATIVE_PATH.join(".") && stray.chain.length === 3;
    yield {
      at: key,
      message: `"resources" must be at the root of a worker file, but it is at ${quote(pathOf(stray))}`,
      help: native
        ? "move it to the root; or, if Dask loads this file itself, keep it and pass --dask-layout native"
        : "move it to the root; or, if Dask loads this file itself, to distributed.worker, with --dask-layout native",
      fix,
    };
  },
};
