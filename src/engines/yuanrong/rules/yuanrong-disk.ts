import type { Rule } from "../../../model/finding.js";
import type { Span } from "../../../model/source.js";
import { EMPTY_DISK } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongDisk: Rule<Span> = {
  id: "yuanrong-disk",
  on: EMPTY_DISK,
  severity: "error",
  summary: "A request for a `disk` of 0",
  explanation:
    "openYuanrong skips a custom resource whose amount is 0, with one exception: `disk`, which is in GB, must be " +
    `above 0 or a function that asks for no cards is refused. ${CHECKED}`,
  *check(at) {
    const help = "ask for the GB that the function needs, or remove the key";
    yield { at, message: "disk must be above 0", label: "openYuanrong refuses the request", help };
  },
};
