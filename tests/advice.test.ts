// Following a finding's help must cure it.
import { cpSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lint, type LintResult } from "../src/index.js";
import { type Files, lintFiles, project, read, ROOT, rulesOf, wordsOf } from "./support/project.js";

type Finding = LintResult["findings"][number];

const QUOTED = String.raw`"[^"]*"|'[^']*'`;
const AMOUNT = String.raw`\d[\w.+]*(?<!\.)`;

/** The ways in which a help names a value. The first that it names is followed. */
const ADVICE = [
  `(?:\\bwrite|did you mean|exactly; ask for|add the unit, as in|add parentheses:) (?<value>${QUOTED}|${AMOUNT})`,
  `\\b(?:ask for|start with|wait for) at (?:most|least) (?<value>${AMOUNT})(?: (?<counted>replicas|pods)| (?<unit>MB)| "(?<setting>\\w+)")?`,
  `\\b(?:lower|lowering|set|raise) (?:it|the request|(?<setting>\\S+)) (?:to|=) (?<value>${AMOUNT})`,
].map((pattern) => new RegExp(pattern));

interface Advice {
  value: string;
  /** The setting that takes the value, if the help names one. */
  setting?: string;
  counted?: string;
  unit?: string;
}

function adviceIn(help: string): Advice | undefined {
  const found = ADVICE.flatMap((pattern) => [pattern.exec(help)].filter((match) => match !== null));
  return found.sort((a, b) => a.index - b.index)[0]?.groups as Advice | undefined;
}

/** Writes the value after its setting, or else where the finding points. Undefined if the file has no such setting. */
function follow(text: string, finding: Finding, { value, setting, counted, unit }: Advice): string | undefined {
  const key = counted ? "replicas" : setting;
  const lines = text.split("\n");
  const line = lines[finding.line - 1]!;
  const [start, end] = [finding.column - 1, finding.endColumn - 1];
  const [before, marked, after] = [line.slice(0, start), line.slice(start, end), line.slice(end)];
  const put = (written: string) => lines.with(finding.line - 1, written).join("\n");
  if (key) {
    const amount = new RegExp(`(?<=(?<![\\w.])${key}["']?[ :=,]+["']?)${AMOUNT}`);
    if (amount.test(line)) return put(line.replace(amount, value));
    return amount.test(text) ? text.replace(amount, value) : undefined;
  }
  const bare = value.replace(/^"(.*)"$/, "$1");
  if (/^\d/.test(bare) && /^["']?[a-z]/i.test(marked) && /^\s*[:= ]/.test(after))
    return put(before + marked + after.replace(new RegExp(AMOUNT), value));
  if (/^\d/.test(value)) {
    const sized = unit && /\d[mg]$/.test(marked) ? `${value}m` : value;
    const quotes = /^["']/.test(marked) && /[a-z]/i.test(sized) ? marked[0] : "";
    return put(before + quotes + sized + quotes + after);
  }
  const isChip = /^"[NG]PU\/.*\/\w+"$/.test(marked) && /model|glob|parentheses/.test(finding.help);
  if (isChip) return put(before + marked.replace(/\/.*\//, () => `/${bare}/`) + after);
  const keepsQuotes = /^["']/.test(marked) || /^(true$|\d|')/.test(bare);
  return put(before + (keepsQuotes ? value : bare) + after);
}

/** Help that takes more than one edit at one place, which `follow` cannot make. */
const SEVERAL_STEPS = /; also, |on the workers and in the requests|give a bundle|^remove |otherwise the job/;

const RULES = join(ROOT, "fixtures/rules");
const FAILING = readdirSync(RULES).flatMap((rule) =>
  readdirSync(join(RULES, rule))
    .filter((name) => name.startsWith("fail") && statSync(join(RULES, rule, name)).isDirectory())
    .filter((name) => adviceIn(read(join(RULES, rule), `${name}.txt`)))
    .map((name) => `${rule}/${name}`),
);

test.each(FAILING)("the help in %s cures its finding", async (example) => {
  const cwd = project();
  cpSync(join(RULES, example), cwd, { recursive: true });
  const { findings } = await lint({ cwd });
  for (const finding of findings) {
    const advice = SEVERAL_STEPS.test(finding.help) ? undefined : adviceIn(finding.help);
    const text = read(cwd, finding.path);
    const mended = advice && follow(text, finding, advice);
    if (!mended) continue;
    writeFileSync(join(cwd, finding.path), mended);
    // A mended line may bring to light a warning of another rule, but no error.
    const counts = ({ path, line, rule, severity }: Finding) =>
      path === finding.path && line === finding.line && (rule === finding.rule || severity === "error");
    const said = (all: readonly Finding[]) => all.filter(counts).map(({ rule, message }) => `${rule}: ${message}`);
    const others = said(findings.filter((other) => other !== finding));
    const left = said((await lint({ cwd })).findings).filter((one) => !others.includes(one));
    expect(left, `${finding.help}\n${mended}`).toEqual([]);
    writeFileSync(join(cwd, finding.path), text);
  }
});

describe("the size that the help offers can start", () => {
  const submit = (master: string) => (size: string) => ({
    "go.sh": `spark-submit --master ${master} --executor-cores 1 --executor-memory ${size} etl.jar\n`,
  });
  const application = (size: string) => ({
    "app.yaml": `apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: etl}
spec: {type: Python, mode: cluster, driver: {cores: 1, memory: 1g}, executor: {cores: 1, memory: ${size}}}\n`,
  });
  const task = (size: string) => ({ "job.json": { engine: "yuanrong", cpu: 500, memory: parseInt(size) } });
  const nodeGroup = (type: string) => ({
    "eksctl.yaml": `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: c}
managedNodeGroups: [{name: a, instanceType: ${type}, maxSize: 4}]\n`,
  });
  const yarn = {
    "yarn-site.xml":
      "<configuration><property><name>yarn.nodemanager.resource.memory-mb</name><value>65536</value></property></configuration>",
  };
  const cases: [string, Files, (size: string) => Files][] = [
    ["on YARN, under its default limit", yarn, submit("yarn")],
    ...["m5.large", "r6i.4xlarge", "g5.2xlarge"].flatMap((type): typeof cases => [
      [`on a node group of ${type}`, nodeGroup(type), application],
      [`on a standalone ${type}`, { "worker.yaml": `machine: ${type}\n` }, submit("spark://master:7077")],
      [`as a function on ${type}`, { "worker.yaml": `machine: ${type}\n` }, task],
    ]),
  ];

  test.each(cases)("%s", async (_, pools, job) => {
    const { findings } = await lintFiles({ ...pools, ...job("900000m") });
    const { value } = adviceIn(findings.find(({ rule }) => rule === "unplaceable")!.help)!;
    const after = await lintFiles({ ...pools, ...job(`${parseInt(value)}m`) });
    expect(rulesOf(after)).toEqual([]);
    expect(after.summary.unverified).toBe(0);
  });
});

describe("the pool that the help cites", () => {
  const job = (resources: object) => ({ "jobs/t.json": { name: "t", resources } });
  const pools = (...texts: string[]) => Object.fromEntries(texts.map((text, n) => [`workers/p${n}.yaml`, `${text}\n`]));

  test.each([
    [["resources: {gpu: 0}", "resources: {gpu: 1}", "resources: {gpu: 8}"], 'pool "p2" offers "gpu"'],
    [["resources: {gpu: 0}"], 'ask for "gpu"; also, give pool "p0" 4 "gpu"'],
    [["resources: {gpu: 8}\nreplicas: 0"], 'ask for "gpu"; also, raise the replicas of pool "p0" above 0'],
  ])("has enough, or the help says to give it that: %j", async (texts, words) => {
    expect(wordsOf(await lintFiles({ ...pools(...texts), ...job({ GPU: 4 }) }))).toContain(words);
  });

  test("has cards of the model", async () => {
    const cards = pools("resources: {NPU/Ascend910B3/count: 0}", "resources: {NPU/Ascend910B4/count: 8}");
    const { findings } = await lintFiles({ ...cards, "jobs/t.json": { "NPU/Atlas300/count": 1 } });
    expect(findings.map(({ help }) => help)).toContain('ask for a model that the cluster has: "Ascend910B4"');
  });
});

test.each([
  ["worker.yaml", "resources: {gpu: 1}\nnum_workers: 3\n", "num_workers", "replicas"],
  ["worker.yaml", "resources: {gpu: 1}\nthreads_per_worker: 3\n", "threads_per_worker", "nthreads"],
  ["worker.yaml", "resources: {gpu: 1}\nadapt: {maximum: 4, minReplicas: 1}\n", "minReplicas", "minimum"],
  ["worker.yaml", "resources: {gpu: 1}\ninstance_type: g5.2xlarge\n", "instance_type", "machine"],
  ["jobs/t.json", '{"name": "t", "resources": {"gpu": 1}, "count": 3}', "count", "replicas"],
])("another tool's name for a key leads to ours: %s, %j", async (path, text, written, meant) => {
  expect(wordsOf(await lintFiles({ [path]: text }, { paths: [path] }))).toContain(`did you mean "${meant}"?`);
  expect(rulesOf(await lintFiles({ [path]: text.replace(written, meant) }, { paths: [path] }))).toEqual([]);
});

test("the help names no key that is set already, or that cannot take the value", async () => {
  const text = "replicas: 3\ncount: 2\nsize: large\nresources: {gpu: 1}\n";
  const { findings } = await lintFiles({ "worker.yaml": text }, { paths: ["worker.yaml"] });
  expect(findings.map(({ help }) => help)).toEqual([
    'remove it: "replicas" is set already',
    expect.stringContaining('"x-"'),
  ]);
});
