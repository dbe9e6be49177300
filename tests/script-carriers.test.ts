import { describe, expect, it } from "vitest";
import { fix } from "../src/index.js";
import { marks } from "./support/findings.js";
import { lintFiles, project, read, rulesOf, run, wordsOf } from "./support/project.js";

/** Each carrier around one command line. `@` marks where a comment may stand. */
const CARRIERS = {
  "compose.yaml": (line) => `services:\n  job:\n    image: x\n@    command: ${line}\n`,
  Dockerfile: (line) => `FROM x\n@CMD ${line}\n`,
  "Dockerfile.job": (line) => `FROM x\n@CMD ${JSON.stringify(line.split(" "))}\n`,
  "job.dockerfile": (line) => `FROM x\n@RUN --mount=type=cache,target=/c true && \\\n  ${line}\n`,
  Makefile: (line) => `job:\n@\t@${line}\n`,
  "rules.mk": (line) => `job:\n@\t$(PREFIX) ${line}\nPREFIX = nohup\n`,
  ".github/workflows/ci.yml": (line) => `on: push\njobs:\n  a:\n    steps:\n@      - run: ${line}\n`,
  ".gitlab-ci.yml": (line) => `job:\n  script:\n@    - ${line}\n`,
  "docker.sh": (line) => `@docker run -dit -p80:80 --rm -e A=1 --name job example/x:1 ${line}\n`,
  "exec.sh": (line) => `@docker compose -f a.yml exec -T -u root job ${line}\n`,
  "kubectl.sh": (line) => `@kubectl -n etl exec -it deploy/job -- bash -c '${line}'\n`,
  "job.sh.j2": (line) => `{% if run %}\n@${line} {{ more }}\n{% endif %}\n`,
  "writes.sh": (line) => `cat > job.sh <<EOF\n@${line}\nEOF\n`,
};
const LINES = [
  ["spark-submit --executor-memory 1.5g tally.py", "spark-invalid-value", "1.5g"],
  ["dask worker s:1 --nthreads 1.5", "dask-worker-values", "1.5"],
];

describe.each(Object.entries(CARRIERS))("%s", (path, around) => {
  it.each(LINES)("points at the fault in %s, with LF and CRLF", async (line, rule, text) => {
    const clean = around(line).replace("@", "");
    const written = clean.includes(`"${text}"`) && rule.startsWith("dask") ? `"${text}"` : text;
    for (const content of [clean, `\ufeff${clean.replaceAll("\n", "\r\n")}`])
      expect(marks(await lintFiles({ [path]: content }))).toEqual([`error ${rule} ${path}: ${written}`]);
  });

  it("takes a suppression", async () => {
    const [line, rule] = LINES[0];
    const text = around(line).replace("@", `# resource-lint-disable-next-line ${rule}\n`);
    const { findings, files } = await lintFiles({ [path]: text });
    expect([findings, files.length]).toEqual([[], 1]);
  });

  it("is fixed in place", async () => {
    const text = around("dask worker s:1 --resources local-ssd=1").replace("@", "");
    const cwd = project({ [path]: text });
    await fix({ cwd, unsafe: true });
    expect(read(cwd, path)).toBe(text.replace("local-ssd", "local_ssd"));
  });

  it("gives nothing for another tool's command", async () => {
    const { findings, files, skipped } = await lintFiles({
      [path]: around("celery worker --mem 1.5g").replace("@", ""),
    });
    expect([findings, files, skipped]).toEqual([[], [], []]);
  });
});

/** The GPUs of the one pool that some files make; undefined if they are unknown. */
async function gpusOf(files) {
  const { pools, findings } = await lintFiles(files);
  expect([findings, pools.length]).toEqual([[], 1]);
  return pools[0].resources?.GPU ?? undefined;
}
const WORKER = "dask worker s:1 --resources GPU=";

describe("a Makefile", () => {
  it.each([
    ["N = 1\nN += \nN := 2", 2],
    ["N = $(M)\nM = 2", 2],
    ["M = 1\nN := ${M}\nM = 2", 1],
    ["N ?= 2 # cards", 2],
    ["N = 1\nN ?= 2", 1],
    ["ifndef N\nN = 2\nendif", 2],
    ["N = 1\nifeq ($(BIG),1)\n\tN = 2\nendif", 1],
    ["N = 1\nup: N = 2", 2],
    ["N = 1\nall: N = 2\nall: up", 1],
    ["N = $(shell nproc)", undefined],
    ["N != nproc", undefined],
    ["N = $(N)", undefined],
    ["N =", undefined],
    ["second = $(2)\nN = $(call second,1,2)", 2],
    ["N = 1\ninclude site.mk", 3],
    ["define N\n2\nendef", 2],
  ])("with %j gives %s", async (head, gpus) => {
    expect(
      await gpusOf({
        Makefile: `${head}\nup:\n\t-${WORKER}$(N)\n`,
        "site.mk": "\n" + (head.includes("site") ? "N = 3\n" : ""),
      }),
    ).toBe(gpus);
  });

  it.each([
    [`export N = 2\nup:\n\t${WORKER}$$N`, 2],
    [`N = 2\nup:\n\t${WORKER}$$N`, undefined],
    [`up:\n\tN=2; \\\n\t${WORKER}$$N`, 2],
    [`up:\n\tN=2\n\t${WORKER}$$N`, undefined],
    [`.ONESHELL:\nup:\n\tN=2\n\t${WORKER}$$N`, 2],
    [`DC ?= docker compose\nup:\n\tif then\n\t$(DC) run --rm w ${WORKER}2`, 2],
    [`define start\n\t@echo go\n\t@${WORKER}$(1)\nendef\nup:\n\t$(call start,2)`, 2],
  ])("runs %j with %s", async (text, gpus) => expect(await gpusOf({ Makefile: `${text}\n` })).toBe(gpus));

  it("is no YAML, whether it is named or not", async () => {
    const Makefile =
      "worker:\n\tdask worker $(SCHED) --nprocs 4 --resources GPU=1\n" +
      "etl:\n\tspark-submit --master yarn --executor-memory 8 --conf spark.task.cpus=8 --executor-cores 4 etl.py\n";
    const rules = ["dask-removed-option", "spark-memory-unit", "spark-task-cpus"];
    expect(rulesOf(await lintFiles({ Makefile }, { paths: ["Makefile"] }))).toEqual(rules);
    expect(rulesOf(await lintFiles({ Makefile: "all:\n\tcc a.c\n" }, { paths: ["Makefile"] }))).toEqual([
      "unrecognized-file",
    ]);
  });
});

describe("a Dockerfile", () => {
  it.each([
    [`FROM x\nENV N 2\nCMD ${WORKER}$N`, 2],
    [`FROM x\nENV A="a b" \\\n  # cards\n  N=2\nCMD ${WORKER}$N`, 2],
    [`ARG M=2\nFROM x\nARG M\nENV N=\${M}\nCMD ${WORKER}$N`, 2],
    [`FROM x\nARG N=2\nCMD ${WORKER}$N`, undefined],
    [`FROM x AS base\nENV N=2\nFROM y\nENV N=3\nFROM base\nCMD ${WORKER}$N`, 2],
    [`FROM x\nCMD ${WORKER}1\nCMD ${WORKER}2`, 2],
    ['FROM x\nENTRYPOINT ["tini", "--", "dask", "worker"]\nCMD ["--resources", "GPU=2"]', 2],
    ['FROM x\nENTRYPOINT ["dask", "worker"]', undefined],
    [`FROM x\nARG N=2\nRUN <<EOF\n${WORKER}$N\nEOF`, 2],
  ])("%j gives %s", async (text, gpus) => expect(await gpusOf({ Dockerfile: `${text}\n` })).toBe(gpus));

  it("leaves a variable unknown that the project sets otherwise", async () => {
    const files = { Dockerfile: `FROM x\nENV N=0\nCMD ${WORKER}$N\n`, "up.sh": "docker run -e N=2 own\n" };
    expect(await gpusOf(files)).toBe(undefined);
  });

  it("gives the settings that it writes to the launches near it", async () => {
    const { requests } = await lintFiles({
      Dockerfile:
        'FROM x\nRUN echo "spark.executor.cores 8" >> $SPARK_HOME/conf/spark-defaults.conf\n' +
        'RUN echo "spark.task.cpus 2" >> $SPARK_HOME/conf/spark-defaults.conf\n',
      "workers.yaml": "resources: {cpu_cores: 4, memory_gb: 16}\n",
    });
    expect(requests.map(({ verdict }) => verdict)).toEqual(["infeasible"]);
  });
});

it.each([
  [">", "error"],
  [">>", "warning"],
])("a key that is missing from settings written with %s has the level %s", async (redirect, severity) => {
  const script = `cat ${redirect} spark-defaults.conf <<EOF\nspark.executor.memory 4g\nspark.executor.resource.gpu.discoveryScript /gpus.sh\nEOF\n`;
  const { findings } = await lintFiles({ "init.sh": script });
  expect(findings).toMatchObject([{ rule: "spark-resource-key", severity }]);
});

describe("docker run", () => {
  it("is a container with variables and limits", async () => {
    const result = await lintFiles({
      "worker.env": "# sizes\nSPARK_MODE=worker\nSPARK_WORKER_CORES=1\n",
      "up.sh":
        "export SPARK_WORKER_CORES=2\ndocker run -d --env-file worker.env -e SPARK_WORKER_CORES --env=SPARK_WORKER_MEMORY=8g -m4g --name hand $IMAGE\n",
    });
    expect(marks(result)).toEqual(["error k8s-memory-limit up.sh: 8g"]);
    expect(result.pools).toMatchObject([{ name: "hand", resources: { cpu_cores: 2, memory_mb: 8192 } }]);
  });

  it.each([
    ["docker run --cpus 2.5 x dask worker s:1", { nthreads: 3 }],
    ["docker run --gpus '\"device=0,2\"' x dask cuda worker s:1", { replicas: 2 }],
    ["docker service create --replicas 3 --name w x dask worker s:1", { name: "w", replicas: 3 }],
    ["docker run $OPTIONS example/dask dask worker s:1 --nthreads 2", { nthreads: 2 }],
    ["podman run --entrypoint dask-worker x s:1 --nthreads 2", { nthreads: 2 }],
  ])("%s", async (line, pool) => expect((await lintFiles({ "up.sh": line })).pools).toMatchObject([pool]));
});

describe("a pipeline", () => {
  const github = (steps, job = "") => ({
    "ci.yml": `env: {N: 1}\njobs:\n  a:\n${job}    steps:\n${steps.replace(/^/gm, "      ")}\n`,
  });

  it.each([
    [github(`- run: ${WORKER}$N`), 1],
    [github(`- run: ${WORKER}\${{ env.N }}\n  env: {N: 3}`, "    env: {N: 2}\n"), 3],
    [github(`- run: ${WORKER}\${{ matrix.n }}`), undefined],
    [github(`- run: echo N=$(nproc) >> $GITHUB_ENV\n- run: ${WORKER}$N`), undefined],
    [
      {
        ".gitlab-ci.yml": `variables: {N: 1}\n.w:\n  script: [N=$((N + 1)), '${WORKER}$N']\na:\n  extends: .w\n  variables: {N: 2}\n`,
      },
      3,
    ],
    [
      { ".gitlab-ci.yml": `.s:\n  script: [N=2]\na:\n  script:\n    - !reference [.s, script]\n    - ${WORKER}$N\n` },
      2,
    ],
    [{ ".gitlab-ci.yml": `variables: {N: 1}\na:\n  parallel: {matrix: [{N: [1, 2]}]}\n  script: ${WORKER}$N\n` }, 1],
  ])("%j gives %s", async (files, gpus) => expect(await gpusOf(files)).toBe(gpus));

  it("has service containers, and steps in other languages", async () => {
    const service =
      "    services:\n      hand:\n        image: bitnami/spark\n        env: {SPARK_MODE: worker, SPARK_WORKER_MEMORY: 2g}\n";
    const { pools } = await lintFiles(github(`- shell: python\n  run: ${WORKER}1`, service));
    expect(pools).toMatchObject([{ name: "hand", resources: { memory_mb: 2048 } }]);
  });
});

describe("a script", () => {
  it.each([
    ["source conf/env.sh", 2],
    ['HERE=$(cd "$(dirname "$0")" && pwd)\n. "$HERE/conf/env.sh"', 2],
    ["set -a; . ./.env; set +a", 3],
    ["export $(grep -v '^#' .env | xargs)", 3],
    ["N=1\nsource missing.sh", undefined],
    ["N=1\nsource loop.sh", undefined],
  ])("takes variables with %j", async (head, gpus) => {
    const files = { "conf/env.sh": "M=1\nN=$((M * 2))\n", ".env": "N=3\n", "loop.sh": "source up.sh\n" };
    expect(await gpusOf({ ...files, "up.sh": `${head}\n${WORKER}$N\n` })).toBe(gpus);
  });

  it.each([
    "spark-submit --executor-memory ${MEM:-64g} a.py",
    'MEM="${MEM:-64}"\nspark-submit --executor-memory "${MEM}g" a.py',
    ": ${MEM:=32}\nTWICE=$((MEM * 2))\nspark-submit \\\n  --conf spark.executor.memory=${TWICE}g a.py",
  ])("is checked at its default, as a warning: %j", async (script) => {
    const files = { "go.sh": script, "workers.yaml": "resources: {cpu_cores: 4, memory_gb: 16}\n" };
    const result = await lintFiles(files);
    expect(result.findings).toMatchObject([{ rule: "unplaceable", severity: "warning" }]);
    expect(wordsOf(result)).toContain("if MEM is not set");
    expect((await lintFiles({ ...files, "ci.sh": "MEM=$1 ./go.sh\n" })).requests[0].verdict).toBe("unknown");
  });

  it("keeps an error that does not rest on a default", async () => {
    const result = await lintFiles({ "go.sh": "spark-submit --num-executors ${N:-2} --executor-memory 1.5g a.py\n" });
    expect(marks(result)).toEqual(["error spark-invalid-value go.sh: 1.5g"]);
  });

  it("with thousands of exports fits in a small heap", () => {
    const lines = Array.from({ length: 8000 }, (_, index) => `export V${index}=${index}\nnohup true\n`).join("");
    const env = { NODE_OPTIONS: "--max-old-space-size=128" };
    const { stdout } = run(project({ "up.sh": `${lines}${WORKER}$V7999\n` }), ["--format", "json"], { env });
    expect(JSON.parse(stdout).pools).toMatchObject([{ resources: { GPU: 7999 } }]);
  });
});

describe("a blank after a backslash", () => {
  it.each([
    ["go.sh", "spark-submit --master yarn \\ \n  --executor-memory 12g \\\n  tally.py\n"],
    ["go.sh", "spark-submit --executor-memory 12g\\\t \r\n  --master yarn tally.py\r\n"],
    ["go.sh", "docker run --rm \\ \n  example/dask dask worker s:1\n"],
    ["go.sh", "spark-submit --master yarn \\ --executor-memory 12g tally.py\n"],
    ["Makefile", "go:\n\tspark-submit --master yarn \\ \n\t  --executor-memory 12g tally.py\n"],
    ["compose.yaml", "services:\n  w:\n    command: >\n      dask worker s:1 \\\n      --nthreads 2\n"],
  ])("gets one warning and a fix in %s: %j", async (path, text) => {
    expect(rulesOf(await lintFiles({ [path]: text }))).toEqual(["broken-continuation"]);
    const cwd = project({ [path]: text });
    await fix({ cwd, unsafe: true });
    expect((await lintFiles({ [path]: read(cwd, path) })).findings).toEqual([]);
  });

  it("is harmless in a Dockerfile", async () => {
    expect(await gpusOf({ Dockerfile: "FROM x\nCMD dask worker s:1 \\ \n  --resources GPU=2\n" })).toBe(2);
  });
});
