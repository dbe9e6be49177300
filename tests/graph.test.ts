import { describe, expect, test } from "vitest";
import { type Files, lintFiles, project, run } from "./support/project.js";

const JOIN = 'import os, sys, ray\nray.init(address="auto")\n';
const task = (cpus: string | number): string => `@ray.remote(num_cpus=${cpus})\ndef work():\n    pass\nwork.remote()\n`;
const head = (cpus: number): string => `ray start --head --num-cpus=${cpus}\n`;
const WAITS = ["infeasible", "error unplaceable"];

function cluster(kind: string, name: string, cpus: number, more = ""): string {
  const container = `{name: head, image: ray, resources: {limits: {cpu: "${cpus}", memory: 8Gi}}}`;
  const group = `headGroupSpec: {rayStartParams: {}, template: {spec: {containers: [${container}]}}}`;
  const spec = kind === "RayJob" ? `rayClusterSpec: {${group}}` : group;
  return `apiVersion: ray.io/v1\nkind: ${kind}\nmetadata: {name: ${name}}\nspec:\n  ${spec}\n${more}`;
}

/** The verdicts, and then each finding's severity and rule. */
async function judge(files: Files): Promise<string[]> {
  const { requests, findings } = await lintFiles(files);
  return [...requests.map(({ verdict }) => verdict).sort(), ...findings.map((one) => `${one.severity} ${one.rule}`)];
}

test("workers that are started for a program with no requests serve no other", async () => {
  const big = { "big/up.sh": `${head(16)}python other.py\n`, "big/other.py": JOIN };
  expect(await judge({ ...big, "up.sh": head(4), "a.py": JOIN + task(8) })).toEqual(WAITS);
});

test.each([
  ["big = work.options(num_cpus=8)\n", ["feasible"]],
  ["from ray.train import ScalingConfig\nspare = ScalingConfig(num_workers=8)\n", ["feasible"]],
  ["big = work.options(num_cpus=8)\nbig.remote()\n", ["feasible", ...WAITS]],
  ["ref = work.options(num_cpus=8).remote()\n", ["feasible", ...WAITS]],
])("options ask for something only if they are used: %j", async (more, expected) => {
  expect(await judge({ "go.sh": `${head(4)}python a.py\n`, "a.py": JOIN + task(1) + more })).toEqual(expected);
});

test("workers that are started after a program has run do not serve it", async () => {
  const script = `python a.py\nray stop\n${head(4)}python b.py\n`;
  expect(await judge({ "go.sh": script, "a.py": JOIN + task(8), "b.py": JOIN + task(1) })).toEqual([
    "feasible",
    "unchecked",
  ]);
});

describe("a program runs on the workers of what starts it", () => {
  const big = { "other/up.sh": head(64), "app/train.py": JOIN + task(8) };
  test.each<[string, Files]>([
    ["by path", { "run/go.sh": `${head(4)}python app/train.py\n` }],
    ["by module", { "run/go.sh": `${head(4)}python -m app.train\n` }],
    ["through a script", { "run/go.sh": `${head(4)}bash run/inner.sh\n`, "run/inner.sh": "python app/train.py\n" }],
    ["beside a script", { "run/go.sh": "bash run/up.sh\npython app/train.py\n", "run/up.sh": head(4) }],
    ["as a job", { "run/go.sh": `${head(4)}ray job submit --working-dir . -- python3 app/train.py\n` }],
    [
      "under symmetric-run",
      { "run/go.sh": "srun ray symmetric-run --address h:1 --min-nodes 2 --num-cpus 4 -- python app/train.py\n" },
    ],
    ["after a restart", { "run/go.sh": `${head(64)}ray stop\n${head(4)}python app/train.py\n` }],
    [
      "though it clears another machine",
      {
        "run/go.sh": `${head(4)}ssh b "ray stop; ray start --address=a:1 --num-cpus=2"\npython -W ignore app/train.py\n`,
      },
    ],
    [
      "in its own job of a pipeline",
      {
        ".github/workflows/ci.yml": `on: push\njobs:\n  a:\n    runs-on: x\n    steps:\n      - run: ${head(64)}  b:\n    runs-on: x\n    steps:\n      - run: ${head(4)}      - run: pytest app/train.py\n`,
      },
    ],
    [
      "through a forwarded port",
      {
        "k8s/small.yaml": cluster("RayCluster", "small", 4),
        "go.sh":
          "kubectl port-forward svc/small-head-svc 8265 &\nray job submit --address http://localhost:8265 -- python app/train.py\n",
      },
    ],
    [
      "by the jobs API",
      {
        "k8s/small.yaml": cluster("RayCluster", "small", 4),
        "submit.py": `from ray.job_submission import JobSubmissionClient\nJobSubmissionClient("http://small-head-svc:8265").submit_job(entrypoint="python app/train.py")\n`,
      },
    ],
    [
      "as a DAG's task",
      {
        "k8s/small.yaml": cluster("RayCluster", "small", 4),
        "dags/daily.py": `from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator\nKubernetesPodOperator(cmds=["python"], arguments=["app/train.py"], env_vars={"RAY_ADDRESS": "ray://small-head-svc:10001"})\n`,
      },
    ],
    [
      "under the name that a Dockerfile gives it",
      {
        Dockerfile: "FROM rayproject/ray\nCOPY app/train.py /code/main.py\n",
        "k8s/job.yaml": cluster("RayJob", "job", 4, "  entrypoint: python /code/main.py\n"),
      },
    ],
    [
      "at an address",
      {
        "k8s/small.yaml": cluster("RayCluster", "small", 4),
        "ci/go.sh": "ray job submit --address http://small-head-svc:8265 -- python app/train.py\n",
      },
    ],
    [
      "where a Dockerfile copies it",
      {
        Dockerfile: "FROM rayproject/ray\nCOPY app/ /code/\n",
        "k8s/job.yaml": cluster("RayJob", "job", 4, "  entrypoint: python /code/train.py\n"),
      },
    ],
    [
      "as an image's command",
      {
        Dockerfile: 'FROM rayproject/ray\nCOPY app app\nCMD ["python", "app/train.py"]\n',
        "build.sh": "docker build -t team/trainer:1 .\n",
        "k8s/small.yaml": cluster("RayCluster", "small", 4),
        "k8s/pod.yaml": `apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n    - name: c\n      image: team/trainer:1\n      env: [{name: RAY_ADDRESS, value: "ray://small-head-svc:10001"}]\n`,
      },
    ],
  ])("%s", async (_, files) => expect(await judge({ ...big, ...files })).toEqual(WAITS));

  test("with the modules that it imports, and no others", async () => {
    const files = {
      "go.sh": `${head(4)}python main.py\n`,
      "main.py": "import steps\n",
      "steps.py": JOIN + task(8),
      "unrelated.py": JOIN + task(8),
    };
    expect(await judge(files)).toEqual(["infeasible", "unchecked", "warning unplaceable"]);
    expect(run(project(files), [".", "--show-clusters"]).stdout).toContain(
      "go.sh:2 runs main.py, whose line 1 imports steps.py",
    );
  });

  test("and on those that join them by hand", async () => {
    const worker = "ray start --address=head:6379 --num-cpus=16\n";
    const files = { "head.sh": `${head(4)}python a.py\n`, "worker.sh": worker, "a.py": JOIN + task(8) };
    expect(await judge(files)).toEqual(["feasible"]);
  });

  test("on each of two clusters, also under the config that init writes", async () => {
    const files = {
      "a/go.sh": `${head(4)}python app.py\n`,
      "b/go.sh": `${head(16)}python app.py\n`,
      "app.py": JOIN + task(8),
      "prod/up.sh": head(2),
      "prod/other.py": JOIN + task(1),
    };
    expect(await judge(files)).toEqual(["feasible", "feasible", ...WAITS]);
    const folder = project(files);
    const before = run(folder, ["."]).stdout;
    expect(run(folder, ["init"]).status).toBe(0);
    expect(run(folder, ["."]).stdout).toBe(before);
  });
});

describe("a launch's values reach its program", () => {
  const parser = (option: string): string =>
    `import argparse\np = argparse.ArgumentParser()\np.add_argument(${option})\nargs = p.parse_args()\n`;
  test.each([
    ["N=8 python a.py", task('int(os.environ["N"])')],
    ["python a.py 8", task("int(sys.argv[1])")],
    ["python a.py --cpus 8", parser('"--cpus", type=int, default=1') + task("args.cpus")],
    ["python a.py", parser('"--cpus", type=int, default=8') + task("args.cpus")],
    ["python a.py --cpus 8 2", parser('"--cpus", type=int, nargs="+"') + task("args.cpus[0]")],
    [
      "python a.py --cpus=8 --other",
      parser('"--cpus", type=int').replace("args = p.parse_", "args, _ = p.parse_known_") + task("args.cpus"),
    ],
    ["python a.py --cpus 8", parser('"--cpus", type=int').replace("args()", "args(sys.argv[1:])") + task("args.cpus")],
    ["bash inner.sh 8", task("int(sys.argv[1])")],
    [`ray job submit --runtime-env-json '{"env_vars": {"N": "8"}}' -- python a.py`, task('int(os.getenv("N", 1))')],
  ])("%s", async (line, program) => {
    const inner = line.includes("inner") ? { "inner.sh": 'python a.py "$1"\n' } : {};
    expect(await judge({ "go.sh": `${head(4)}${line}\n`, "a.py": JOIN + program, ...inner })).toEqual(WAITS);
  });

  test("each on its own workers", async () => {
    const files = {
      "small.sh": `${head(4)}python a.py 4\n`,
      "large.sh": `${head(32)}python a.py 32\n`,
      "a.py": JOIN + task("int(sys.argv[1])"),
    };
    expect(await judge(files)).toEqual(["feasible", "feasible"]);
  });

  test("and the modules that it imports, each time on that launch's workers", async () => {
    const files = {
      "small.sh": `${head(4)}N=4 python main.py\n`,
      "large.sh": `${head(16)}N=32 python main.py\n`,
      "main.py": "import steps\n",
      "steps.py": JOIN + task('int(os.environ["N"])'),
    };
    expect(await judge(files)).toEqual(["feasible", "infeasible", "warning unplaceable"]);
  });

  test("from the ConfigMap of a container that runs an image's command", async () => {
    const container = "{name: c, image: trainer, envFrom: [{configMapRef: {name: sizes}}]}";
    const data = `data: {N: "8", RAY_ADDRESS: "ray://small-head-svc:10001"}`;
    const files = {
      "trainer/Dockerfile": 'FROM rayproject/ray\nCOPY . .\nCMD ["python", "a.py"]\n',
      "trainer/a.py": JOIN + task('int(os.environ["N"])'),
      "small.yaml": cluster("RayCluster", "small", 4),
      "pod.yaml": `apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n    - ${container}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: sizes}\n${data}\n`,
    };
    expect(await judge(files)).toEqual(WAITS);
  });

  test("under spark-submit, from an example's folder", async () => {
    const submit = (size: string): string =>
      `spark-submit --master spark://m:7077 --executor-cores 1 jobs/etl.py ${size}\n`;
    const files = {
      "examples/go.sh": `start-worker.sh spark://m:7077 -c 4 -m 8g\n${submit("4g")}${submit("64g")}`,
      "jobs/etl.py": `import sys\nfrom pyspark.sql import SparkSession\nSparkSession.builder.config("spark.executor.memory", sys.argv[1]).getOrCreate()\n`,
    };
    expect(await judge(files)).toEqual(["feasible", ...WAITS]);
  });
});

test("a script that a batch job starts on each node has the job's GPUs", async () => {
  const { requests } = await lintFiles({
    "job.sbatch": `#!/bin/bash\n#SBATCH -N 3\n#SBATCH --gres=gpu:2\n#SBATCH -c 8\nray start --head\nsrun -N 2 bash node.sh\npython a.py\n`,
    "node.sh": "ray start --address=head:6379\n",
    "a.py": JOIN + task("1, num_gpus=1"),
  });
  expect(requests.map(({ capacity }) => capacity)).toEqual([6]);
});

test("a program that joins no cluster has the GPUs of its batch job", async () => {
  const job = "#!/bin/bash\n#SBATCH --gres=gpu:1\npython a.py\n";
  expect(await judge({ "job.sbatch": job, "a.py": `import ray\nray.init()\n${task("1, num_gpus=2")}` })).toEqual(WAITS);
});

test("each batch job's application has that job's workers alone", async () => {
  const job = (memory: string): string =>
    `#!/bin/bash\n#SBATCH -N 2\nsrun start-worker.sh spark://$H:7077 -c 4 -m ${memory} &\nspark-submit --master spark://$H:7077 --executor-memory 32g a.jar\n`;
  expect(await judge({ "a.sbatch": job("8g"), "b.sbatch": job("64g") })).toEqual(["feasible", ...WAITS]);
});

test("a gang that is too large does not count as placed", () => {
  const gang = { name: "train", resources: { gpu: 1 }, replicas: 3, gang: true };
  const { stdout } = run(project({ "pool.yaml": "resources: {gpu: 2}\n", "job.json": gang }), ["."]);
  expect(stdout).toContain("0 of 1 request can be placed, 1 cannot");
});

test("a node that counts its own CPUs has at least one", async () => {
  expect(await judge({ "up.sh": "ray start --head\n", "a.py": JOIN + task(1), "b.py": JOIN + task(2) })).toEqual([
    "feasible",
    "unknown",
  ]);
});

test.each(["Makefile", "run.sh"])(
  "a launch with no master in %s does not go to the platform beside it",
  async (name) => {
    const { requests } = await lintFiles({
      "cluster.sh": "gcloud dataproc clusters create etl --num-workers 2 --worker-machine-type n1-standard-4\n",
      [name]: `${name === "Makefile" ? "run:\n\t" : ""}spark-submit --executor-memory 200g app.jar\n`,
    });
    expect(requests.map(({ verdict }) => verdict)).toEqual(["unchecked"]);
  },
);

test("a module's SparkConf is judged as its importer leaves it", async () => {
  const files = {
    "up.sh": "start-worker.sh spark://m:7077 -c 4 -m 8g\n",
    "base.py": `from pyspark import SparkConf\nconf = SparkConf().setMaster("spark://m:7077").set("spark.executor.memory", "64g")\n`,
    "job.py": `from pyspark import SparkContext\nfrom base import conf\nconf.set("spark.executor.memory", "4g")\nSparkContext(conf=conf)\n`,
  };
  expect(await judge(files)).toEqual(["feasible"]);
});
