// The one table of launchers. Each row's arithmetic and defaults follow the framework's source, at the version named.
import { toWord } from "../value/program.js";
import { product, type Settings, share, sum } from "./settings.js";
import { listedIn } from "./sites.js";
import type { Demand, Division, Size } from "./topics.js";

export interface Launcher {
  readonly title: string;
  readonly version: string;
  /** For the manual: how it is started, and what it asks for. */
  readonly usage: string;
  readonly asks: string;
  /** Matches the start of a command: its program, module or script, and then its arguments, joined by blanks. */
  readonly command?: RegExp;
  /** The images whose entry point it is. */
  readonly image?: RegExp;
  /** The full names of its Python calls, and the key that their keywords stand under. */
  readonly call?: { readonly names: RegExp; readonly prefix?: string };
  /** Any Python program or config that has one of these keys is its own. */
  readonly keys?: string;
  /** The option that names its config file. Without one, that is found as Hydra does, or by `--config`. */
  readonly configOption?: string;
  /** The Hydra configs that come with it, and hold its defaults. */
  readonly ownConfigs?: RegExp;
  /** Its options end at the script that it starts, once for each device. */
  readonly startsScript?: true;
  /** Undefined if it uses no GPU or NPU. */
  readonly demand?: (settings: Settings) => Demand | undefined;
  /** Of a program that another launcher starts: what must divide, given the number of processes. */
  readonly divisions?: (settings: Settings, world: Size) => Division[];
}

/** What a vLLM engine asks for, wherever its settings come from. */
export function vllmDemand(settings: Settings): Demand | undefined {
  const { size, text, find } = settings;
  const backend = text("distributed_executor_backend") ?? (settings.isOn("worker_use_ray") ? "ray" : undefined);
  // vLLM-Omni's stages take their cards from a config of the model's.
  if (find("omni") || backend === "external_launcher" || /^(cpu|tpu|neuron|hpu)$/.test(text("device") ?? ""))
    return undefined;
  const tensor = size("tensor_parallel_size tp");
  const engine = product(tensor, size("pipeline_parallel_size pp"), size("prefill_context_parallel_size pcp"));
  const all = product(engine, size("data_parallel_size dp"));
  const divisions = [{ whole: engine, part: size("decode_context_parallel_size dcp") }];
  if (text("data_parallel_backend dpb") === "ray") return { on: "ray", devices: all, divisions };
  if (find("nnodes n") && text("nnodes n") !== "1") {
    const nodes = size("nnodes n");
    const spread = [...divisions, { whole: all, part: nodes }];
    return { on: "node", devices: share(all, nodes), nodes, startedOnEachNode: true, divisions: spread };
  }
  const local = find("data_parallel_size_local dpl") && product(engine, size("data_parallel_size_local dpl"));
  const devices = local ?? (find("data_parallel_rank dpn") ? engine : all);
  const on = backend === "ray" ? "ray" : (backend ?? all.value > engine.value) ? "node" : "either";
  return { on, devices, divisions, knowsRay: true };
}

function sglangDemand({ size, text, isOn }: Settings): Demand | undefined {
  if (text("device") === "cpu") return undefined;
  const [tensor, data] = [size("tp_size tp tensor_parallel_size"), size("dp_size dp data_parallel_size")];
  const [engine, nodes] = [product(tensor, size("pp_size pp pipeline_parallel_size")), size("nnodes")];
  // With data-parallel attention, the replicas share the cards of one tensor-parallel group.
  const shares = isOn("enable_dp_attention");
  const divisions = [{ whole: engine, part: nodes }, ...(shares ? [{ whole: tensor, part: data }] : [])];
  const devices = sum(share(shares === false ? product(engine, data) : engine, nodes), size("base_gpu_id", 0));
  return { on: "node", devices, nodes, startedOnEachNode: true, divisions };
}

/** The cards that hold one copy of a model, by Megatron's names. */
function modelParallel({ size }: Settings, prefix = ""): Size {
  const [tensor, pipeline] = [`${prefix}tensor_model_parallel_size`, `${prefix}pipeline_model_parallel_size`];
  return product(size(tensor), size(pipeline), size(`${prefix}context_parallel_size`));
}

function verlDemand(settings: Settings): Demand {
  const { size, find, isOn } = settings;
  const [devices, nodes] = [size("trainer.n_gpus_per_node", 8), size("trainer.nnodes")];
  const pool = (role: string): Size => product(size(`${role}.n_gpus_per_node`, 8), size(`${role}.nnodes`));
  const [world, actor, rollout] = [product(devices, nodes), "actor_rollout_ref.actor", "actor_rollout_ref.rollout"];
  // The asynchronous recipes generate on cards of their own. Otherwise all roles share the trainer's.
  const generators = find("rollout.n_gpus_per_node") && find("rollout.nnodes") && pool("rollout");
  const rewards = isOn("reward_model.enable_resource_pool") ? [pool("reward_model")] : [];
  const apart = [...(generators ? [generators] : []), ...rewards];
  const tensor = `${rollout}.tensor_model_parallel_size worker.rollout.tensor_parallel_size`;
  const others = product(size(`${rollout}.data_parallel_size`), size(`${rollout}.pipeline_model_parallel_size`));
  const engine = product(size(tensor, find("actor_rollout_ref.model.path") ? 2 : 1), others);
  const model = modelParallel(settings, `${actor}.megatron.`);
  const divisions = [
    { whole: generators ?? world, part: engine },
    { whole: world, part: model },
    { whole: world, part: size(`${actor}.ulysses_sequence_parallel_size`) },
  ];
  if (find("data.train_batch_size") && isOn(`${actor}.use_dynamic_bsz`) === false && !generators)
    divisions.push({ whole: product(size("data.train_batch_size"), size(`${rollout}.n`)), part: share(world, model) });
  const shape = apart.length > 0 ? { devices: sum(world, ...apart) } : { devices, nodes };
  return { on: "ray", ...shape, takesCpus: true, divisions };
}

/** Newer releases put dots in the options' names. */
function openRlhfDemand({ size, text, find, isOn }: Settings): Demand {
  const of = (name: string, key: string, fallback?: number): Size => size(`${name}_${key} ${name}.${key}`, fallback);
  const role = (name: string): Size => product(of(name, "num_gpus_per_node", 8), of(name, "num_nodes"));
  const [actor, reference, critic, reward] = [role("actor"), role("ref"), role("critic"), role("reward")];
  const engines = product(of("vllm", "num_engines", 0), of("vllm", "tensor_parallel_size"));
  const isStated = (keys: string, wanted: RegExp): boolean => !find(keys) || wanted.test(text(keys) ?? "");
  const hasReference = isStated("init_kl_coef algo.kl.init_coef", /^[\d.]*[1-9]/);
  const hasCritic = isStated("advantage_estimator algo.advantage.estimator", /^gae$/);
  const isRemote = find("remote_rm_url reward.remote_url agent_func_path train.agent_func_path");
  const hasReward = !isRemote && find("reward_pretrain reward.model_name_or_path") !== undefined;
  const all = isOn("colocate_all_models train.colocate_all");
  const [roles, divisions]: [Size[], Division[]] = [[], []];
  // A role that may or may not share its host's devices adds none, and need not match.
  const place = (own: Size, host: Size, shares: boolean | undefined): unknown =>
    shares ? divisions.push({ whole: host, part: own, exactly: true }) : shares === false && roles.push(own);
  const sharesReward = hasCritic && isOn("colocate_critic_reward train.colocate_critic_reward");
  if (hasReference) place(reference, actor, isOn("colocate_actor_ref train.colocate_actor_ref") || all);
  if (engines.value > 0) place(engines, actor, all && !isOn("async_train train.async_enable"));
  if (hasCritic && all === false) roles.push(critic);
  if (hasReward && all === false) place(reward, critic, sharesReward);
  return { on: "ray", vendor: "GPU", devices: sum(actor, ...roles), takesCpus: true, divisions };
}

function mindSpeedDemand(settings: Settings): Demand {
  const { size, find } = settings;
  const role = (name: string): Size => size(`rl_config.${name}_resource.num_npus`, 0);
  const actor = role("actor");
  // The integrated worker, which is the default, holds the reference model on the actor's cards.
  const isApart = find("rl_config.use_integrated_worker") && settings.isOn("rl_config.use_integrated_worker") === false;
  const infer = (kind: string): Size => size(`generate_config.infer_${kind}_parallel_size`);
  const engine = product(infer("tensor"), infer("pipeline"));
  const divisions = [modelParallel(settings, "actor_config."), engine].map((part) => ({ whole: actor, part }));
  return {
    on: "ray",
    vendor: "NPU",
    devices: isApart ? sum(actor, role("reference"), role("reward")) : actor,
    divisions,
  };
}

function accelerateDemand({ size, text, isOn, find }: Settings): Demand | undefined {
  const isSingle = /^(NO|MULTI_CPU|XLA|TPU)$/.test(text("distributed_type") ?? "") && !isOn("multi_gpu");
  if (isSingle || isOn("cpu use_cpu") === true || isOn("tpu")) return undefined;
  const nodes = size("num_machines");
  const devices = share(size("num_processes", "all"), nodes);
  const ids = text("gpu_ids") === "all" ? undefined : find("gpu_ids");
  const visible = ids && (listedIn(toWord(ids.value), ids.name) ?? null);
  return {
    on: "node",
    devices,
    nodes,
    visible,
    startedOnEachNode: !find("deepspeed_hostfile deepspeed_config.deepspeed_hostfile"),
  };
}

function lightningDemand({ size, text, find, reach }: Settings): Demand | undefined {
  if (find("trainer.accelerator") && !/^(gpu|cuda|npu|auto|ddp)$/.test(text("trainer.accelerator") ?? ""))
    return undefined;
  const devices = reach("trainer.devices trainer.gpus") ?? size("trainer.devices trainer.gpus", "all");
  // A plugin may stand in for Slurm's environment.
  return { on: "node", devices, nodes: size("trainer.num_nodes"), usesTasks: !find("trainer.plugins") };
}

function megatronDivisions(settings: Settings, world: Size): Division[] {
  const { size, find } = settings;
  const [model, experts] = [modelParallel(settings), size("expert_model_parallel_size")];
  const stated = (key: string, part: Size): Division[] => (find(key) ? [{ whole: size(key), part }] : []);
  return [
    { whole: world, part: model },
    ...(experts.value > 1 ? [{ whole: world, part: product(experts, size("pipeline_model_parallel_size")) }] : []),
    ...stated("num_attention_heads", size("tensor_model_parallel_size")),
    ...stated("global_batch_size", product(size("micro_batch_size"), share(world, model))),
  ];
}

export const LAUNCHERS: readonly Launcher[] = [
  {
    title: "vLLM",
    version: "(main, 2026)",
    usage: "`vllm serve`, its API servers and image, `LLM()`, `EngineArgs()`",
    asks: "tensor × pipeline × data parallel size; only Ray or `--nnodes` leaves the node",
    command: /^vllm( serve| run-batch| bench (latency|throughput)|\.entrypoints\.(openai\.)?(api_server|run_batch)) /,
    image: /vllm-openai/,
    call: { names: /^vllm(\.\w+)*\.(LLM|(Async)?EngineArgs)$|^langchain\w*(\.\w+)*\.VLLM$/ },
    configOption: "config",
    demand: vllmDemand,
  },
  {
    title: "SGLang",
    version: "0.4",
    usage: "`sglang.launch_server`, `sglang serve`, `Engine()`",
    asks: "tensor × pipeline × data parallel size, split over `--nnodes`",
    command: /^sglang(_router)?\.launch_server |^sglang serve /,
    call: { names: /^sglang(\.\w+)*\.(Engine|Runtime)$/ },
    configOption: "config",
    demand: sglangDemand,
  },
  {
    title: "verl",
    version: "0.8",
    usage: "`verl.trainer.main_ppo`, or any program with `trainer.n_gpus_per_node`",
    asks: "of Ray, `n_gpus_per_node` (8) on each of `nnodes`; the roles share them",
    command: /^verl\.trainer\.main_ppo /,
    keys: "trainer.n_gpus_per_node",
    ownConfigs: /^ppo_(megatron_)?trainer$/,
    demand: verlDemand,
  },
  {
    title: "OpenRLHF",
    version: "0.11",
    usage: "`openrlhf.cli.train_ppo_ray`",
    asks: "of Ray, the sum of the roles (8 each) and vLLM engines that are not colocated",
    command: /^(openrlhf\.cli\.)?train_ppo_ray\w*(\.py)? /,
    demand: openRlhfDemand,
  },
  {
    title: "MindSpeed-RL",
    version: "(main, April 2026)",
    usage: "any program or config with `rl_config.actor_resource`",
    asks: "of Ray, the actor's `num_npus`, and the other roles' unless they are integrated",
    keys: "rl_config.actor_resource.num_npus",
    demand: mindSpeedDemand,
  },
  {
    title: "torchrun",
    version: "2",
    usage: "`torchrun`, `torch.distributed.run` and `.launch`",
    asks: "`--nproc-per-node` on each of `--nnodes`",
    command: /^(torchrun|torch\.distributed\.(run|launch)) /,
    startsScript: true,
    demand: ({ size }) => {
      const [devices, nodes] = [size("nproc_per_node nproc"), size("nnodes nnode")];
      return { on: "node", devices, nodes, startedOnEachNode: true };
    },
  },
  {
    title: "Accelerate",
    version: "1.15",
    usage: "`accelerate launch` and its `--config_file`",
    asks: "`num_processes`, split over `num_machines`",
    command: /^(accelerate launch|accelerate-launch|accelerate\.commands\.launch) /,
    configOption: "config_file",
    keys: "compute_environment",
    startsScript: true,
    demand: accelerateDemand,
  },
  {
    title: "DeepSpeed",
    version: "0.19",
    usage: "`deepspeed`",
    asks: "`--num_gpus` or `--include` on each of `--num_nodes`; these override the visible devices",
    command: /^deepspeed /,
    startsScript: true,
    demand: ({ size, find, reach }) => {
      const devices = reach("include i") ?? size("num_gpus num_accelerators", "all");
      return { on: "node", devices, nodes: size("num_nodes", find("hostfile H") ? "all" : 1), visible: null };
    },
  },
  {
    title: "Megatron-LM",
    version: "0.20",
    usage: "a script with `--tensor-model-parallel-size`, under one of the three above",
    asks: "a number of processes that tensor × pipeline × context parallel size divides",
    keys: "tensor_model_parallel_size pipeline_model_parallel_size",
    divisions: megatronDivisions,
  },
  {
    title: "Lightning",
    version: "2.6",
    usage: "`Trainer()`, `Fabric()`, or any program or config with `trainer.devices`",
    asks: "`devices` on each of `num_nodes`, which must equal a Slurm job's tasks and nodes",
    call: { names: /^(pytorch_)?lightning(\.\w+)*\.(Trainer|Fabric)$/, prefix: "trainer." },
    keys: "trainer.devices",
    demand: lightningDemand,
  },
];
