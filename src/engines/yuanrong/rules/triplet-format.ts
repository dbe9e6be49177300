import { WORKER_TRIPLET } from "../../../formats/topics.js";
import { type Fix, type Problem, replaceWith, type Rule } from "../../../model/finding.js";
import { type Span, textOf } from "../../../model/source.js";
import { nearest } from "../../../model/spelling.js";
import { isTripletType, isVendor, looksLikeTriplet, parseTriplet, TRIPLET_TYPES } from "../../../model/triplet.js";
import { quote } from "../../../model/wording.js";
import type { Entry } from "../../../value/node.js";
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

function typeFault(written: string): NameFault | undefined {
  const meant = nearest(written, TRIPLET_TYPES);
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
  if (!looksLikeTriplet(name)) {
    const message = `${quote(name)} has three parts, so openYuanrong takes it for cards`;
    const help = `use a name with fewer slashes, such as ${quote(`${vendor}/${chip}-${type}`)}, here and on the nodes`;
    yield { message, label: "no node has such cards", help };
    return;
  }
  if (!isVendor(vendor)) yield vendorFault(vendor);
  if (chip === "") {
    const help = side === "request" ? `name a model between the slashes, or write ".+" for any` : "name the model";
    yield { message: `${quote(name)} names no chip`, label: "the middle part is empty", help };
  }
  yield typeFault(type);
}

/** One fix mends both the vendor and the type, since the name is no triplet until both are right. */
function respell(name: string, key: Span): Fix | undefined {
  const [first = "", chip = "", last = ""] = name.split("/");
  const [vendor, type] = [nearest(first, ["NPU", "GPU"]), nearest(last, TRIPLET_TYPES)];
  if (!vendor || !chip || !type || !textOf(key).includes(name)) return undefined;
  const right = `${vendor}/${chip}/${type}`;
  return replaceWith(
    key,
    textOf(key).replace(name, () => right),
    `write ${quote(right)}`,
    "unsafe",
  );
}

export const tripletFormat: Rule<RequestedCards | Entry> = {
  id: "triplet-format",
  on: [CARDS, WORKER_TRIPLET],
  severity: "error",
  fixable: "unsafe",
  summary: "A device name that is not `NPU/<chip>/<type>` or `GPU/<chip>/count`",
  explanation:
    "openYuanrong takes a name for cards if splitting it at `/` gives exactly three parts, whatever they are. Any other name is " +
    "a plain resource, which no node has. The vendor is `NPU` or `GPU`, and the type is `count`, `HBM`, `latency` " +
    `or \`stream\`, all in that letter case. For GPUs its guide allows only \`count\`, while its API reference and its code allow all four, so the others are a warning. ${CHECKED}`,
  *check(subject) {
    const isRequest = "triplets" in subject;
    const entries = isRequest ? subject.triplets.map(({ entry }) => entry) : [subject];
    for (const { name, key } of entries) {
      for (const fault of faults(name, isRequest ? "request" : "worker"))
        if (fault) yield { at: key, ...fault, ...(name.split("/").length === 3 && { fix: respell(name, key) }) };
    }
    for (const { name, key } of entries) {
      const triplet = parseTriplet(name);
      if (triplet?.vendor !== "GPU" || triplet.type === "count") continue;
      yield {
        at: key,
        severity: "warning",
        message: `openYuanrong's guide allows only count for GPUs, not ${quote(triplet.type)}`,
        label: "its API reference and its scheduler allow this",
        help: `to keep to the guide, use ${quote(`GPU/${triplet.chip}/count`)} alone; a count below 1 shares a card`,
      };
      return;
    }
  },
};
