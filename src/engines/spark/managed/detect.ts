import type { Source } from "../../../carriers/input.js";
import { holdsAny, mentionsAny } from "../../../syntax/clues.js";

/** Keys that only EMR's, Dataproc's and Databricks' APIs and Airflow's Spark operators have, in each of their spellings. */
export const PLATFORM_KEY =
  /spark-defaults|yarn-site|spark:spark\.|[Hh]adoop_?[Jj]ar_?[Ss]tep|command-runner|[Ss]park_?[Ss]ubmit_?(?:[Pp]arameters|Operator)|[Ii]nstance_?(?:[Gg]roup|[Ff]leet)_?[Tt]ype|[Ii]nstance_?[Rr]ole|[Rr]elease_?[Ll]abel|(?:worker|master|software)_?[Cc]onfig|[Ss]park(?:_?[Ss]ql|_?[Rr])?_?(?:[Jj]ob|[Bb]atch)["']?[ \t]*[:=]|node_type_id|new_cluster|spark_conf\b/;

/** Each of those keys holds one. */
const PLATFORM_CLUES = [
  "spark",
  "yarn-site",
  "hadoop",
  "command-runner",
  "instance",
  "release",
  "config",
  "node_type_id",
  "new_cluster",
];

const STEP_FILE = /"Type"\s*:\s*"spark"/i;
const BUNDLE_PART = /^(?:variables|targets):/m;
const BUNDLE_VALUE = /spark|node_type|xlarge|Standard_|workspace:/;

export function mayBeDocument({ file: { text } }: Source): boolean {
  return (
    (mentionsAny(text, PLATFORM_CLUES) && (PLATFORM_KEY.test(text) || STEP_FILE.test(text))) ||
    (holdsAny(text, ["variables:", "targets:"]) && BUNDLE_PART.test(text) && BUNDLE_VALUE.test(text))
  );
}

export function mayCallPlatform({ file: { text } }: Source): boolean {
  if (!holdsAny(text, ["emr", "dataproc", "databricks", "node_type_id", "spark-defaults"])) return false;
  return /\b(?:emr(?:-containers|-serverless)?|dataproc|databricks)[ \t\\"',]|node_type_id|spark-defaults["']/.test(
    text,
  );
}

export const PROGRAM_WORDS = new RegExp(
  String.raw`${PLATFORM_KEY.source}|(?:Emr|Data[Pp]roc|Databricks|Spark|Livy)\w*Operator|ClusterGenerator|run_job_flow|add_job_flow_steps|start_job_run`,
);

export function mayBeProgram({ file: { text } }: Source): boolean {
  return mentionsAny(text, ["spark", "emr", "dataproc", "databricks"]) && PROGRAM_WORDS.test(text);
}
