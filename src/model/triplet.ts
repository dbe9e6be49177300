import type { Vendor } from "./pool.js";

export const TRIPLET_TYPES = ["count", "HBM", "latency", "stream"] as const;
export type TripletType = (typeof TRIPLET_TYPES)[number];

/** A device resource's name: `NPU/<chip>/<type>`. */
export interface Triplet {
  readonly vendor: Vendor;
  readonly chip: string;
  readonly type: TripletType;
}

export function isVendor(text: string | undefined): text is Vendor {
  return text === "NPU" || text === "GPU";
}

export function isTripletType(text: string | undefined): text is TripletType {
  return TRIPLET_TYPES.some((type) => type === text);
}

/** Whether a name was meant as a triplet, well formed or not. `nvidia.com/gpu` was not. */
export function looksLikeTriplet(name: string): boolean {
  return name.includes("/") && (/^[ng]pu\//i.test(name) || /^[^/]*\/.*\/(count|hbm|latency|stream)$/is.test(name));
}

export function parseTriplet(name: string): Triplet | undefined {
  if (!name.includes("/")) return undefined;
  const [vendor, chip, type, extra] = name.split("/", 4);
  if (!isVendor(vendor) || !chip || !isTripletType(type) || extra !== undefined) return undefined;
  return { vendor, chip, type };
}
