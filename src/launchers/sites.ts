// The devices that a command has where it runs: by its variables, its container, and its batch job or step.
import type { Container, ScriptInput } from "../carriers/input.js";
import type { Outcome, ReadContext } from "../carriers/reader.js";
import type { Vendor } from "../model/pool.js";
import { spanIn, type Word } from "../model/word.js";
import { slurmOptions, stepLimits } from "../syntax/batch/slurm.js";
import { readOptions } from "../syntax/shell/options.js";
import type { Command } from "../syntax/shell/script.js";
import { type Devices, NPUS_AS_GPUS, type Site, STARTED_AT_SITE } from "./topics.js";

/** The first that is set counts. */
const VISIBLE: readonly (readonly [name: string, vendor: Vendor])[] = [
  ["ASCEND_RT_VISIBLE_DEVICES", "NPU"],
  ["HIP_VISIBLE_DEVICES", "GPU"],
  ["CUDA_VISIBLE_DEVICES", "GPU"],
  ["ROCR_VISIBLE_DEVICES", "GPU"],
];

/** An empty list, or -1, is a way to run on CPUs, and so says nothing. */
function listedIn(word: Word | undefined, source: string, vendor: Vendor): Devices | undefined {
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
  const source = "the container's devices";
  return gpus ? { ...gpus, vendor: "GPU", source } : npus && { ...npus, vendor: "NPU", source };
}

function jobDevices({ job, launcher }: Command): Devices | undefined {
  const step = launcher?.program === "srun" ? stepLimits(slurmOptions([launcher.options])) : undefined;
  const [own, whole] = [step?.task.gpus ?? step?.node.gpus, job?.node.gpus];
  return own ? { ...own, source: "what srun gives it" } : whole && { ...whole, source: "the job's allocation" };
}

/** Programs that use no device. Beside any other, a launch may not be all that its devices are for. */
const CHORES =
  /^(echo|printf|cd|ls|cp|mv|rm|mkdir|cat|tee|sleep|date|hostname|head|tail|grep|sed|awk|cut|tr|pwd|env|which|module|ml|conda|source|\.|pip3?|git|curl|wget|scontrol|nvidia-smi|npu-smi|ray|ulimit|wait|set|export|dirname|test|\[)$/;

/** `ssh` and `kubectl exec` run a command in a place that the script does not describe. */
export function siteOf(command: Command, { commands, container }: ScriptInput): Site {
  const { environment, wrappers, launcher, inLoop, inFunction } = command;
  const visible = visibleDevices((name) => environment.get(name)?.value);
  if (wrappers.some((one) => /^(ssh|kubectl|oc)$/.test(one))) return { visible };
  const image = container?.image?.value ?? "";
  const isAscend = /ascend/i.test(image) || [...environment.keys()].some((name) => /^(VLLM_)?ASCEND_/.test(name));
  const copies = Number(command.job?.tasks?.value ?? 1) / Number(command.job?.nodes ?? 1);
  const hasCopies = inLoop || inFunction || (launcher && (copies > 1 || launcher.program !== "srun"));
  return {
    visible,
    held: jobDevices(command) ?? (container && containerDevices(container, command)),
    job: command.job,
    spreadBy: launcher?.program,
    builtFor: isAscend ? "NPU" : /^(docker\.io\/)?vllm\/vllm-openai(:|$)/.test(image) ? "GPU" : undefined,
    alone: !hasCopies && commands.every((one) => one === command || CHORES.test(one.program ?? "")),
  };
}

function recordAscendNode({ args, environment }: Command, { container }: ScriptInput, context: ReadContext): void {
  const { options } = readOptions(args, { takesValue: (_, next) => !next?.text.startsWith("--") });
  const gpus = options.findLast(({ name }) => name === "--num-gpus")?.value;
  const evidence = container?.devices?.get("NPU")?.at ?? environment.get("ASCEND_RT_VISIBLE_DEVICES")?.at;
  const mayHaveBoth = environment.has("CUDA_VISIBLE_DEVICES") || args.some(({ text }) => text.includes("NPU"));
  if (gpus && gpus.text !== "0" && evidence && !mayHaveBoth) context.record(NPUS_AS_GPUS, { gpus, evidence });
}

export function readUnreadable(): Outcome {
  return undefined;
}

/** Records the files that a script starts with known devices. That does not make the script ours. */
export function read(script: ScriptInput, context: ReadContext): Outcome {
  for (const command of script.commands) {
    const { program = "", name, args } = command;
    if (program === "ray" && args[0]?.text === "start") recordAscendNode(command, script, context);
    const path = /^python[\d.]*$/.test(program) ? args.find(({ text }) => !text.startsWith("-")) : name;
    if (path && /\.(py|sh)$/.test(path.text)) context.record(STARTED_AT_SITE, { path, site: siteOf(command, script) });
  }
  return undefined;
}
