import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { describe, expect, test } from "vitest";
import { layerSettings } from "../src/launchers/settings.js";
import { LAUNCHERS, vllmDemand } from "../src/launchers/table.js";
import { scalarOf } from "../src/value/node.js";
import { project, read, ROOT, run } from "./support/project.js";

type Files = string | Record<string, string>;

/** A lone text is a script. Each finding is "severity rule", and each skipped place is "skipped". */
function outcome(files: Files): string[] {
  const folder = project(typeof files === "string" ? { "run.sh": `#!/bin/bash\n${files}\n` } : files);
  const { findings, skipped } = JSON.parse(run(folder, ["--format", "json", "--allow-empty"]).stdout);
  return [...findings.map(({ severity, rule }) => `${severity} ${rule}`), ...skipped.map(() => "skipped")];
}

const ERROR = ["error unplaceable"];
const WARNING = ["warning unplaceable"];
const UNEVEN = ["error parallel-sizes"];
const IDLE = ["warning idle-devices"];

const TWO = "export CUDA_VISIBLE_DEVICES=0,1\n";
const HEAD = "ray start --head --num-gpus 4\n";
const VERL = "python3 -m verl.trainer.main_ppo";
const OPENRLHF = "python3 -m openrlhf.cli.train_ppo_ray";
const job = (...options: string[]) => options.map((option) => `#SBATCH ${option}\n`).join("");
const pod = (container: string, limits: string) => ({
  "pod.yaml": `apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  containers:\n    - {name: a, ${container}, resources: {limits: {${limits}}}}\n`,
});
const hydra = (command: string) => ({
  "run.sh": `${HEAD}python3 train.py ${command}\n`,
  "train.py": 'import hydra\n\n@hydra.main(config_path="conf", config_name="base")\ndef main(config): ...\n',
  "conf/base.yaml": "defaults:\n  - trainer: small\n  - _self_\ncards: 8\n",
  "conf/trainer/small.yaml": "n_gpus_per_node: 4\nnnodes: 1\n",
  "conf/trainer/large.yaml": "n_gpus_per_node: ${cards}\nnnodes: 1\n",
});

const rayJob = (entrypoint: string, limit: string) => ({
  "job.yaml": `apiVersion: ray.io/v1
kind: RayJob
metadata: {name: a}
spec:
  entrypoint: ${entrypoint}
  rayClusterSpec:
    headGroupSpec:
      rayStartParams: {}
      template: {spec: {containers: [{name: a, image: a, resources: {limits: {cpu: 16, memory: 64Gi, ${limit}}}}]}}
`,
});

const CASES: Record<string, [name: string, files: Files, expected: string[]][]> = {
  arithmetic: [
    ["vLLM's sizes multiply", `${TWO}vllm serve m -tp 2 -pp 2`, ERROR],
    ["a rank of vLLM holds only its local replicas", `${TWO}vllm serve m -dp 4 --data-parallel-size-local 2`, []],
    ["vLLM splits over nodes", `${TWO}vllm serve m -tp 4 --nnodes 2`, []],
    ["vLLM's own processes stay on the node", `${HEAD}vllm serve m -tp 8 --distributed-executor-backend mp`, ERROR],
    [
      "vLLM's config is a layer",
      { "a.sh": `${TWO}vllm serve --config a.yaml`, "a.yaml": "tensor-parallel-size: 4" },
      ERROR,
    ],
    [
      "SGLang's attention replicas share cards",
      `${TWO}python -m sglang.launch_server --tp 2 --dp 2 --enable-dp-attention`,
      [],
    ],
    ["SGLang's nodes must divide", "python -m sglang.launch_server --tp 3 --nnodes 2", UNEVEN],
    ["verl's nodes are a gang", `${HEAD}${VERL} trainer.n_gpus_per_node=4 trainer.nnodes=2`, ERROR],
    ["verl takes 8 by default", `${HEAD}${VERL} trainer.nnodes=1`, ERROR],
    ["verl needs CPUs", `ray start --head --num-gpus 4 --num-cpus 2\n${VERL} trainer.n_gpus_per_node=4`, ERROR],
    ["verl's batch must divide", `${VERL} trainer.n_gpus_per_node=6 data.train_batch_size=128`, UNEVEN],
    [
      "colocated roles share cards",
      `${HEAD}${OPENRLHF} --actor.num_gpus_per_node 4 --ref.num_gpus_per_node 4 --train.colocate_all`,
      [],
    ],
    [
      "roles that may be colocated need not match",
      `${OPENRLHF} --vllm_num_engines 4 --actor_num_gpus_per_node 2 $MORE`,
      [],
    ],
    ["a misspelt count", `${VERL} trainer.n_gpsu_per_node=4 trainer.nnodes=1`, ["warning launcher-option"]],
    ["the start of an option is that option", "torchrun --nnode 1 --nproc_per_node 2 a.py", []],
    [
      "a misspelt variable of Slurm's",
      "torchrun --nproc_per_node $SLURM_GPUS_ON_NDE a.py",
      ["warning misspelt-variable"],
    ],
    ["Accelerate splits over machines", `${TWO}accelerate launch --num_processes 4 --num_machines 2 a.py`, []],
    ["Accelerate chooses its own cards", "accelerate launch --multi_gpu --gpu_ids 0,1 --num_processes 4 a.py", ERROR],
    ["DeepSpeed overrides the visible devices", `${TWO}deepspeed --num_gpus 4 a.py`, []],
    ["a script's options are not its launcher's", `${TWO}torchrun --standalone a.py --nproc_per_node 4`, []],
    [
      "Megatron's batch must divide",
      "torchrun --nproc_per_node 8 a.py --tensor-model-parallel-size 2 --global-batch-size 6",
      UNEVEN,
    ],
  ],
  layers: [
    ["a Hydra program's own config", hydra(""), []],
    ["an override", hydra("+trainer.nnodes=2"), ERROR],
    ["another choice of a group, with an interpolation", hydra("trainer=large trainer.nnodes=1"), ERROR],
    ["further arguments may mend it", `${HEAD}${VERL} trainer.n_gpus_per_node=8 "$@"`, WARNING],
    ["a config that is not at hand has no defaults", `${HEAD}${VERL} --config-name mine`, []],
    ["a variable's default", `${TWO}vllm serve m -tp 2 -pp \${PP:-2}`, WARNING],
    ["an unknown size", `${TWO}vllm serve m -tp $N`, []],
    [
      "an unknown factor cannot make it fewer",
      `${HEAD}vllm serve m --distributed-executor-backend ray -tp 8 -pp $N`,
      ERROR,
    ],
    ["options in a variable", `${TWO}ARGS="--nproc_per_node 4 --nnodes 1"\ntorchrun $ARGS a.py`, ERROR],
    ["one of two sizes", `${TWO}if [ -n "$1" ]; then N=4; else N=2; fi\nvllm serve m -tp $N`, []],
  ],
  devices: [
    ["Ascend's variable", "ASCEND_RT_VISIBLE_DEVICES=0,1 vllm serve m -tp 4", ERROR],
    ["no visible device is a run on CPUs", 'CUDA_VISIBLE_DEVICES="" torchrun --nproc_per_node 4 a.py', []],
    ["an image's entry point", "docker run --gpus 2 vllm/vllm-openai:latest --model m --tensor-parallel-size 4", ERROR],
    ["all of a machine's", "docker run --gpus all vllm/vllm-openai:latest --model m --tensor-parallel-size 4", []],
    [
      "Ascend's device files",
      "docker run --device /dev/davinci0 --device /dev/davinci_manager a/vllm-ascend:1 vllm serve m -tp 2",
      ERROR,
    ],
    [
      "a container numbers its own",
      `docker run --gpus '"device=2,3"' -e CUDA_VISIBLE_DEVICES=2,3 a/b:1 vllm serve m -tp 2`,
      ERROR,
    ],
    [
      "a pod's limit",
      pod('image: vllm/vllm-openai, args: [org/m, --tensor-parallel-size, "4"]', "nvidia.com/gpu: 2"),
      ERROR,
    ],
    ["a RayJob's cluster", rayJob(`${VERL} trainer.n_gpus_per_node=8`, "nvidia.com/gpu: 4"), ERROR],
    ["a RayJob that fits", rayJob(`${VERL} trainer.n_gpus_per_node=4`, "nvidia.com/gpu: 4"), []],
    [
      "a script that is sent to Ray",
      { "a.sh": `${HEAD}${TWO}ray job submit -- bash b.sh`, "b.sh": `${VERL} trainer.n_gpus_per_node=4` },
      [],
    ],
    ["a job's total", `${job("-N 2", "--gpus=8")}srun torchrun --nnodes 2 --nproc_per_node 4 a.py`, []],
    ["a job's idle nodes", `${job("-N 4", "--gres=gpu:4")}srun torchrun --nnodes 2 --nproc_per_node 4 a.py`, IDLE],
    [
      "a head with workers elsewhere",
      {
        "a.sh": `${TWO}ray start --head\nvllm serve m -tp 4 --distributed-executor-backend ray`,
        "b.sh": "ray start --address a:1",
      },
      [],
    ],
    [
      "a program's own Ray",
      {
        "a.py":
          "import ray, vllm\nray.init(num_gpus=2)\nvllm.LLM('m', tensor_parallel_size=4, distributed_executor_backend='ray')\n",
      },
      ERROR,
    ],
    ["a pod's idle cards", pod("image: vllm/vllm-openai, args: [--model, m]", "nvidia.com/gpu: 2"), IDLE],
    ["a pod's NPUs", pod("image: a, command: [torchrun, --nproc-per-node=8, a.py]", "huawei.com/Ascend910: 8"), []],
    ["an Ascend build with GPUs", pod("image: a/vllm-ascend, command: [vllm, serve, m]", "nvidia.com/gpu: 1"), ERROR],
    ["a job's allocation", `${job("--gres=gpu:4")}torchrun --nproc_per_node 8 a.py`, ERROR],
    ["a step's", `${job("--gres=gpu:4")}srun --gres=gpu:2 torchrun --nproc_per_node 4 a.py`, ERROR],
    ["a job's nodes", `${job("--nodes=2")}srun torchrun --nnodes 4 --nproc_per_node 4 a.py`, ERROR],
    [
      "a job that fits",
      `${job("-N 2", "--gpus-per-node=4")}srun torchrun --nnodes $SLURM_NNODES --nproc_per_node 4 a.py`,
      [],
    ],
    ["a job without srun", `${job("-N 2", "--gres=gpu:4")}torchrun --nnodes 2 --nproc_per_node 4 a.py`, WARNING],
    ["Ray within a job", `${job("-N 1", "--gres=gpu:4")}ray start --head\n${VERL} trainer.n_gpus_per_node=8`, ERROR],
    [
      "a job that is submitted larger",
      { "a.sh": "sbatch --gres=gpu:8 b.sh", "b.sh": `${job("--gres=gpu:4")}torchrun --nproc_per_node 8 a.py` },
      [],
    ],
    ["cards for a second program", `${job("--gres=gpu:4")}vllm serve m -tp 2 &\npython judge.py`, []],
    ["a cluster elsewhere", `${TWO}ray job submit --address "$HEAD" -- ${VERL} trainer.n_gpus_per_node=8`, []],
    [
      "workers that are added by hand",
      {
        "a.sh": `${HEAD}${VERL} trainer.n_gpus_per_node=4 trainer.nnodes=2`,
        "b.sh": "ray start --address a:1 --num-gpus 4",
      },
      [],
    ],
    [
      "a build for the cluster's NPUs",
      `ray start --head --resources '{"NPU": 8}'\n${VERL} trainer.n_gpus_per_node=8`,
      [],
    ],
    [
      "a program that a script starts",
      { "a.sh": `${TWO}python a.py`, "a.py": "from vllm import LLM\nLLM('m', tensor_parallel_size=4)\n" },
      ERROR,
    ],
    [
      "a script that a job starts",
      { "a.sbatch": `${job("--gres=gpu:2")}bash b.sh`, "b.sh": "torchrun --nproc_per_node 4 a.py" },
      ERROR,
    ],
    [
      "Lightning's numbers",
      { "a.sh": `${TWO}python a.py`, "a.py": "import lightning as L\nL.Trainer(devices=[2, 3])\n" },
      ERROR,
    ],
    [
      "Lightning on CPUs",
      { "a.sh": `${TWO}python a.py`, "a.py": "import lightning as L\nL.Trainer(accelerator='cpu', devices=4)\n" },
      [],
    ],
    ["Lightning's command line", `${TWO}python a.py fit --trainer.devices 4`, ERROR],
  ],
  "what has no row": [
    ["a program's option", "python train.py --num_gpus 8", ["skipped"]],
    ["a cloud's machines", "gcloud container clusters create a --num-nodes 3", []],
    ["a config", { "conf/a.yaml": "stages:\n  - name: a\n    n_gpus: 4\n" }, ["skipped"]],
  ],
};

describe.each(Object.entries(CASES))("%s", (_, cases) => {
  test.each(cases)("%s", (_name, files, expected) => expect(outcome(files)).toEqual(expected));
});

test("a config of no launcher is shown its customRequests entry", () => {
  const { stdout } = run(project({ "conf/a.yaml": "stages:\n  - name: a\n    n_gpus: 4\n" }), ["--allow-empty"]);
  expect(stdout).toContain('at: "stages.*", engine: ray, resources: {GPU: n_gpus}');
});

test("a request for one kind of card is told of the other", () => {
  const folder = project({ "run.sh": `ray start --head --resources '{"NPU": 8}'\n${OPENRLHF}\n` });
  expect(run(folder).stdout).toContain("GPUs are not NPUs");
});

test("vLLM's arithmetic takes settings from any layer", () => {
  const file = { path: "a", absolutePath: "/a", projectPath: "a", text: "", bom: false, utf8: true };
  const at = { file, start: 0, end: 0 };
  const layer = (name: string) => (/^(tensor|pipeline)_/.test(name) ? { name, value: scalarOf(at, 4) } : undefined);
  expect(vllmDemand(layerSettings([layer], at))?.devices.value).toBe(16);
});

test("the manual's table is made of the rows", async () => {
  const path = join(ROOT, "docs/launchers.md");
  const rows = LAUNCHERS.map(({ title, version, usage, asks }) => `| ${title} ${version} | ${usage} | ${asks} |\n`);
  const table = `| Launcher | Read from | Asks for |\n| - | - | - |\n${rows.join("")}`;
  const page = read(ROOT, "docs/launchers.md").replace(/^\| Launcher .*\n(\|.*\n)*/m, () => table);
  await expect(await format(page, { ...(await resolveConfig(path)), filepath: path })).toMatchFileSnapshot(path);
});
