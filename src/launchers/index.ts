// In: the commands, calls and configs of frameworks that ask for GPUs or NPUs on their user's behalf, as vLLM does.
// Out: their requests, and a pool for the devices of the place where each runs. table.ts has a row for each framework.
import type { Source } from "../carriers/input.js";
import type { Plugin } from "../carriers/plugin.js";
import { holdsAny, mentionsAny } from "../syntax/clues.js";
import { isPythonFormat } from "../syntax/file-types.js";
import { DEVICE_COUNT, LAUNCH, SIZE_KEYWORD, UNKNOWN_COUNT } from "./topics.js";

const PROGRAMS = ["vllm", "sglang", "torchrun", "torch.distributed.", "accelerate", "deepspeed", "verl.", "openrlhf"];
const COUNTS = ["gpus", "npus", "nodes", "nproc", "devices", "parallel", "tp_size", "tp-size", "world", "num_proc"];
const CONFIGS = ["--config-name", " -cn ", "fit --config"];
const COMMAND = new RegExp(
  String.raw`\bvllm(?:\W+(?:serve|bench|run-batch)|\.entrypoints|-openai)|\bsglang|\btorchrun|torch\.distributed\.(?:run|launch)|\baccelerate\W+launch|\baccelerate[.-]|\bdeepspeed\b|\bverl\.|openrlhf|${CONFIGS.join("|")}|(?:--[\w.-]{0,60}?|\.)(?:${DEVICE_COUNT})(?:=|[\s"',-]+[\d$])`,
  "i",
);
/** A count under a key, and not in a sentence. */
const KEY = new RegExp(
  String.raw`(?:${DEVICE_COUNT}|num_processes)(?<=(?:^|[{,])[\s-]{0,80}["']?[\w.-]{1,80})["']?:\s+["'[]?\d`,
  "im",
);

export function mayLaunch({ file: { text } }: Pick<Source, "file">): boolean {
  return (holdsAny(text, PROGRAMS) || holdsAny(text, CONFIGS) || mentionsAny(text, COUNTS)) && COMMAND.test(text);
}

function mayCall({ file: { text }, format }: Source): boolean {
  if (!isPythonFormat(format)) return false;
  if (holdsAny(text, ["pus_per_", "executor_", "client_resources"]) && SIZE_KEYWORD.test(text)) return true;
  return holdsAny(text, ["vllm", "VLLM", "sglang", "lightning"]) && CALL.test(text);
}

const CALL = /\b(?:V?LLM|(?:Async)?EngineArgs|Engine|Runtime|Trainer|Fabric)\(/;

export const launchers: Plugin = {
  readers: [
    { input: "script", detect: mayLaunch, load: () => import("./commands.js") },

    {
      input: "program",
      detect: mayCall,
      words: new RegExp(`${CALL.source}|${SIZE_KEYWORD.source}`),
      load: () => import("./calls.js"),
    },
    {
      input: "document",
      formats: ["yaml", "yml", "json"],
      detect: ({ file: { text } }) => mentionsAny(text, COUNTS) && KEY.test(text),
      load: () => import("./configs.js"),
    },
  ],
  resolve: [{ on: [LAUNCH, UNKNOWN_COUNT], load: async () => (await import("./resolve.js")).resolveLaunches }],
  rules: [{ title: "GPU and NPU launchers", load: () => import("./rules.js") }],
};
