// Cheap looks at a file's text, which decide whether a reader is loaded for it.
import type { Source } from "../../carriers/input.js";
import { baseName, isTestFile, type SourceFile } from "../../model/source.js";
import { holds, holdsAny, mentionsAny } from "../../syntax/clues.js";
import { isPythonFormat, SCRIPT_EXTENSIONS } from "../../syntax/file-types.js";

const ANY_KIND = /\bkind["']?[ \t]*:[ \t]*["']?((Scheduled)?SparkApplication|SparkCluster|SparkConnect)\b/;
const LAUNCH =
  /spark[23]?-(submit|shell|sql)|(pyspark[23]?|sparkR)(["']?[ \t]+[-\\$"]|["'],)|run-example|start-(thriftserver|connect-server)/;
const WORKERS =
  /SPARK_(WORKER|EXECUTOR|DRIVER|MODE|WORKLOAD|ROLE|MASTER|SUBMIT_ARGS)|start[-_](worker|slave|master|all|spark)|spark[-_]start|deploy\.(worker|master)|spark[-_]?(worker|slave|master)/i;
/** The other words tell only of a container's role and variables. */
const OUTSIDE_CONTAINERS = /SPARK_WORKER|SUBMIT_ARGS|spark-env|start-(worker|slave)|deploy\.worker|#SBATCH|#PBS/i;

export function mayBeProperties({ file }: Source): boolean {
  return /spark/i.test(file.text) || /spark/i.test(baseName(file));
}

/** A key that may be a size's or a count's, or a slip of one, with a number after it. */
const KEY_WITH_NUMBER =
  /(?:spark\.(?:ex\w+|dr\w+|task|co\w+|me\w+|dynamic\w+|kubernetes|yarn)\.[\w.]+|r-memory|R_MEMORY)[\s"'`\]\\=:,<>/-]+(?:name>\s*<value>)?\d/;

/** Tests hold wrong settings on purpose, and a properties file is read whole. */
export function mayHoldKeys(file: SourceFile): boolean {
  return (
    holdsAny(file.text, ["spark.", "SPARK_", "--executor-", "--driver-"]) &&
    KEY_WITH_NUMBER.test(file.text) &&
    !isTestFile(file) &&
    !/(\.properties|spark-defaults\.conf)$/.test(file.path)
  );
}

export function mayLaunch({ file }: Source): boolean {
  return holdsAny(file.text, ["spark", "run-example", "start-"]) && LAUNCH.test(file.text);
}

export function isSparkEnv({ file }: Source): boolean {
  return /^spark-env\b/.test(baseName(file));
}

export function mayStartWorkers(source: Source): boolean {
  const { file, format } = source;
  const isPlain = SCRIPT_EXTENSIONS.includes(format) || isPythonFormat(format);
  if (!mentionsAny(file.text, ["spark"]) || !(WORKERS.test(file.text) || isSparkEnv(source))) return false;
  return (
    !isPlain || isSparkEnv(source) || OUTSIDE_CONTAINERS.test(file.text) || /docker|podman|nerdctl/i.test(file.text)
  );
}

export const SESSION_WORDS =
  /Spark(Session|Conf|Context|Launcher)|InProcessLauncher|ResourceProfileBuilder|ResourceRequest|["']spark\.(?!sql\.)|SUBMIT_ARGS|\.(getOrCreate|setAll)\b/;
const SESSION_CLASS = /Spark(Session|Conf|Context)|spark\.conf\.set/;
const SETS_SOMETHING =
  /["'](executor\.|driver\.|local|yarn|spark[.:])|master\w*\s*[(=,)]|SUBMIT_ARGS|conf(ig)?\s*[(=]|\.set(All)?\b/i;
/** Keys that bear on no size, with the call that sets one. Most programs that name a key name only these. */
const OTHER_KEY =
  /(?:\.(?:config|set)\(\s*)?["']spark\.(?:sql|hadoop|hive|serializer|kryo\w*|jars|eventLog|ui|app|streaming|databricks|rapids)\b/g;
/** A conf that is made with nothing but a name, and goes straight to its context. */
const BARE_CONF =
  /\b(\w+) = (?:new )?SparkConf\(\)\s*(?:\.setAppName\([^()\n]*\))?;?\s+(?:\w+ ){1,2}= (?:new )?\w*SparkContext\((?:conf=)?\1\)/g;

/** A builder may come from another module, so a key of Spark's is clue enough. */
export function mayConfigure({ file, format }: Source): boolean {
  if (!mentionsAny(file.text, ["spark", "ResourceProfileBuilder"])) return false;
  // A project on the JVM has suites by the hundred, and each has a local session.
  if (!isPythonFormat(format) && isTestFile(file))
    return /"spark\.(executor|driver|task)\.|ProfileBuilder/.test(file.text);
  const text = file.text.replace(OTHER_KEY, "");
  if (/["']spark\.\w+\.\w|ResourceProfileBuilder|SparkLauncher/.test(text)) return true;
  return SESSION_CLASS.test(text) && SETS_SOMETHING.test(text.replace(BARE_CONF, ""));
}

export function mayBeManifest({ file: { text } }: Source): boolean {
  return holdsAny(text, ["SparkApplication", "SparkConnect", "spark.apache.org/"]) && ANY_KIND.test(text);
}

export function mayBeChartValues({ file: { text, projectPath } }: Source): boolean {
  return (
    holds(text, "Limit:") &&
    /^ +(memory|core)Limit:/m.test(text) &&
    /^ *worker:/m.test(text) &&
    /spark/i.test(text + projectPath)
  );
}

/** Keys that only the APIs of the platforms, of Livy and of Spark's REST server, and Airflow's Spark operators have, in each of their spellings. */
export const PLATFORM_KEY =
  /spark-defaults|yarn-site|spark:spark\.|[Hh]adoop_?[Jj]ar_?[Ss]tep|(?:command|script)-runner|[Ss]park_?[Ss]ubmit_?(?:[Pp]arameters|Operator)|[Ii]nstance_?(?:[Gg]roup|[Ff]leet)_?[Tt]ype|[Ii]nstance_?[Rr]ole|[Rr]elease_?[Ll]abel|(?:[Ww]orker|master|software)_?[Cc]onfig|[Ss]park(?:_?[Ss]ql|_?[Rr])?_?(?:[Jj]ob|[Bb]atch)["']?[ \t]*[:=]|node_type_id|new_cluster|spark_conf\b|sparkProperties|(?:(?:driver|executor)(?:Memory|Cores)|numExecutors)["']?:|[Gg]lue_?[Vv]ersion|[Cc]ompute_?[Ll]imits/;

/** Each of those keys holds one. */
const PLATFORM_CLUES =
  "spark yarn-site hadoop -runner instance release config node_type_id new_cluster executor driverMemory glue limits".split(
    " ",
  );

const STEP_FILE = /"Type"\s*:\s*"spark"/i;
const BUNDLE_PART = /^(?:variables|targets):/m;
const BUNDLE_VALUE = /spark|node_type|xlarge|Standard_|workspace:/;

export function mayBeDocument({ file: { text } }: Source): boolean {
  return (
    (mentionsAny(text, PLATFORM_CLUES) && (PLATFORM_KEY.test(text) || STEP_FILE.test(text))) ||
    (holds(text, "terraform: ") && /terraform: .*(emr|dataproc|databricks|glue_job)/.test(text)) ||
    (holdsAny(text, ["variables:", "targets:"]) && BUNDLE_PART.test(text) && BUNDLE_VALUE.test(text))
  );
}

export function mayCallPlatform({ file: { text } }: Source): boolean {
  if (holdsAny(text, ["sparkProperties", "executorMemory", "executorCores", "numExecutors", "driverMemory"]))
    return true;
  if (!holdsAny(text, ["emr", "dataproc", "databricks", "node_type_id", "spark-defaults"])) return false;
  return /\b(?:emr(?:-containers|-serverless)?|dataproc|databricks)[ \t\\"',]|node_type_id|spark-defaults["']/.test(
    text,
  );
}

export const PROGRAM_WORDS = new RegExp(
  String.raw`${PLATFORM_KEY.source}|(?:Emr|Data[Pp]roc|Databricks|Spark|Livy)\w*Operator|ClusterGenerator|run_job_flow|add_job_flow_steps|start_job_run|SparkApplication["']`,
);

export function mayBeProgram({ file: { text } }: Source): boolean {
  return mentionsAny(text, ["spark", "emr", "dataproc", "databricks", "livy", "glue"]) && PROGRAM_WORDS.test(text);
}
