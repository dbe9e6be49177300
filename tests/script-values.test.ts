import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { lintFiles } from "./support/project.js";

const WORKER = "dask worker s:8786 --resources gpu=";
const jobs = (...amounts) => JSON.stringify(amounts.map((gpu) => ({ name: `job${gpu}`, resources: { gpu } })));

async function verdicts(files, ...amounts) {
  const { requests } = await lintFiles({ ...files, "jobs.json": jobs(...amounts) });
  return requests.map(({ verdict }) => verdict).join(" ");
}

it.each([
  ["bash", 0.45],
  ["make", 0.35],
])("has the value that %s gave, or an unknown one", async (language, leastKnown) => {
  const programs = JSON.parse(readFileSync(`fixtures/conformance/values-${language}.json`, "utf8"));
  let known = 0;
  for (const { files, gpus } of programs) {
    const found = await verdicts(files, gpus, gpus + 1);
    expect(found, Object.values(files)[0]).toMatch(/^(feasible|unknown) (infeasible|unknown)$/);
    known += Number(found === "feasible infeasible");
  }
  expect(known / programs.length).toBeGreaterThan(leastKnown);
});

it("does not know a match that an option of the shell may change", async () => {
  const script = `shopt -s nocasematch\nN=2; [[ A == a ]] && N=4\n${WORKER}$N`;
  expect(await verdicts({ "up.sh": script }, 2, 3, 5)).toBe("feasible unknown infeasible");
});

it("takes no colon of the shell's for base sixty", async () => {
  const { findings } = await lintFiles({ "up.sh": `N=$((1 ? 2 : 4))\n${WORKER}$N`, "jobs.json": jobs(2) });
  expect(findings).toEqual([]);
});

describe("a worker that has 2 or 4 GPUs", () => {
  const gitlab = (job) => ({ ".gitlab-ci.yml": `variables: {N: "2"}\nworker:\n  script: ["${WORKER}$N"]\n  ${job}\n` });
  it.each([
    { "up.sh": `if big; then N=4; else N=2; fi\n${WORKER}$N` },
    {
      "up.sh": `case $1 in a) A=(gpu=2);; b) A=(gpu=4 --nthreads 2);; *) exit 1;; esac\ndask worker s:1 --resources "\${A[@]}"`,
    },
    { "up.sh": `N=2; big && N=4\nexport DASK_DISTRIBUTED__WORKER__RESOURCES='{"gpu": '$N'}'\ndask worker s:1` },
    { "up.sh": `size() { big && echo 4 && return; echo 2; }\nN=2\nfor n in 2 4; do ${WORKER}$n & done` },
    { Makefile: `N = 2\nifdef BIG\nN = 4\nendif\nworker:\n\t${WORKER}$(N)` },
    { Makefile: `N = 2\nbig: N = 4\nbig: worker\nworker:\n\t${WORKER}$(N)` },
    gitlab('rules: [{if: $BIG, variables: {N: "4"}}, {when: always}]'),
    gitlab("parallel: {matrix: [{N: [2, 4]}]}"),
    {
      ".github/workflows/a.yml": `jobs:\n  a:\n    strategy: {matrix: {n: [2, 4]}}\n    steps:\n      - run: ${WORKER}\${{ matrix.n }}\n`,
    },
  ])("gives a verdict where both agree: %j", async (files) => {
    expect(await verdicts(files, 2, 3, 5)).toBe("feasible unknown infeasible");
  });
});

it.each([
  ["4g", "8g", "feasible"],
  ["4g", "80g", "unknown"],
  ["70g", "80g", "infeasible"],
])("judges an executor of %s or %s", async (small, large, verdict) => {
  const { requests } = await lintFiles({
    "workers.yaml": "resources: {cpu_cores: 8, memory_gb: 32}\n",
    "go.sh": `if big; then M=${large}; else M=${small}; fi\nspark-submit --master spark://m:7077 --executor-memory $M a.py\n`,
  });
  expect(requests.map((request) => request.verdict)).toEqual([verdict]);
});

it.each([
  {
    ".gitlab-ci.yml": `variables: {N: "1"}\n.a: {variables: {N: "2"}}\n.b: {extends: .a}\nw:\n  variables:\n    N: !reference [.b, variables, N]\n  script: ["${WORKER}$N"]\n`,
  },
  {
    ".gitlab-ci.yml": `include: [{local: /ci/a.yml}]\nvariables: {N: "1"}\nw:\n  script: ["${WORKER}$N"]\n`,
    "ci/a.yml": 'w: {variables: {N: "2"}}\n',
  },
  {
    ".gitlab-ci.yml": `default: {before_script: [N=1]}\nw:\n  inherit: {default: false}\n  variables: {N: "2"}\n  script: ["${WORKER}$N"]\n`,
  },
  {
    "compose.yaml": "include:\n  - path: [a/base.yaml, a/less.yaml]\n",
    "a/.env": "N=2\n",
    "a/base.yaml": `services:\n  w:\n    image: x\n    command: ${WORKER}8\n`,
    "a/less.yaml": `services:\n  w:\n    command: ${WORKER}$N\n`,
  },
  { Dockerfile: `FROM x\nCMD ["dask", "worker", "s:1", \\\n  # cards \\\n\n  "--resources", "gpu=2"]\n` },
  {
    "up.sh": "source ./lib.sh\nstart 2 # dask worker --resources\n",
    "lib.sh": `N=1\nsize() { N=$1; }\nstart() { size $1; ${WORKER}2; }\n`,
  },
])("finds the 2 GPUs of %j", async (files) => {
  expect(await verdicts(files, 2, 3)).toBe("feasible infeasible");
});

it.each(["exec {N}>log", "wait -n -p N", "set -- 1 2; N=${!#}", 'unset N; echo "${N:=$1}"'])(
  "does not know a variable after %s",
  async (line) => {
    expect(await verdicts({ "up.sh": `N=2\n${line}\n${WORKER}$N\n` }, 3)).toBe("unknown");
  },
);

it.each([
  "$RAY start --head --num-gpus 8",
  'tmux new -d "ray start --address h:1 --num-gpus 8"',
  '"$SUBMIT" --master yarn --executor-memory 80g a.py',
  "retry 3 spark-submit --executor-memory 80g a.py",
  "$1 worker s:1 --resources gpu=8",
])("lists %j as skipped at its line", async (command) => {
  expect((await lintFiles({ "up.sh": `cd /srv\n${command}\n` })).skipped).toMatchObject([{ path: "up.sh", line: 2 }]);
});

it("takes the appends of two branches as two versions of one file", async () => {
  const append = (amount) => `echo "spark.executor.memory ${amount}" >> conf/spark-defaults.conf`;
  const { findings } = await lintFiles({ "up.sh": `if big; then\n${append("4x")}\nelse\n${append("2g")}\nfi\n` });
  expect(findings.map(({ line }) => line)).toEqual([2]);
});
