// The rules on where keys stand in a worker or request file.
import { usableAmount } from "../amounts.js";
import { isNamedLikeJobs, isNamedLikeWorkers } from "../detect.js";
import {
  NATIVE_LAYOUT_STRAY,
  type NativeLayoutStray,
  REQUESTED_BLOCK,
  ROOT_LAYOUT_STRAY,
  type RootLayoutStray,
  SCHEMA_FAULTS,
  WRITTEN_POOL,
  type WrittenPool,
} from "../topics.js";
import { NATIVE_PATH, pathOf } from "../worker/blocks.js";
import type { AnyRule, Problem, Rule } from "../../model/finding.js";
import { listOf, quote } from "../../model/wording.js";
import { startOf } from "../../syntax/schema.js";
import { moveBlock } from "../../syntax/yaml/move.js";
import { entriesOf, entryAt } from "../../value/node.js";

/** The problems come from the JSON Schemas, by way of syntax/schema.ts. */
export const schema: Rule<readonly Problem[]> = {
  id: "schema",
  on: SCHEMA_FAULTS,
  severity: "error",
  fixable: "unsafe",
  summary: "A wrong shape or an unknown key in a worker or request file",
  explanation:
    "Worker and request files must match the JSON Schemas in schemas/. A misspelt key would otherwise be ignored, " +
    "and its default used in silence. A request with such a fault is invalid, and is not placed.",
  check: (problems) => problems,
};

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

export const nativeResources: Rule<NativeLayoutStray> = {
  id: "native-resources",
  on: NATIVE_LAYOUT_STRAY,
  severity: "error",
  fixable: "unsafe",
  summary: "In native layout: resources where Dask does not look",
  explanation:
    "Dask 2026.8.0 reads resources only from three nested keys: distributed, worker, resources. A block at the " +
    "root, a dotted key or a capital letter loads without complaint, and the worker advertises nothing. Files named " +
    "dask, distributed or jobqueue, and those in Dask's config directories, are in native layout by default.",
  *check({ pool, stray, why }) {
    const edits = moveBlock(pool, stray.chain, NATIVE_PATH);
    const dotted = stray.chain.some(({ name }) => name.includes("."));
    const where = pathOf(stray) === "resources" ? "at the root" : `at ${quote(pathOf(stray))}`;
    yield {
      at: stray.entry.key,
      message: `Dask ignores resources ${dotted ? "under a dotted key" : where}; this file is in native layout since ${why}`,
      help:
        "nest it under distributed: worker: resources:; or, if this is a root-layout worker file, pass " +
        "--dask-layout root and hand it to Dask with `resource-lint export`",
      fix: edits && { description: "move it to distributed.worker.resources", safe: false, edits },
    };
  },
};

const OWN_KEYS = ["replicas", "min_replicas", "max_replicas", "nthreads", "duration"];

export const misplacedKey: Rule<Pick<WrittenPool, "root" | "resources">> = {
  id: "misplaced-key",
  on: [WRITTEN_POOL, REQUESTED_BLOCK],
  weak: true,
  severity: "warning",
  summary: "A key such as replicas or nthreads that is indented under resources",
  explanation:
    "Any name may be a resource, so one indent too many turns replicas into a resource of that name, and leaves the " +
    "real key at its default. There is no warning if the key is also written in its own place.",
  check: ({ root, resources }) =>
    entriesOf(resources)
      .filter(({ name, value }) => OWN_KEYS.includes(name) && !entryAt(root, name) && usableAmount(value) !== undefined)
      .map(({ name, key }) => ({
        at: key,
        message: `${quote(name)} stands under "resources", so it is taken for a resource`,
        help: `move it out, beside "name" and "resources"`,
      })),
};

const POOL_ONLY = [
  "nthreads",
  "adapt",
  "worker",
  "distributed",
  "labels",
  "cost",
  "min_replicas",
  "max_replicas",
  "machine",
];

export const jobAsPool: Rule<WrittenPool> = {
  id: "job-as-pool",
  on: WRITTEN_POOL,
  severity: "warning",
  summary: "A job's YAML file that counts as a pool",
  explanation:
    "YAML with resources at the root is a worker file, and a request in YAML stands under requests. A job that is " +
    "written without that key is never checked, and what it asks for is offered to every other job. The warning " +
    "is for a file whose name or folder says job, task or request, and that has no key which only a pool has.",
  check({ pool, root, native }) {
    const { file } = root;
    if (native || root.entries.some(({ name }) => POOL_ONLY.includes(name))) return [];
    if (!isNamedLikeJobs(file) || isNamedLikeWorkers(file)) return [];
    if (/^["']?workers["']?:/m.test(file.text.slice(0, 2000))) return [];
    return [
      {
        at: pool.at,
        message: `${quote(pool.name)} looks like a job, but it counts as a pool that offers these resources`,
        help: `if it is a job, make it an item of a "requests:" list; if it is a pool, make it one of a "workers:" list`,
      },
    ];
  },
};

export const customRequestPath: AnyRule = {
  id: "custom-request-path",
  severity: "warning",
  crossFile: true,
  summary: "A path of `customRequests` that matches nothing",
  explanation:
    "A slip in `files`, in `at` or in the key of an amount leaves the project's requests unchecked. A path is " +
    "reported if no file of its entry has it, and a request's key if it is one slip from a key that the entry names.",
};
