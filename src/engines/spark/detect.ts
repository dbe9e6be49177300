import type { Source } from "../../carriers/input.js";
import { baseName } from "../../model/source.js";
import { holds, holdsAny, mentionsAny } from "../../syntax/clues.js";
import { JVM_EXTENSIONS } from "../../syntax/file-types.js";

const ANY_KIND = /\bkind["']?[ \t]*:[ \t]*["']?((Scheduled)?SparkApplication|SparkCluster)\b/;
const LAUNCH =
  /spark[23]?-(submit|shell|sql)|(pyspark[23]?|sparkR)(["']?[ \t]+[-\\$"]|["'],)|run-example|start-(thriftserver|connect-server)/;
const WORKERS =
  /SPARK_(WORKER|EXECUTOR|DRIVER|MODE|WORKLOAD|ROLE|MASTER|SUBMIT_ARGS)|start-(worker|slave|master|all)|deploy\.(worker|master)|spark[-_]?(worker|slave|master)/i;

export function mayBeProperties({ file }: Source): boolean {
  return /spark/i.test(file.text) || /spark/i.test(baseName(file));
}

export function mayLaunch({ file }: Source): boolean {
  return holdsAny(file.text, ["spark", "run-example", "start-"]) && LAUNCH.test(file.text);
}

export function isSparkEnv({ file }: Source): boolean {
  return /^spark-env\b/.test(baseName(file));
}

export function mayStartWorkers(source: Source): boolean {
  return mentionsAny(source.file.text, ["spark"]) && (WORKERS.test(source.file.text) || isSparkEnv(source));
}

export function mayConfigure({ file: { text } }: Source): boolean {
  const configures =
    mentionsAny(text, ["spark"]) &&
    /Spark(Session|Conf|Context)|spark\.conf\.set/.test(text) &&
    /["'](spark|executor|driver)\.\w|master|spark:\/\/|SUBMIT_ARGS|["'](local|yarn)/i.test(text);
  return configures || holds(text, "ResourceProfileBuilder");
}

export function mayConfigureJvm({ file: { text }, format }: Source): boolean {
  if (!JVM_EXTENSIONS.includes(format)) return false;
  if (/"spark\.\w|ResourceProfileBuilder|SparkLauncher/.test(text)) return true;
  return /Spark(Session|Conf|Context)/.test(text) && /[mM]aster\b|"(local|yarn|spark:|executor\.|driver\.)/.test(text);
}

export function mayBeManifest({ file: { text } }: Source): boolean {
  return (holds(text, "SparkApplication") || holds(text, "spark.apache.org/")) && ANY_KIND.test(text);
}

export function mayBeChartValues({ file: { text, projectPath } }: Source): boolean {
  return (
    holds(text, "Limit:") &&
    /^ +(memory|core)Limit:/m.test(text) &&
    /^ *worker:/m.test(text) &&
    /spark/i.test(text + projectPath)
  );
}
