import type { Rule } from "../../model/finding.js";
import { quote } from "../../model/wording.js";
import { entriesOf, entryAt } from "../../value/node.js";
import { usableAmount } from "../amounts.js";
import { REQUESTED_BLOCK, WRITTEN_POOL, type WrittenPool } from "../topics.js";

const OWN_KEYS = ["replicas", "max_replicas", "nthreads", "duration"];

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
