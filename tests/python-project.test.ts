import { describe, expect, test } from "vitest";
import { lintFiles, rulesOf } from "./support/project.js";

const WORKER = { "w.yaml": "resources:\n  gpu: 1\n" };
const job = (head: string, resources: string) =>
  `import os\nfrom dask.distributed import Client\n${head}\nClient("s:1").submit(f, resources=${resources})\n`;

describe("a constant that the caller replaces", () => {
  const SUBMIT = 'Client("s:1").submit(f, resources={"gpu": ';
  const lib = `from dask.distributed import Client
GPUS = 8
NEEDS = {"n": 8}
def run(): ${SUBMIT}GPUS})
def go(): ${SUBMIT}NEEDS["n"]})
class Base:
    gpus = 8
    def run(self): ${SUBMIT}self.gpus})
`;
  const errorLines = async (main: string, path = "main.py") =>
    (await lintFiles({ ...WORKER, "lib.py": lib, [path]: main })).findings.map(({ line }) => line);

  test.each([
    ["import lib\nlib.GPUS = 1\nlib.run()\n", [5, 8]],
    ["from lib import NEEDS, go\nNEEDS['n'] = 1\ngo()\n", [4, 8]],
    ["from lib import Base\nclass Job(Base):\n    gpus = 1\nJob().run()\n", [4, 5]],
    ["from lib import Base\njob = Base()\njob.gpus = 1\njob.run()\n", [4, 5]],
    ["import lib\nprint(lib.GPUS == 1)\n", [4, 5, 8]],
  ])("%j", async (main, lines) => expect(await errorLines(main)).toEqual(lines));

  test("holds if only a test does", async () =>
    expect(await errorLines("import lib\nlib.GPUS = 1\n", "tests/test_lib.py")).toEqual([4, 5, 8]));

  test.each([
    ["N = 8", "settings.N", "settings.N = 1"],
    ["class C: n = 8\nconf = C()", "settings.conf.n", "settings.conf.n = 1"],
    ["CONF = {'n': 8}\ndef load(more):\n    CONF.update(more)", "settings.CONF['n']", "settings.load({'n': 1})"],
  ])("may stand in a module of settings: %j", async (settings, value, change) => {
    const lint = async (line: string) =>
      rulesOf(
        await lintFiles({
          ...WORKER,
          "settings.py": settings,
          "lib.py": `import settings\nfrom dask.distributed import Client\ndef run(): ${SUBMIT}${value}})\n`,
          "main.py": `import lib, settings\n${line}\nlib.run()\n`,
        }),
      );
    expect([await lint(change), await lint(change.replace("1", "4"))]).toEqual([[], ["unplaceable"]]);
  });

  test("may be a method's result", async () => {
    const base = `from dask.distributed import Client\nclass Base:\n    def n(self): return 8\n    def run(self): ${SUBMIT}self.n()})\n`;
    const lint = async (gpus: number) =>
      rulesOf(
        await lintFiles({
          ...WORKER,
          "lib.py": base,
          "main.py": `from lib import Base\nclass Job(Base):\n    def n(self): return ${gpus}\nJob().run()\n`,
        }),
      );
    expect([await lint(1), await lint(4)]).toEqual([[], ["unplaceable"]]);
  });

  test("may be a variable of a script that is sourced", async () => {
    const common = "CPUS=8\ngo() { spark-submit --executor-cores 4 --conf spark.task.cpus=$CPUS app.py; }\n";
    const lint = async (line: string) =>
      rulesOf(await lintFiles({ "common.sh": common, "run.sh": `source common.sh\n${line}\ngo\n` }));
    expect([await lint("CPUS=1"), await lint("")]).toEqual([[], ["spark-task-cpus"]]);
  });

  test("may be an option that a script's caller passes on", async () => {
    const files = {
      "go.sh": 'spark-submit --executor-memory 16g "$@"\n',
      "run.sh": "./go.sh --executor-memory 1g a.py\n",
    };
    expect(rulesOf(await lintFiles(files))).toEqual([]);
  });

  test("may be a setting of a builder that a function only prepares", async () => {
    const lib =
      'from pyspark.sql import SparkSession\ndef builder():\n    return SparkSession.builder.master("spark://m:7077").config("spark.executor.memory", "16g")\n';
    const lint = async (more: string) =>
      rulesOf(
        await lintFiles({
          "w.yaml": "host: standalone\nresources: {memory_gb: 2}\n",
          "lib.py": lib,
          "main.py": `from lib import builder\nbuilder()${more}.getOrCreate()\n`,
        }),
      );
    expect([await lint('.config("spark.executor.memory", "1g")'), await lint("")]).toEqual([[], ["unplaceable"]]);
  });

  test("is unknown in a Scala trait", async () => {
    const base = `import org.apache.spark.sql.SparkSession
trait Job { def cpus = "8"; def run() = SparkSession.builder().config("spark.executor.cores", "4").config("spark.task.cpus", cpus).getOrCreate() }`;
    expect(rulesOf(await lintFiles({ "Job.scala": base }))).toEqual(["spark-task-cpus"]);
    const own = 'object Small extends Job { override def cpus = "1" }';
    expect(rulesOf(await lintFiles({ "Job.scala": base, "Small.scala": own }))).toEqual([]);
  });
});

describe("constants of other modules", () => {
  const CONFIG = 'BASE = 1\nGPUS = BASE * 2\nNEEDS = {"gpu": GPUS}\nALL = {"train": NEEDS}\n';

  test.each([
    ["from config import NEEDS", "NEEDS", "app/config.py"],
    ["from config import GPUS as n", '{"gpu": n}', "config.py"],
    ["import config", "config.NEEDS", "app/config.py"],
    ["import lib.config as c", 'c.ALL["train"]', "src/lib/config.py"],
    ["from . import config", "config.NEEDS", "app/config.py"],
    ["from .config import *", "NEEDS", "app/config.py"],
    ["from ..config import NEEDS", "dict(**NEEDS)", "config/__init__.py"],
    ["from passing import NEEDS", "NEEDS", "config.py"],
  ])("%s", async (head, resources, path) => {
    const files = {
      ...WORKER,
      [path]: CONFIG,
      "passing.py": "from config import NEEDS\n",
      "app/job.py": job(head, resources),
    };
    const { findings } = await lintFiles(files);
    expect(findings).toMatchObject([{ rule: "unplaceable", severity: "error" }]);
    expect(findings[0]).toMatchObject(resources.startsWith("{") ? { path: "app/job.py" } : { path, line: 3 });
  });

  test.each([
    ["", 'if big:\n  NEEDS = {"gpu": 1}'],
    ["", "from job import NEEDS"],
    ["if small: config.shrink()", 'def shrink():\n  NEEDS["gpu"] = 1'],
    ["if small: config.shrink()", "def shrink():\n  global NEEDS\n  NEEDS = {}"],
    ["def shrink():\n  config.NEEDS.update(gpu=1)\nregister(shrink)", ""],
    ["config.NEEDS = load()", ""],
  ])("are unknown after %j or %j", async (here, there) => {
    const files = {
      ...WORKER,
      "config.py": CONFIG + there,
      "job.py": job(`import config\nfrom config import NEEDS\n${here}`, "config.NEEDS"),
    };
    const { findings, requests } = await lintFiles(files);
    expect([findings, requests[0].verdict]).toEqual([[], "unknown"]);
  });

  test("take suppression comments where they are set", async () => {
    const config = 'NEEDS = {"gpu": 2}  # resource-lint-disable-line unplaceable\n';
    expect(
      (await lintFiles({ ...WORKER, "c.py": config, "job.py": job("from c import NEEDS", "NEEDS") })).findings,
    ).toEqual([]);
  });
});

describe("defaults of environment variables", () => {
  const asking = (amount: string) => job(`GPUS = ${amount}`, '{"gpu": GPUS}');
  const READ = 'int(os.environ.get("GPUS", "4"))';

  test.each([READ, 'int(os.getenv("GPUS", 4))', 'float(os.getenv("GPUS") or "4")', `2 * ${READ}`])(
    "%s is a warning",
    async (amount) => {
      const { findings } = await lintFiles({ ...WORKER, "job.py": asking(amount), "README.md": "export GPUS=1" });
      expect(findings).toMatchObject([{ severity: "warning", message: expect.stringContaining("if GPUS is not set") }]);
    },
  );

  test.each([`f"{os.getenv('GB', '4')}x"`, `str(int(os.getenv("GB", "4"))) + "x"`])(
    "%s lowers only its own finding",
    async (size) => {
      const text = `import os\nfrom pyspark import SparkConf\nSparkConf().set("spark.executor.memory", ${size}).set("spark.executor.cores", "two")`;
      expect((await lintFiles({ "job.py": text })).findings.map(({ severity }) => severity)).toEqual([
        "warning",
        "error",
      ]);
    },
  );

  test.each([
    ["run.sh", "export GPUS=1"],
    [".env", "GPUS=1"],
    ["Dockerfile", "ENV GPUS 1"],
    ["pod.yaml", "env:\n  - name: GPUS\n    value: '1'"],
    ["ci.yml", "env:\n  GPUS: 1"],
    ["main.py", 'os.environ["GPUS"] = "1"'],
    ["n.ipynb", '{"cells": [{"source": ["%env GPUS=1"]}]}'],
  ])("do not count if %s sets the variable", async (path, text) => {
    const { findings, requests } = await lintFiles({ ...WORKER, "job.py": asking(READ), [path]: text });
    expect([findings, requests[0].verdict]).toEqual([[], "unknown"]);
  });
});

describe("a call that a test expects to fail", () => {
  const BAD = 'yr.create_resource_group([{"CPU": -5, "Memory": 256}], "g")';
  const check = (body: string, path = "test_a.py") =>
    lintFiles({ [path]: `import pytest, yr\n${body}\n` }, { paths: [path] });

  test.each([
    `def test():\n  try:\n    ${BAD}\n  except ValueError:\n    return\n  raise AssertionError("accepted")`,
    `with pytest.raises(ValueError) as caught:\n  ${BAD}`,
    `with (a(), pytest.raises(ValueError)):\n  ${BAD}`,
    `with(pytest.raises(ValueError)):\n  ${BAD}`,
    `class T:\n  def test(self):\n    with self.assertRaisesRegex(E, "x"):\n      ${BAD}`,
    `self.assertRaises(E, lambda: ${BAD})`,
    `@pytest.mark.xfail(strict=True)\n@other\ndef test():\n  ${BAD}`,
    `@unittest.expectedFailure\nclass T:\n  def test(self):\n    ${BAD}`,
    "def test():\n  opt = yr.InvokeOptions()\n  opt.cpu = -1\n  with pytest.raises(E):\n    f.options(opt).invoke()",
  ])("is nothing: %j", async (body) => {
    const { findings, requests, skipped } = await check(body);
    expect([findings, requests, skipped]).toEqual([[], [], []]);
  });

  test.each([
    [`try:\n  ${BAD}\nexcept ValueError:\n  pass`, "job.py"],
    [`try:\n  ${BAD}\nexcept ValueError:\n  pytest.fail("no")`, "test_a.py"],
    [`try:\n  ${BAD}\nexcept ValueError: raise`, "test_a.py"],
    [`try:\n  ${BAD}\nexcept ImportError:\n  pass`, "test_a.py"],
    [`try:\n  ${BAD}\nfinally:\n  pass`, "test_a.py"],
    [`with pytest.raises(E):\n  pass\n${BAD}`, "test_a.py"],
    [`@pytest.mark.xfail\ndef a():\n  pass\ndef b():\n  ${BAD}`, "test_a.py"],
  ])("is not %j in %s", async (body, path) => expect(rulesOf(await check(body, path))).toEqual(["numeric-values"]));

  test("leaves what the same options asked for before", async () => {
    const body = "o = yr.InvokeOptions(cpu=500)\nf.options(o)\no.cpu = -1\nwith pytest.raises(E):\n  f.options(o)";
    const { findings, requests } = await check(body);
    expect([findings, requests.length]).toEqual([[], 1]);
  });
});

describe("command lines", () => {
  const HEAD = "import os, shlex, subprocess, sys\nfrom airflow.operators.bash import BashOperator\nN = 3\n";

  test.each([
    'subprocess.run(["dask", "worker", address, "--resources", f"tpu={N}"], check=True)',
    'subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_worker", "s:1", "--resources", "tpu=" + str(N)])',
    'subprocess.check_call("dask worker s:1 --resources tpu=%d" % N, shell=True)',
    'subprocess.call(shlex.split("dask worker {} --resources tpu={n}".format(address, n=N)))',
    'subprocess.check_output("dask worker s:1 --resources tpu=3".split())',
    'c = ["dask", "worker"]\nc += ["s:1"]\nc.extend(["--resources", "tpu=3"])\nsubprocess.run(c)',
    'c = ["dask", "worker", "s:1", "--resources", "tpu=3"]\nos.system(" ".join(c))',
    'from subprocess import run as go\ndef start():\n  go("dask worker s:1 --resources tpu=3", shell=True)',
    'BashOperator(task_id="a", bash_command="""\n  dask worker s:{{ params.port }} \\\n  --resources tpu=3\n""")',
    'from x import SSHOperator\nSSHOperator(task_id="a", command="dask worker s:1 --resources tpu=3")',
  ])("%j makes a pool, and no gap", async (body) => {
    const { pools, requests } = await lintFiles({
      "start.py": HEAD + body,
      "r.json": { name: "a", resources: { tpu: 4 } },
    });
    expect([pools.map(({ resources }) => resources), requests[0].verdict]).toEqual([[{ tpu: 3 }], "infeasible"]);
  });

  test("one that cannot be followed still leaves a gap", async () => {
    const files = {
      ...WORKER,
      "start.py": 'launch("dask worker --resources tpu=3")',
      "r.json": { name: "a", resources: { tpu: 4 } },
    };
    expect((await lintFiles(files)).requests[0].verdict).toBe("unknown");
  });

  test("serve every engine, and point into the string", async () => {
    const line = 'subprocess.run(["spark-submit", "--executor-memory", "4gig", "job.py"])';
    const { findings } = await lintFiles({ "go.py": HEAD + line });
    expect(findings).toMatchObject([{ rule: "spark-invalid-value", line: 4, column: line.indexOf("4gig") + 1 }]);
  });
});

test("a statement that nobody needs may fail to parse", async () => {
  const text = job("def old():\n  x = = 1\nexec 'y' in z (\ndef new():\n  pass", '{"gpu": 2}');
  expect(rulesOf(await lintFiles({ ...WORKER, "job.py": text }))).toEqual(["unplaceable"]);
});

test.each(["import tasks\ntasks.outer(-1)", "from tasks import *\nouter(-1)", "from tasks import one\none.go(-1)"])(
  "a program is read for a request that it reaches only through other definitions: %s",
  async (program) => {
    const tasks = [
      "import ray",
      "@ray.remote\ndef work():\n  pass",
      "def inner(n):\n  work.options(num_gpus=n).remote()",
      "def outer(n):\n  inner(n)",
      "class Runner:\n  def go(self, n):\n    inner(n)",
      "one = Runner()",
    ].join("\n");
    const { findings } = await lintFiles({ "tasks.py": tasks, "job.py": program });
    expect(findings).toMatchObject([{ rule: "numeric-values", line: 2 }]);
  },
);
