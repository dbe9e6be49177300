import type { Source } from "../../carriers/input.js";
import { kindPattern } from "../../carriers/kubernetes/detect.js";
import { WORKLOADS } from "../../carriers/kubernetes/workloads.js";
import { isTestFile } from "../../model/source.js";
import { holds, holdsAny, mentionsAny } from "../../syntax/clues.js";
import { isPythonFormat } from "../../syntax/file-types.js";

export const SYSTEM = "(?:slurm|pbs|sge|lsf|oar|moab|htcondor)";
const SYSTEM_KEY = new RegExp(String.raw`^ {1,8}${SYSTEM}:`, "m");

export function hasJobqueueKey(text: string): boolean {
  return holds(text, "jobqueue") && /^[{"']{0,2}jobqueue["']?[ \t]*:/m.test(text);
}

/** Whether a YAML file may have dask-jobqueue's or dask-cloudprovider's settings, or a template for worker pods. */
export function mayDescribeClusters({ file: { text } }: Source): boolean {
  if (hasJobqueueKey(text) || (holds(text, "cloudprovider:") && /^cloudprovider:/m.test(text))) return true;
  if (holdsAny(text, ["dask", "death-timeout", "job-extra"]) && SYSTEM_KEY.test(text)) return true;
  if (!holds(text, "containers") || !holds(text, "dask")) return false;
  return /^ +worker[-_]template:/m.test(text) || (/^spec:/m.test(text) && !/^kind:/m.test(text));
}

const SCRIPT_CLUE =
  /dask[-_\s\\"',]+(cuda[-_\s\\"',]+)?worker|dask-mpi|dask[- ]ssh|dask_cuda\.cli|DASK_+(DISTRIBUTED|WORKER)[\w.]{0,12}RESOURCE/i;
/** In a shell script. */
export const PASSES_RESOURCES = /--resources\b|"resources"|DASK_DISTRIBUTED__WORKER__RESOURCES\w*=/;

export function mayStartWorkers({ file: { text } }: Source): boolean {
  return mentionsAny(text, ["dask"]) && (SCRIPT_CLUE.test(text) || PASSES_RESOURCES.test(text));
}

/** In Python. */
export const SETS_RESOURCES = /--resources\b|distributed\.worker\.resources|DASK_DISTRIBUTED__WORKER__RESOURCES/;
const IMPORT = /(dask|distributed|coiled)(?<=(?:\bfrom|(?<!\bfrom +[\w.]+ +)\bimport) +(?:[\w.]+ *, *){0,20}\1)/;
/** Requests, sizes, scaling, and the ways in which unreadable options reach a worker. */
const PYTHON_CLUE =
  /resources|\.adapt\(|worker_(?:options|kwargs|extra_args|command)|(?<!gen_)Cluster(?:[(.]| as )|Client\([^()]{0,500}(?:thread|process|mem|worker)|Adaptive\(|_spec\(|n_workers|memory_limit|threads_per|worker(?:\.|__|["']: *\{\s*["'])(?:mem|n?thread)|config\.set\((?!\{)|(?:Worker|Nanny|Client)\([^()]{0,500}\*\*/i;

/** A client from another module of the project is used without a word of Dask. */
const MAY_SUBMIT = /\.(?:submit|map|compute|persist|get_executor)\b|["']submit["']/;
const SPREADS_KEYWORDS = /\.(?:submit|map|compute|persist|annotate)\b[^\n]{0,500}\*\*|^\s*\*\*\w/m;

export function mayUseDask({ file, format, walked }: Source): boolean {
  const { text } = file;
  if (!isPythonFormat(format)) return false;
  if (holds(text, "resources") && /\bresources(?:["']|=| =)/.test(text) && MAY_SUBMIT.test(text)) return true;
  if (holds(text, ".submit") && /\.submit\b(?:[^\n]{0,500}|\((?:[^()]|\([^()]*\)){0,500})\*\*/.test(text)) return true;
  if (!mentionsAny(text, ["dask", "distributed", "coiled"])) return false;
  if (!IMPORT.test(text)) return /dask/i.test(text) && SETS_RESOURCES.test(text);
  if (!isTestFile(file) && /\b(?:Worker|Nanny)\([^()]{0,500}(?:thread|mem|core)/.test(text)) return true;
  return !walked || PYTHON_CLUE.test(text) || SPREADS_KEYWORDS.test(text);
}

export function mayConfigureGateway({ file, format }: Source): boolean {
  const isConfig =
    (holds(file.text, "ClusterConfig.") || holds(file.text, "cluster_options")) && isPythonFormat(format);
  return isConfig && !isTestFile(file) && /^c\.\w*(ClusterConfig\.|Backend\.cluster_options)/m.test(file.text);
}

/** Code that asks for resources, offers them, or makes or scales a cluster has one of these. */
export const PYTHON_WORDS = new RegExp(
  [
    /resources|RESOURCES|Cluster(?:\(|\.from_)|(?:Adaptive|Runner|\.adapt|\.scale|_spec|initialize|(?<!gen_)cluster|wait_for_workers)\(/,
    /\bClient\((?!\w+\.address\b)|(?:Worker|Nanny)\((?:[^()]|\([^()]*\)){0,500}(?:\*\*|\b(?:preload\w*|env|config)=)/,
    /config\.(?:set|update_defaults)\((?!\s*\{\s*["'](?:(?!worker|memory|adaptive|jobqueue|kubernetes)[^*{}])*\})/,
    /worker_(?:options|kwargs|extra_args|command|class)\b|(?:n_workers|memory_limit|threads_per_worker)\s*=(?!=)/,
    // Keywords that are spread may hold a request, and so may a method that is handed on.
    /(?:submit|\.map|compute|persist|annotate|get_executor)(?:\((?:[^()]|\([^()]*\)){0,500}\*\*|["',)]|$)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "m",
);

export const OPERATOR_KIND = kindPattern(["Dask(?:Cluster|WorkerGroup|Job|Autoscaler)"]);
const WORKLOAD_KIND = kindPattern(WORKLOADS.keys());

export function mayBeManifest({ file: { text } }: Source): boolean {
  if (holds(text, "Dask") && OPERATOR_KIND.test(text)) return true;
  return holds(text, "dask") && (holds(text, "worker") || holds(text, "scheduler")) && WORKLOAD_KIND.test(text);
}

export function mayBeValues({ file: { text } }: Source): boolean {
  // The chart has no `resources` at the root, and a worker file does.
  return (
    holds(text, "worker") &&
    !/^resources:/m.test(text) &&
    (/^(["']?(worker|additional_worker_groups|dask)["']?):/m.test(text) ||
      (holds(text, "dask") && /^workers:/m.test(text)))
  );
}

export function mayBeGatewayValues({ file: { text } }: Source): boolean {
  if (!holds(text, "gateway")) return false;
  return (
    /^(gateway| *["']?dask-gateway["']?):/m.test(text) || (/^ *dask[\w-]*:/m.test(text) && /^ +gateway:/m.test(text))
  );
}
