import { WORKER_TRIPLET } from "../../../formats/topics.js";
import type { Problem, Rule } from "../../../model/finding.js";
import type { Vendor } from "../../../model/pool.js";
import { nearest } from "../../../model/spelling.js";
import { isTripletType, isVendor, TRIPLET_TYPES } from "../../../model/triplet.js";
import { clip, quote } from "../../../model/wording.js";
import type { Entry } from "../../../syntax/tree.js";
import { meantVendor } from "../card-key.js";
import { CARDS, type RequestedCards } from "../topics.js";
import { CHECKED } from "../verified-version.js";

type NameFault = Omit<Problem, "at">;

function partsFault(name: string, parts: readonly string[], side: "request" | "worker"): NameFault {
  const [first = "", second = ""] = parts;
  const vendor = meantVendor(first);
  const message = `${quote(name)} has ${parts.length} parts, and a triplet has three`;
  const label = "read as a plain resource, not as cards";
  if (parts.length > 3) return { message, label, help: `write ${vendor}/<chip>/count, with no other slash` };
  const type = nearest(second, TRIPLET_TYPES);
  if (second && !type) return { message, label, help: `add the type: ${quote(`${vendor}/${second}/count`)}` };
  const chip = side === "request" ? ".+" : "<model>";
  return { message, label, help: `add the chip: "${vendor}/${chip}/${type ?? "count"}"` };
}

function vendorFault(written: string): NameFault {
  const meant = nearest(written, ["NPU", "GPU"]);
  const message = `a triplet starts with NPU or GPU, not ${quote(written)}`;
  return { message, label: "unknown vendor", help: meant ? `write "${meant}" exactly` : `write "NPU" or "GPU"` };
}

function typeFault(vendor: Vendor, chip: string, written: string): NameFault | undefined {
  const meant = nearest(written, TRIPLET_TYPES);
  if (vendor === "GPU" && meant !== "count") {
    const help = `GPUs are counted in whole or part cards: write ${quote(`GPU/${chip}/count`)}`;
    const message = `a GPU triplet's type is count, not ${quote(written)}`;
    // The amount is no count of cards, so the name alone cannot be fixed.
    return { message, label: "not a type for GPUs", help, fix: undefined };
  }
  if (isTripletType(written)) return undefined;
  const help = meant ? `write "${meant}" exactly` : "use count, or HBM, latency and stream together";
  return { message: `${quote(written)} is not a triplet's type`, label: "unknown type", help };
}

function* faults(name: string, side: "request" | "worker"): Iterable<NameFault | undefined> {
  const parts = name.split("/");
  const [vendor = "", chip = "", type = ""] = parts;
  if (parts.length !== 3) {
    yield partsFault(name, parts, side);
    return;
  }
  if (!isVendor(vendor)) yield vendorFault(vendor);
  if (chip === "") {
    const help = side === "request" ? `name a model between the slashes, or write ".+" for any` : "name the model";
    yield { message: `${quote(name)} names no chip`, label: "the middle part is empty", help };
  }
  yield typeFault(meantVendor(vendor), clip(chip), type);
}

export const tripletFormat: Rule<RequestedCards | Entry> = {
  id: "triplet-format",
  on: [CARDS, WORKER_TRIPLET],
  severity: "error",
  fixable: "unsafe",
  summary: "A device name that is not `NPU/<chip>/<type>` or `GPU/<chip>/count`",
  explanation:
    "openYuanrong takes a name for cards only if splitting it at `/` gives exactly three parts. Any other name is " +
    "a plain resource, which no node has. The vendor is `NPU` or `GPU`, and the type is `count`, `HBM`, `latency` " +
    `or \`stream\`, all in that letter case. For GPUs its guide allows only \`count\`. ${CHECKED}`,
  *check(subject) {
    const isRequest = "triplets" in subject;
    for (const { name, key } of isRequest ? subject.triplets.map(({ entry }) => entry) : [subject]) {
      for (const fault of faults(name, isRequest ? "request" : "worker")) if (fault) yield { at: key, ...fault };
    }
  },
};
