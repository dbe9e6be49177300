// The faults in the name of a triplet, in a request or in a worker file.
import { type Fix, type Problem, replaceWith } from "../../model/finding.js";
import type { Vendor } from "../../model/pool.js";
import { textOf } from "../../model/source.js";
import { nearest } from "../../model/spelling.js";
import { isTripletType, isVendor, looksLikeTriplet, parseTriplet, TRIPLET_TYPES } from "../../model/triplet.js";
import { quote } from "../../model/wording.js";
import type { Entry } from "../../value/node.js";

/** The vendor that a triplet's first part stands for, in any letter case. */
export const meantVendor = (written: string): Vendor => (written.trim().toUpperCase() === "GPU" ? "GPU" : "NPU");

/** Whether a name was meant as a triplet, or is taken for one: `IsHeterogeneousResource` only counts its parts. */
export const namesCards = (name: string): boolean => looksLikeTriplet(name) || name.split("/", 4).length === 3;

type Side = "request" | "worker";

function* findPartFaults(name: string, side: Side): Iterable<Omit<Problem, "at">> {
  const parts = name.split("/");
  const [vendor = "", chip = "", type = ""] = parts;
  if (parts.length !== 3) {
    const [meant, meantType] = [meantVendor(vendor), nearest(chip, TRIPLET_TYPES)];
    const completion =
      chip && !meantType
        ? `add the type: ${quote(`${meant}/${chip}/count`)}`
        : `add the chip: "${meant}/${side === "request" ? ".+" : "<model>"}/${meantType ?? "count"}"`;
    const help = parts.length > 3 ? `write ${meant}/<chip>/count, with no other slash` : completion;
    const label = "read as a plain resource, not as cards";
    return yield { message: `${quote(name)} has ${parts.length} parts, and a triplet has three`, label, help };
  }
  if (!looksLikeTriplet(name)) {
    const message = `${quote(name)} has three parts, so openYuanrong takes it for cards`;
    const help = `use a name with fewer slashes, such as ${quote(`${vendor}/${chip}-${type}`)}, here and on the nodes`;
    return yield { message, label: "no node has such cards", help };
  }
  const respell = (meant: string | undefined): string | undefined => meant && `write "${meant}" exactly`;
  if (!isVendor(vendor)) {
    const help = respell(nearest(vendor, ["NPU", "GPU"])) ?? `write "NPU" or "GPU"`;
    yield { message: `a triplet starts with NPU or GPU, not ${quote(vendor)}`, label: "unknown vendor", help };
  }
  if (chip === "") {
    const help = side === "request" ? `name a model between the slashes, or write ".+" for any` : "name the model";
    yield { message: `${quote(name)} names no chip`, label: "the middle part is empty", help };
  }
  if (!isTripletType(type)) {
    const help = respell(nearest(type, TRIPLET_TYPES)) ?? "use count, or HBM, latency and stream together";
    yield { message: `${quote(type)} is not a triplet's type`, label: "unknown type", help };
  }
}

/** One fix mends both the vendor and the type, since the name is no triplet until both are right. */
function fixSpelling({ name, key }: Entry): Fix | undefined {
  const [first = "", chip = "", last = ""] = name.split("/");
  const [vendor, type] = [nearest(first, ["NPU", "GPU"]), nearest(last, TRIPLET_TYPES)];
  if (!vendor || !chip || !type || !textOf(key).includes(name)) return undefined;
  const right = `${vendor}/${chip}/${type}`;
  return replaceWith(key, textOf(key).split(name).join(right), `write ${quote(right)}`, "unsafe");
}

export function* findNameFaults(entries: readonly Entry[], side: Side): Iterable<Problem> {
  for (const entry of entries) {
    const fix = entry.name.split("/").length === 3 && { fix: fixSpelling(entry) };
    for (const fault of findPartFaults(entry.name, side)) yield { at: entry.key, ...fault, ...fix };
  }
  for (const { name, key } of entries) {
    const triplet = parseTriplet(name);
    if (triplet?.vendor !== "GPU" || triplet.type === "count") continue;
    return yield {
      at: key,
      severity: "warning",
      message: `openYuanrong's guide allows only count for GPUs, not ${quote(triplet.type)}`,
      label: "its API reference and its scheduler allow this",
      help: `to keep to the guide, use ${quote(`GPU/${triplet.chip}/count`)} alone; a count below 1 shares a card`,
    };
  }
}

export function findPatternInModel({ name, key }: Entry): Problem[] {
  const triplet = parseTriplet(name);
  if (!triplet || !/[*|^$\\?]|\.\+/.test(triplet.chip)) return [];
  const help = `write the cards' exact model, such as "${triplet.vendor === "NPU" ? "910B4" : "NVIDIA A100"}"`;
  return [{ at: key, message: `a worker's model is literal, so ${quote(triplet.chip)} is not a pattern here`, help }];
}
