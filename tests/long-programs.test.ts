// Long programs are followed only where they lead to a request. What is left out must never give a wrong verdict.
import { expect, test } from "vitest";
import { withoutProse } from "../src/syntax/clues.js";
import { lintFiles, rulesOf } from "./support/project.js";

const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join("\n");
const PADDING = lines(12, (n) => `    print("step ${n} of a long function")`);
const HEAD = `from distributed import Client
client = Client("tcp://s:8786")
${lines(1500, (n) => `print(${n}, "work", [${n}])`)}
NEEDS = {"gpu": 8}
`;
const WORKER = "resources:\n  gpu: 2\n";

async function verdictsOf(files: Record<string, string>) {
  const { requests } = await lintFiles({ "worker.yaml": WORKER, ...files });
  return requests.map(({ verdict }) => verdict);
}

test.each([
  [
    "a function that it passes over",
    `def other():\n${PADDING}\nother()\nclient.submit(f, resources=NEEDS)`,
    "infeasible",
  ],
  [
    "a function that changes the dict",
    `def lower():\n${PADDING}\n    NEEDS["gpu"] = 1\nlower()\nclient.submit(f, resources=NEEDS)`,
    "unknown",
  ],
  [
    "such a function in each branch",
    `def lower():\n${PADDING}\n    NEEDS["gpu"] = 1\nif input():\n    lower()\nelse:\n    lower()\n    client.submit(f, resources=NEEDS)`,
    "unknown",
  ],
  [
    "such a function behind another, in each branch",
    `def lower():\n    NEEDS["gpu"] = 1\ndef outer():\n${PADDING}\n    lower()\nif input():\n    outer()\nelse:\n    outer()\n    client.submit(f, resources=NEEDS)`,
    "unknown",
  ],
  [
    "such a function that nothing calls",
    `def lower():\n${PADDING}\n    NEEDS["gpu"] = 1\ndef send():\n    client.submit(f, resources=NEEDS)`,
    "unknown",
  ],
  [
    "a method that may change an attribute",
    `class Job:\n  def __init__(self):\n    self.gpus = 8\n  def lower(self):\n${PADDING}\n    self.gpus = 1\n  def send(self):\n    client.submit(f, resources={"gpu": self.gpus})`,
    "unknown",
  ],
  [
    "a long function that leads to the request",
    `def send(n):\n    client.submit(f, resources={"gpu": n})\ndef main():\n${PADDING}\n    send(4)\nmain()`,
    "infeasible",
  ],
])("a long Python program with %s", async (_, rest, verdict) => {
  expect(await verdictsOf({ "job.py": `${HEAD}${rest}\n` })).toEqual([verdict]);
});

test.each([
  ["import config", "config.GPUS = 1", '{"gpu": config.GPUS}'],
  ["import config", "config.lower()", "config.SHARED"],
  ["from config import SHARED", 'SHARED["gpu"] = 1', "SHARED"],
  ["class Limits:\n    gpus = 8", "Limits.gpus = 1", '{"gpu": Limits.gpus}'],
])("after %s, a function that is not followed may run %s", async (before, change, asked) => {
  const job = `${HEAD}${before}\ndef other():\n${PADDING}\n    ${change}\nother()\nclient.submit(f, resources=${asked})\n`;
  const config = 'GPUS = 8\nSHARED = {"gpu": 8}\ndef lower():\n    SHARED["gpu"] = 1\n';
  expect(await verdictsOf({ "job.py": job, "config.py": config })).toEqual(["unknown"]);
});

test("a Scala function that is not followed may set a variable around it", async () => {
  const job = `object Job { def main(args: Array[String]): Unit = {
  var heap = "4 gigs"
  def other(): Unit = {\n${PADDING}\n    heap = "4g"\n  }
${lines(1500, (n) => `    println(${n})`)}
    other()
    new SparkContext(new SparkConf().set("spark.executor.memory", heap))
  }
}`;
  expect(rulesOf(await lintFiles({ "Job.scala": job }))).toEqual([]);
  expect(rulesOf(await lintFiles({ "Job.scala": job.replace('heap = "4g"', "") }))).toHaveLength(1);
});

test("a comment's sign inside a string hides no request", async () => {
  const job = 'import distributed\nc = distributed.Client("tcp://s:1")\nc.submit(f, "#1", resources={"gpu": 4})\n';
  expect(await verdictsOf({ "job.py": job })).toEqual(["infeasible"]);
});

test.each([
  ["", 4],
  ['lower() { [ "$MODE" = small ] && GPUS=1; }\nMODE=large\n$FIRST\nGPUS=4\nMODE=small\n$SECOND\n', null],
  ["greet() { local GPUS=1; echo hello; }\n$FIRST\n$SECOND\n", 4],
  ["for try in 1 2 3 4 5 6 7 8 9; do ping head && break; done\n", 4],
  ["for try in 1 2 3 4 5 6 7 8 9; do ping head && break; [ $try = 9 ] && GPUS=1; done\n", null],
])("a script's value after %j", async (middle, gpus) => {
  const { pools } = await lintFiles({ "up.sh": `GPUS=4\n${middle}dask worker tcp://s:1 --resources gpu=$GPUS\n` });
  expect(pools.map(({ resources }) => resources.gpu)).toEqual([gpus]);
});

test.each([
  ["python", 'x = 1  # gone\ndef f():\n    """gone\n    """\n    return "# kept"'],
  ["python", '"""gone"""\r\nrun(\r\n"""kept"""\r\n)'],
  ["python", 'if a:\n    """a""".join(kept)\n    """b"""'],
  ["python", 'd = {"k":\n    """kept"""\n}'],
  ["braces", '/* gone */ f(\'"\', "http://kept") // gone'],
  ["shell", "  # gone\n#SBATCH kept"],
] as const)("the comments of %s are no clues: %j", (language, text) => {
  expect(withoutProse(text, language)).toContain("kept");
  expect(withoutProse(text, language)).not.toContain("gone");
});

test.each([
  'node() { yr "$@"; }\nnode start --master -s values.cpu_num=4000',
  "yr \\\n  start --master -s values.cpu_num=4000",
  "ACTION=start\nyr $ACTION --master -s values.cpu_num=4000",
])("a subcommand is found in %j", async (script) => {
  expect((await lintFiles({ "up.sh": `${script}\n` })).pools).toHaveLength(1);
});
