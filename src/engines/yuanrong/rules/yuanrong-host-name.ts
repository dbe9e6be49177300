import type { Rule } from "../../../model/finding.js";
import { type RequestedResource, RESOURCE } from "../topics.js";
import { CHECKED } from "../verified-version.js";

export const yuanrongHostName: Rule<RequestedResource> = {
  id: "yuanrong-host-name",
  on: RESOURCE,
  severity: "warning",
  fixable: "unsafe",
  summary: "CPU or memory under a name that openYuanrong does not read in that place",
  explanation:
    "A bundle of a resource group spells them `CPU` and `Memory`; there, `cpu` and `memory` are custom resources. " +
    "A function's options spell them `cpu` and `memory`, and those always win over a `CPU` or `Memory` among its " +
    `custom resources, even at their default of 500. ${CHECKED}`,
  *check({ entry: { name, key }, kind, form }) {
    if (form === "bundle" && (name === "cpu" || name === "memory")) {
      const message = `in a bundle, openYuanrong takes "${name}" for a custom resource`;
      yield { at: key, message, help: `write "${name === "cpu" ? "CPU" : "Memory"}"` };
    } else if (kind === "custom" && (name === "CPU" || name === "Memory")) {
      const message = `openYuanrong ignores "${name}" among custom resources`;
      yield { at: key, message, help: `set "${name.toLowerCase()}" beside the custom resources` };
    }
  },
};
