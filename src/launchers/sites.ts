// The devices that a command has where it runs: by its variables, its container, and its batch job or step.
import type { Container } from "../carriers/input.js";
import type { ResolveContext } from "../carriers/plugin.js";
import type { Vendor } from "../model/pool.js";
import { plural } from "../model/wording.js";
import { spanIn, type Word } from "../model/word.js";
import { slurmOptions, stepLimits } from "../syntax/batch/slurm.js";
import { variablesLike } from "../syntax/shell/environment.js";

import type { Command } from "../syntax/shell/script.js";
import { isExact, product } from "./settings.js";
import { type Devices, type Division, type Launch, type Site, type Size } from "./topics.js";

const RESIZED = /^(sbatch|qsub) (.* )?-(-gres|-gpus|-nodes|[GNl])/;

/** The first that is set counts. */
const VISIBLE: readonly (readonly [name: string, vendor: Vendor])[] = [
  ["ASCEND_RT_VISIBLE_DEVICES", "NPU"],
  ["HIP_VISIBLE_DEVICES", "GPU"],
  ["CUDA_VISIBLE_DEVICES", "GPU"],
  ["ROCR_VISIBLE_DEVICES", "GPU"],
];

/** An empty list, or -1, is a way to run on CPUs, and so says nothing. */
export function listedIn(word: Word | undefined, source: string, vendor?: Vendor): Devices | undefined {
  const items = [...new Set(word?.value?.split(",").flatMap((item) => item.trim() || []))];
  if (!word || items.length === 0 || !items.every((item) => /^(\d+|(GPU|MIG)-[\w/-]+)$/.test(item))) return undefined;
  return { value: items.length, at: spanIn(word), vendor, source, ids: items.map(Number) };
}

export function visibleDevices(variable: (name: string) => Word | undefined): Site["visible"] {
  const [name, vendor] = VISIBLE.find(([one]) => variable(one)) ?? [];
  return name && vendor ? (listedIn(variable(name), name, vendor) ?? null) : undefined;
}

function containerDevices(container: Container, { environment }: Command): Devices | undefined {
  // A privileged container sees every card of its machine, and NVIDIA's runtime obeys this variable.
  const listed = environment.get("NVIDIA_VISIBLE_DEVICES");
  if (/--privileged|privileged["']?: *true/.test(container.at.file.text)) return undefined;
  const [gpus, npus] = [container.gpus, container.devices?.get("NPU")];
  if (listed && (container.pod ?? !gpus)) return listedIn(listed.value, listed.name, "GPU");
  const source = "container";
  return gpus ? { ...gpus, vendor: "GPU", source } : npus && { ...npus, vendor: "NPU", source };
}

function jobDevices({ job, launcher }: Command): Devices | undefined {
  const step = launcher?.program === "srun" ? stepLimits(slurmOptions([launcher.options])) : undefined;
  const [own, whole] = [step?.task.gpus ?? step?.node.gpus, job?.node.gpus];
  // A job's total is spread over its nodes, so they cannot each have more than a share.
  const share = Math.floor(Number(job?.total.gpus?.value) / Number(job?.variables.SLURM_NNODES?.value)) || Infinity;
  return own ? { ...own, source: "step" } : whole && { ...whole, value: Math.min(whole.value, share), source: "job" };
}

/** `ssh` and `kubectl exec` run a command in a place that the script does not describe. */
export function siteOf(command: Command, container: Container | undefined, alone: boolean): Site {
  const { environment, wrappers, launcher, inLoop, inFunction, job } = command;
  const visible = visibleDevices((name) => environment.get(name)?.value);
  if (wrappers.some((one) => /^(ssh|kubectl|oc)$/.test(one))) return { visible };
  const image = container?.image?.value ?? "";
  const isAscend = /ascend/i.test(image) || variablesLike(environment, /^(VLLM_)?ASCEND_/).length > 0;
  const hasCopies = launcher && (launcher.program !== "srun" || (job?.tasks?.value ?? 1) > (job?.nodes ?? 1));
  return {
    visible,
    held: jobDevices(command) ?? (container && containerDevices(container, command)),
    job,
    spreadBy: launcher?.program,
    gang: container?.pod?.gangSize ? { value: container.pod.gangSize, at: container.at } : undefined,
    builtFor: isAscend ? "NPU" : /^(docker\.io\/)?vllm\/vllm-openai(:|$)/.test(image) ? "GPU" : undefined,
    alone: alone && !hasCopies && !inLoop && !inFunction,
  };
}

/** A launch's site, within that of whatever starts its file. Of several such, the one with the most devices counts. */
export function findSite({ site, at: { file } }: Launch, context: ResolveContext): Site | undefined {
  const callers = context.launchesOf(file);
  // Options that are given to sbatch win over the script's directives.
  if (
    callers.some(({ command }) =>
      RESIZED.test([command?.program, ...(command?.args ?? []).map(({ text }) => text)].join(" ")),
    )
  )
    return site && { visible: site.visible };
  const sites = (site && !site.held && !site.job ? callers : []).map(({ command, container, place }): Site => {
    if (!command || place === "remote" || command.program === "ray") return { sent: {} };
    // Under torchrun and its kin, a program's processes are not the job's tasks, and that launch has its own request.
    const isStarted = /^(torch|accelerate|deepspeed|horovod)/.test(command.program ?? "");
    return isStarted ? {} : siteOf(command, container, !/\.(py|sh)\b[^]*\.(py|sh)\b/.test(command.at.file.text));
  });
  const room = ({ held, visible }: Site): number => Math.min(held?.value ?? 1e9, visible?.value ?? 1e9);
  const [around] = sites.sort((a, b) => room(b) - room(a));
  const visible = site?.visible === undefined ? around?.visible : site.visible;
  return around ? { ...around, visible, sent: site?.sent ?? around.sent, alone: site?.alone && around.alone } : site;
}

/** The fewer of the devices that a launch is shown and that its place holds. A container numbers its own from 0. */
export function usableDevices({
  site = {},
  visible = site.visible,
}: Pick<Launch, "site" | "visible">): Devices | undefined {
  const { held, job } = site;
  if (!visible || !held) return visible ?? held;
  if (held.vendor && visible.vendor && held.vendor !== visible.vendor) return held;
  const absent = !job && visible.vendor === "GPU" ? (visible.ids?.findIndex((id) => id >= held.value) ?? -1) : -1;
  const origin = `the container numbers its ${plural(held.value, "GPU")} from 0`;
  if (absent >= 0 && absent < held.value) return { ...visible, value: absent, origin };
  return held.value <= visible.value ? { vendor: visible.vendor, ...held } : visible;
}

/** The nodes of a batch job on which a launch can run. Undefined if that is not known. */
export function findNodes({ site, startedOnEachNode, on, at }: Launch): Omit<Size, "text" | "parts"> | undefined {
  const { job, spreadBy, held, gang } = site ?? {};
  if (gang && gang.value < Infinity) return { ...gang, assumption: "if no pods of another workload join it" };
  const stated = job?.variables.SLURM_NNODES;
  if (!stated)
    return held && job?.nodes === 1
      ? { value: 1, at: held.at, assumption: "if the job gets one node, as by default" }
      : undefined;
  const isSpread =
    spreadBy ?? /^[^#]*\b(srun|mpirun|mpiexec|ssh|pdsh|sbatch)\b/m.test(stated.at.file.text + at.file.text);
  if (isSpread || (!startedOnEachNode && on !== "ray")) return { value: Number(stated.value), at: stated.at };
  return { value: 1, at: stated.at, assumption: "without srun, a job's script runs only on its first node" };
}

/** Lightning takes a Slurm job's tasks for its processes, and refuses or waits unless they are as many. */
export function taskDivisions({ usesTasks, devices, nodes, site }: Launch): Division[] {
  const { SLURM_NTASKS, SLURM_NTASKS_PER_NODE, SLURM_NNODES } = site?.job?.variables ?? {};
  const all = devices.takesAll && devices.parts.length === 0 && !site?.visible && site?.held;
  const each = all ? { ...all, text: `its ${plural(all.value, "device")}`, parts: [] } : devices;
  if (!usesTasks || !nodes || !SLURM_NTASKS || each.value * nodes.value < 2 || (all && !site.spreadBy)) return [];
  const pairs = [
    ["--ntasks-per-node", SLURM_NTASKS_PER_NODE, each],
    ["--nodes", SLURM_NNODES, nodes],
    [
      "--ntasks",
      SLURM_NTASKS.at.start === SLURM_NTASKS_PER_NODE?.at.start ? undefined : SLURM_NTASKS,
      product(each, nodes),
    ],
  ] as const;
  const assumption = site?.spreadBy && !all ? undefined : "if it takes its processes from Slurm";
  const [name, stated, part] = pairs.find(([, one, own]) => one && isExact(own) && one.value !== own.value) ?? [];
  const whole = stated && {
    at: stated.at,
    value: Number(stated.value),
    text: `${name} ${stated.value}`,
    parts: [],
    assumption,
  };
  return whole && part ? [{ whole, part, exactly: true }] : [];
}
