// Finds standalone workers in scripts, containers and Bitnami's chart.
import { isEmpty } from "../../../carriers/helm/values.js";
import type { Container, ScriptInput } from "../../../carriers/input.js";
import { readLimits } from "../../../carriers/kubernetes/amounts.js";
import { imageStem } from "../../../carriers/launches.js";
import type { Outcome, ReadContext } from "../../../carriers/reader.js";
import { workersInJob } from "../../../hosts/batch/workers.js";
import type { ChartReader } from "../../../hosts/kubernetes/claims.js";
import { report } from "../../../model/fact.js";
import { replaceWith } from "../../../model/finding.js";
import { baseName, spanOf, stem } from "../../../model/source.js";
import { joinWords, madeWord } from "../../../model/word.js";
import { parseShellText } from "../../../syntax/shell/parse.js";
import type { Command, Environment } from "../../../syntax/shell/script.js";
import { entryAt, nodeAt, numberAt } from "../../../value/node.js";
import { toSetting } from "../conf/setting.js";
import { isResourceKey, KEY, WORKER_KEY } from "../conf/table.js";
import { isSparkEnv } from "../detect.js";
import { folderOf } from "../nearness.js";
import { LAUNCHER, launchVariables, submitArguments } from "../read/launch.js";
import { sparkVersionIn, type Submission } from "../submission.js";
import { MASTER_NAMES, SUBMISSION } from "../topics.js";
import { readWorkerCommand, readWrappedWorker, recordWorker, reportSlips, workerVariables } from "./worker.js";

/** The variables by which the usual images are told what to run. */
const ROLE_VARIABLE = /^SPARK_(MODE|WORKLOAD|ROLE|TYPE|NODE|NODE_TYPE|NODE_ROLE|SERVICE|CLUSTER_MODE)$/;
const WORKER_WORD = /worker|slave/i;
const OTHER_ENGINE = /airflow|celery|dask|prefect|trino|presto|yarn|nodemanager|alluxio/i;
const OTHER_SERVICE =
  /master|history|jupyter|notebook|lab\b|zeppelin|driver|client|submit|thrift|livy|connect|app|job|api|web|etl|node/i;
const OTHER_CLASS = /deploy\.history\.|start-(history|thrift|connect)|spark-(submit|shell|sql)|jupyter/;

function roleNamed(text: string): "worker" | "master" | undefined {
  return /^(spark-?)?(worker|slave)$/i.test(text) ? "worker" : /^(spark-?)?master$/i.test(text) ? "master" : undefined;
}

/** The role of a container that starts no worker in plain sight. "perhaps" has a worker's sizes and no other sign. */
function guessRole(
  { commands, environment }: ScriptInput,
  { name, image }: Container,
): "worker" | "master" | "perhaps" | undefined {
  const line = commands.flatMap((command) => [command.name, ...command.args].map(({ text }) => text)).join(" ");
  if (/start-(all|workers|slaves)\.sh/.test(line)) return "worker";
  if (/deploy\.master\.Master|start-master/.test(line)) return "master";
  const variables = [...environment.values()];
  const stated = variables.find((variable) => ROLE_VARIABLE.test(variable.name) && variable.value.value)?.value.text;
  if (stated && (roleNamed(stated) || /history|submit|driver|client/i.test(stated))) return roleNamed(stated);
  if (OTHER_CLASS.test(line) || OTHER_ENGINE.test(`${name} ${line}`)) return undefined;

  const repository = imageStem(image?.value ?? "");
  const sized =
    environment.has(WORKER_KEY.cores) || environment.has(WORKER_KEY.memory) || environment.has("SPARK_WORKER_OPTS");
  if (!sized && !/spark/i.test(`${name} ${repository}`)) return undefined;
  // `entrypoint.sh worker`
  const passed = line.split(" ").map(roleNamed).find(Boolean);
  if (passed) return passed;
  if (/master/i.test(name)) return "master";
  // An application's own queue workers may be built on an image with Spark in it, and run a program of their own.
  const startsSpark = sized || commands.length === 0 || /spark|worker\.sh|entrypoint/i.test(line);
  const isSparks = sized || !OTHER_ENGINE.test(repository);
  if (WORKER_WORD.test(`${name} ${repository}`) && startsSpark && isSparks) return "worker";
  return sized && !OTHER_SERVICE.test(name.replace(/spark-?node/i, "")) ? "perhaps" : undefined;
}

const SPACED =
  /^[ \t]*(?:export[ \t]+)?(SPARK_(?:WORKER|EXECUTOR|DRIVER)_(?:MEMORY|CORES|INSTANCES))([ \t]+=[ \t]*|=[ \t]+)(?=["']?\d)/gm;

/** Records the variables that size the applications launched with them, and says whether there are any. */
async function recordDefaults(
  environment: Environment,
  submission: Pick<Submission, "name"> & Partial<Submission>,
  context: ReadContext,
): Promise<boolean> {
  const passed = await submitArguments(environment.get("PYSPARK_SUBMIT_ARGS")?.value);
  const settings = [...launchVariables(environment), ...passed.settings];
  // A master alone, as containers have for their own scripts, sizes nothing.
  const first = settings.find(({ key }) => key !== KEY.master && isResourceKey(key));
  if (first) context.record(SUBMISSION, { at: first.keyAt, layers: [{ settings }], scope: "defaults", ...submission });
  return first !== undefined;
}

/** The machines that conf/workers lists, one on each line. */
function hostsBeside(context: ReadContext): number | undefined {
  const at = spanOf(context.file, 0);
  const list = ["workers", "slaves"]
    .map((name) => context.load(madeWord(name, at)))
    .find((file) => file && folderOf(spanOf(file, 0)) === folderOf(at));
  const hosts = list?.text.replace(/#.*/g, "").match(/\S+/g);
  return hosts?.every((host) => /^[\w.@:-]+$/.test(host)) ? hosts.length : undefined;
}

/** Spark sources spark-env.sh under `set -a`, so a variable counts whether or not it is exported. */
async function readSparkEnv(script: ScriptInput, context: ReadContext): Promise<Outcome> {
  const { file } = context;
  const whole = spanOf(file, 0, file.text.length);
  const sourced = await parseShellText(
    joinWords([madeWord("set -a", spanOf(file, 0)), madeWord(file.text, whole)], "\n", whole),
  );
  if ("skipped" in sourced) return sourced;
  const environment = new Map([...sourced.environment, ...script.environment]);
  const spaced = [...file.text.matchAll(SPACED)];
  for (const { index, 0: line, 1: variable, 2: equals = "" } of spaced) {
    const at = spanOf(file, index + line.length - equals.length, index + line.length);
    report(context, "spark-env-assignment", {
      at,
      message: `a blank beside the = leaves ${variable} without its value`,
      help: `write ${variable}=VALUE, with no blanks`,
      fix: replaceWith(at, "=", "remove the blanks", "unsafe"),
    });
  }
  const name = stem(file);
  const variables = workerVariables(environment);
  const hosts = hostsBeside(context);
  const at = variables.settings[0]?.keyAt ?? (hosts ? environment.get("SPARK_MASTER_HOST")?.at : undefined);
  if (at) recordWorker({ ...variables, kind: "settings", name, at, hosts }, context);
  const sizes = await recordDefaults(environment, { name, ambient: "variables" }, context);
  return reportSlips(environment, context) || at || sizes || spaced.length > 0 ? { kind: "script" } : undefined;
}

async function readContainer(script: ScriptInput, container: Container, context: ReadContext): Promise<boolean> {
  const { name, at, replicas: hosts, unknownConfig } = container;
  const started = script.commands.flatMap((command) => readWorkerCommand(command) ?? []);
  const role = started.length > 0 ? "worker" : guessRole(script, container);
  const variables = readWrappedWorker(script);
  const version = sparkVersionIn(container.image);
  // An image may be run in any role, so its variables only size the workers that are.
  const isImage = /dockerfile|containerfile/i.test(baseName(context.file)) && !container.pod;
  const isWorker = role === "worker" || (role === "perhaps" && !isImage);
  const sizes = isImage && !isWorker && variables.settings.length > 0;
  const kind = sizes ? "settings" : isImage ? "command" : "container";
  const place = { name, at, hosts: isImage ? undefined : hosts, container, version, doubtful: role === "perhaps" };
  for (const worker of started.length > 0 ? started : isWorker || sizes ? [variables] : [])
    recordWorker({ ...worker, ...place, kind, open: worker.open ?? unknownConfig }, context);
  if (role) reportSlips(script.environment, context);
  if (role === "master") context.record(MASTER_NAMES, { value: container.hostNames, at });
  if (script.commands.some(({ program }) => LAUNCHER.test(program ?? ""))) return isWorker;
  const inference = { condition: "if it is launched in a container with these variables", parts: [] };
  // Executors take their size from the application, and never from the variables of the worker that runs them.
  const ambient = isWorker && !isImage ? undefined : "variables";
  return (
    (await recordDefaults(script.environment, { name, ambient, inference, version }, context)) || isWorker || sizes
  );
}

/** Spark's own scripts for a whole cluster, and those that sites provide under names such as `spark-start`. */
const STARTS_CLUSTER = /^(spark[-_]start|start[-_](spark|all|workers|slaves))\b/;

/** The command of a batch job that starts a worker on each of its nodes. Where none is known, the variables show that one does. */
function findClusterStart(commands: readonly Command[]): Command | undefined {
  const last = commands.findLast(({ job }) => job);
  const starter = commands.find(({ job, program = "" }) => job && STARTS_CLUSTER.test(program));
  return starter ?? (last && workerVariables(last.environment).settings[0] && last);
}

/** Standalone workers, and the variables that size them and their applications. */
export async function read(script: ScriptInput, context: ReadContext): Promise<Outcome> {
  const { commands, container } = script;
  if (container) return (await readContainer(script, container, context)) ? { kind: "script" } : undefined;
  if (isSparkEnv(context)) return readSparkEnv(script, context);
  const name = stem(context.file);
  const starts = commands.filter(readWorkerCommand);
  const cluster = starts.length === 0 && findClusterStart(commands);
  for (const written of cluster ? [cluster] : starts) {
    const command = cluster ? { ...written, launcher: undefined } : written;
    const worker = readWorkerCommand(command) ?? { ...workerVariables(command.environment), starter: "script" };
    const allocation = workersInJob(command, context);
    const open = worker.open ?? (command.sourced && "a file that it sources may set more");
    const hosts = cluster ? command.job?.nodes : allocation?.nodes;
    reportSlips(command.environment, context);
    recordWorker({ ...worker, kind: "command", name, at: command.name.at, open, command, hosts, allocation }, context);
  }
  // What `%env` or `export` gives PySpark, for a program that this file does not show.
  const passed = new Map([...script.environment].filter(([variable]) => variable === "PYSPARK_SUBMIT_ARGS"));
  const hasDefaults = await recordDefaults(passed, { name, localByDefault: true }, context);
  return hasDefaults || cluster || starts[0] ? { kind: "script" } : undefined;
}

const CHART_FIELDS = Object.entries({ memoryLimit: WORKER_KEY.memory, coreLimit: WORKER_KEY.cores });
const CHART_EXTRAS = ["extraEnvVars", "extraEnvVarsCM", "extraEnvVarsSecret", "configOptions", "existingConfigmap"];

/** Bitnami's chart runs workers as a StatefulSet. As a dependency of another chart, its values stand under its name. */
export const sparkChart: ChartReader = {
  findValues(document) {
    const values = entryAt(document, "spark", "worker") ? nodeAt(document, "spark") : document;
    return CHART_FIELDS.some(([field]) => entryAt(values, "worker", field)) ? values : undefined;
  },
  read(values, context) {
    const [name, at, worker] = [stem(context.file), entryAt(values, "worker")?.key ?? values, nodeAt(values, "worker")];
    const settings = CHART_FIELDS.flatMap(([field, key]) => {
      const own = entryAt(worker, field);
      return own && !isEmpty(own.value) ? toSetting(key, own.key, own.value, `worker.${field}`) : [];
    });
    const hosts = isEmpty(nodeAt(worker, "autoscaling", "enabled")) ? numberAt(worker, "replicaCount") : undefined;
    const container = { name, at, replicas: hosts, hostNames: [], ...readLimits(worker) };
    const open = CHART_EXTRAS.every((field) => isEmpty(nodeAt(worker, field)))
      ? undefined
      : "its values pass it further settings";
    recordWorker({ kind: "container", name, at, settings, open, hosts, container, starter: "class" }, context);
  },
};
