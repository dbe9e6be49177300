// What a machine type has: its sizes, and what a platform leaves of them.
import type { Offer } from "../../model/pool.js";
import type { Span } from "../../model/source.js";
import { quote } from "../../model/wording.js";
import { AWS, AZURE, type Families, GOOGLE } from "./table.js";

/** A cloud's machine type, with the whole of what it has. */
export interface Machine {
  readonly name: string;
  readonly cloud: "aws" | "google" | "azure";
  readonly cpus: number;
  readonly memoryMiB: number;
  /** Its own. Google Cloud can attach more to an N1 machine. */
  readonly gpus: number;
  /** All are NVIDIA's: "T4", "A100". */
  readonly gpuModel?: string;
}

const SIZE = /^(?:(\w+)=)?(\d+)(?:\/([\d.]+))?(?:x(\d+))?$/;

function awsSize(cpus: number): string {
  return ["medium", "large", "", "xlarge"][cpus - 1] ?? `${cpus / 4}xlarge`;
}

const NAMING: Readonly<Record<Machine["cloud"], (family: string, cpus: number, size?: string) => string>> = {
  aws: (family, cpus, size = awsSize(cpus)) => `${family}.${size}`,
  google: (family, cpus, size) => `${family}-${size ?? cpus}`,
  azure: (family, cpus, size) => `Standard_${family.replace("#", size ?? String(cpus))}`,
};

function expand(cloud: Machine["cloud"], table: readonly Families[]): Machine[] {
  return table.flatMap(([families, gibPerCpu, sizes, gpuModel]) =>
    sizes.split(" ").flatMap((written) => {
      const [, size, count, gib, gpus = gpuModel ? 1 : 0] = SIZE.exec(written) ?? [];
      const cpus = Number(count);
      const memoryMiB = Math.round(Number(gib ?? cpus * gibPerCpu) * 1024);
      const sized = { cloud, cpus, memoryMiB, gpus: Number(gpus), gpuModel };
      return families.split(" ").map((family) => ({ name: NAMING[cloud](family, cpus, size), ...sized }));
    }),
  );
}

export const MACHINES: readonly Machine[] = [
  ...expand("aws", AWS),
  ...expand("google", GOOGLE),
  ...expand("azure", AZURE),
];

const BY_NAME = new Map(MACHINES.map((machine) => [machine.name.toLowerCase(), machine]));

/** Google Cloud's `n2-custom-8-32768` states its own vCPUs and MiB. */
function customMachine(name: string): Machine | undefined {
  const [, cpus, memoryMiB] = /^(?:[nec]\d[ad]?-)?custom-(\d{1,3})-(\d{3,7})(?:-ext)?$/.exec(name) ?? [];
  return cpus ? { name, cloud: "google", cpus: Number(cpus), memoryMiB: Number(memoryMiB), gpus: 0 } : undefined;
}

/** A machine type by its name, or by a URL that ends in it. Undefined if the table does not have it. */
export function machineOf(type: string): Machine | undefined {
  const name = type.slice(type.lastIndexOf("/") + 1).toLowerCase();
  // Local SSDs change no size.
  return BY_NAME.get(name.replace(/-lssd$/, "")) ?? customMachine(name);
}

/** What a platform may keep of a machine for itself. */
export interface Margin {
  /** "EMR". */
  readonly by: string;
  readonly memoryMiB: (machine: Machine) => number;
  readonly millicores?: (machine: Machine) => number;
}

/** The share that Karpenter allows for what the hypervisor and the kernel take. */
export const SYSTEM_MARGIN: Margin = { by: "the operating system", memoryMiB: ({ memoryMiB }) => 0.075 * memoryMiB };

/** A machine's CPU and memory, in millicores and MiB unless other units are given. `at` is where its type is named. */
export function sizesOf(
  machine: Machine,
  at: Span,
  margin: Margin,
  unit = { millicores: 1, mebibytes: 1 },
): Record<"cpu" | "memory", Offer> {
  const offer = (whole: number, kept: number, scale: number): Offer => ({
    amount: whole / scale,
    at,
    origin: machine.name,
    reserved: kept > 0 ? { amount: Math.min(Math.ceil(kept), whole) / scale, by: margin.by } : undefined,
  });
  return {
    cpu: offer(machine.cpus * 1000, margin.millicores?.(machine) ?? 0, unit.millicores),
    memory: offer(machine.memoryMiB, margin.memoryMiB(machine), unit.mebibytes),
  };
}

/** Why the size of a machine is not known. `type` is undefined if it cannot be read. */
export function unknownMachine(type: string | undefined): string {
  return type === undefined
    ? "its machine type cannot be read statically"
    : `the machine type ${quote(type)} is not one whose size is known`;
}
