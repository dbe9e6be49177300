// What a reader of another language or of a managed platform may state about a submission.
import { expect, test } from "vitest";
import type { ResolveContext } from "../src/carriers/plugin.js";
import { linkSubmissions } from "../src/engines/spark/resolve.js";
import { RULES } from "../src/engines/spark/rules/index.js";
import type { Submission } from "../src/engines/spark/settings/setting.js";
import { SUBMISSION } from "../src/engines/spark/topics.js";
import { indexFacts, REQUEST } from "../src/model/fact.js";
import { spanOf } from "../src/model/source.js";
import type { Fact } from "../src/model/topic.js";
import { createRunner } from "../src/rules/runner.js";

function submission(path: string, conf: Record<string, string>, more: Partial<Submission> = {}): Submission {
  const file = {
    path,
    absolutePath: `/project/${path}`,
    projectPath: path,
    text: " ".repeat(9),
    bom: false,
    utf8: true,
  };
  const settings = Object.entries(conf).map(([name, text], index) => {
    const at = spanOf(file, index, index + 1);
    return { key: `spark.${name}`, name, keyAt: at, text, at, form: "text" as const };
  });
  return { name: path, at: spanOf(file, 0), layers: [{ settings }], scope: "partial", ...more };
}

async function resolved(...submissions: Submission[]) {
  const recorded: Fact[] = [];
  linkSubmissions({
    facts: indexFacts([{ facts: submissions.map((subject) => ({ topic: SUBMISSION, subject })) }]),
    record: (topic: Fact["topic"], subject: unknown) => recorded[recorded.push({ topic, subject }) - 1],
    load: () => undefined,
    versionOf: () => undefined,
    near: () => ({ pools: [], gaps: [] }),
    isEnabled: () => true,
  } as unknown as ResolveContext);
  const run = createRunner(async (topic) => RULES.filter(({ on }) => [on].flat().includes(topic)));
  const { findings, facts } = await run(recorded);
  const sizes = indexFacts([{ facts }])(REQUEST).map(({ details }) => details?.containerMemoryMiB);
  return { rules: findings.map(({ rule }) => rule), sizes };
}

test("a launch finds a JVM program by its class", async () => {
  const launch = (mainClass: string) =>
    submission("run.sh", { master: "spark://h:7077", "executor.memory": "8g" }, { entryPoint: { mainClass } });
  const jvm = { inProgram: true, python: false, mainClasses: ["shop.Recommend"] };
  const program = submission("Recommend.scala", { "executor.memory": "2g" }, jvm);
  expect(await resolved(launch("shop.Recommend"), program)).toEqual({
    rules: ["spark-overridden-launch"],
    sizes: [2048],
  });
  expect(await resolved(launch("shop.Other"), program)).toEqual({ rules: [], sizes: [8192, null] });
});

test("a JVM program sets its driver's memory too late, launched or not", async () => {
  const program = submission("App.java", { "driver.memory": "4g" }, { inProgram: true, python: false });
  expect((await resolved(program)).rules).toEqual(["spark-set-too-late"]);
});

test("on a managed platform a missing key is no finding, and its overhead factor counts", async () => {
  const conf = { "executor.memory": "11000m", "task.cpus": "4", "memory.offHeap.enabled": "true" };
  const platform = { name: "EMR", overheadFactor: 0.1875 };
  expect((await resolved(submission("job.json", conf, { manager: "yarn" }))).rules).toHaveLength(2);
  expect(await resolved(submission("job.json", conf, { manager: "yarn", platform }))).toEqual({
    rules: [],
    sizes: [13_062],
  });
});
