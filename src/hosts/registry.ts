// In: node lists and site files. Out: pools for what engines run on, and requests for the pods that engines ask for.
import type { Plugin } from "../carriers/plugin.js";
import type { Reader } from "../carriers/reader.js";
import { holdsAny } from "../syntax/clues.js";
import { SCRIPT_EXTENSIONS } from "../syntax/file-types.js";
import { batch } from "./batch/index.js";
import { container } from "./container/index.js";
import type { Claims } from "./kubernetes/claims.js";
import { kubernetes } from "./kubernetes/index.js";
import { machines, NODE_GROUPS } from "./machines/index.js";
import { LARGEST_SIZE, LONGEST } from "../sizes/index.js";
import { slurm } from "./slurm/index.js";
import { yarn, type YarnTenant } from "./yarn/index.js";

/** What an engine has on the hosts, none of which names one. */
export interface Tenant {
  readonly kubernetes?: Claims;
  readonly yarn?: YarnTenant;
}

function matchAnyWord(tenants: readonly Tenant[], ...more: string[]): RegExp {
  return new RegExp([...tenants.flatMap(({ kubernetes }) => kubernetes?.words?.source ?? []), ...more].join("|"), "i");
}

export function hosts(tenants: readonly Tenant[]): Plugin[] {
  const claims = tenants.flatMap((tenant) => tenant.kubernetes ?? []);
  const onYarn = tenants.flatMap((tenant) => (tenant.yarn ? yarn(tenant.yarn) : []));
  return [batch, slurm, container, machines, kubernetes([...claims, NODE_GROUPS], matchAnyWord(tenants)), ...onYarn];
}

const SIZE_CLUES = ["limit", "request", "eplic", "MaxCount", "MaxSize", "guarantee", "nvidia.com/"];
const SIZE_KEY =
  /(?:\b(?:limits?|requests?|replic\w+|m(?:in|ax)\w+|(?:mem|cpu)_\w+|guarantee)|\.com\/\w+)["']?:(?!\/)/i;
const TYPE_CLUES = ["xlar", ".lar", "-standa", "-highm", "-highc", "vm_size"];

/** The sizes and machine types in a file that is nobody's, and that names an engine or a maker of its nodes. */
export function unclaimed(tenants: readonly Tenant[]): Plugin {
  const words = matchAnyWord(
    tenants,
    "yarn[._](nodemanager|scheduler|app)",
    "karpenter",
    "eksctl",
    "SlurmQueues",
    "#SBATCH",
    "#PBS",
  );
  const isOnSubject = (text: string): boolean => text.length <= LONGEST && words.test(text);
  const readers: Reader[] = [
    {
      input: "document",
      formats: ["yaml", "yml", "json"],
      shared: true,
      detect: ({ file: { text } }) => holdsAny(text, SIZE_CLUES) && isOnSubject(text) && SIZE_KEY.test(text),
      load: () => import("./kubernetes/sizes-anywhere.js"),
    },
    {
      input: "document",
      formats: ["yaml", "yml", "json", "py", "sh", "tf", "env", "conf"],
      shared: true,
      detect: ({ file: { text } }) => holdsAny(text, TYPE_CLUES) && isOnSubject(text),
      load: async () => ({ read: (await import("./machines/rules.js")).readMachineNames }),
    },
    {
      input: "document",
      formats: ["yaml", "yml", "json", "py", "tf", "env", "conf", "properties", "xml", ...SCRIPT_EXTENSIONS],
      shared: true,
      detect: ({ file }) => isOnSubject(file.text),
      load: () => import("../sizes/read.js"),
    },
  ];
  const outliers = { on: [LARGEST_SIZE], load: async () => (await import("../sizes/outliers.js")).reportOutliers };
  return { readers, resolve: [outliers], rules: [] };
}
