import type { Source } from "../../carriers/input.js";
import { holds, holdsAny, mentionsAny } from "../../syntax/clues.js";

export const SYSTEM = "(?:slurm|pbs|sge|lsf|oar|moab|htcondor)";
const SYSTEM_KEY = new RegExp(String.raw`^ {1,8}${SYSTEM}:`, "m");

export function hasJobqueueKey(text: string): boolean {
  return holds(text, "jobqueue") && /^[{"']{0,2}jobqueue["']?[ \t]*:/m.test(text);
}

export function mayBeJobqueue({ file: { text } }: Source): boolean {
  return hasJobqueueKey(text) || (holdsAny(text, ["dask", "death-timeout"]) && SYSTEM_KEY.test(text));
}

export function mayBePodTemplate({ file: { text } }: Source): boolean {
  if (!holds(text, "containers") || !holds(text, "dask")) return false;
  return /^ +worker[-_]template:/m.test(text) || (/^spec:/m.test(text) && !/^kind:/m.test(text));
}

const SCRIPT_CLUE =
  /dask[-_\s\\"',]+(cuda[-_\s\\"',]+)?worker|dask-mpi|dask_cuda\.cli|DASK_+(DISTRIBUTED|WORKER)[\w.]{0,12}RESOURCE/i;
/** In a shell script. */
export const PASSES_RESOURCES = /--resources\b|"resources"|DASK_DISTRIBUTED__WORKER__RESOURCES\w*=/;

export function mayStartWorkers({ file: { text } }: Source): boolean {
  return mentionsAny(text, ["dask"]) && (SCRIPT_CLUE.test(text) || PASSES_RESOURCES.test(text));
}

/** In Python. */
export const SETS_RESOURCES = /--resources\b|distributed\.worker\.resources|DASK_DISTRIBUTED__WORKER__RESOURCES/;
const IMPORT = /\b(?:import|from) +(?:[\w.]+ *, *){0,20}(?:dask|distributed|coiled)/;
/** Requests, sizes, scaling, and the ways in which unreadable options reach a worker. */
const PYTHON_CLUE =
  /resources|\.adapt\(|worker_(?:options|kwargs|extra_args|command)|Cluster(?:[(.]| as )|Client\([^()]{0,500}(?:thread|process|mem|worker)|Adaptive\(|_spec\(|n_workers|memory_limit|threads_per|worker(?:\.|__|["']: *\{\s*["'])(?:mem|n?thread)|config\.set\((?!\{)|(?:Worker|Nanny|Client)\([^()]{0,500}\*\*/i;

export function mayUseDask({ file: { text }, walked }: Source): boolean {
  if (!mentionsAny(text, ["dask", "distributed", "coiled"])) return false;
  return IMPORT.test(text) ? !walked || PYTHON_CLUE.test(text) : /dask/i.test(text) && SETS_RESOURCES.test(text);
}

/** In each Python statement that asks for resources, offers them, or makes or scales a cluster. */
export const PYTHON_WORDS = new RegExp(
  [
    /\bresources(?:["']|\s*=(?!=|\s*None))|(?:set|add)_resources\(|total_resources(?:\[.*\])?\s*[-+]?=(?!=)/,
    /--resources|worker\.resources\.?\w*["']|RESOURCES|config\.(?:set|update_defaults)\((?!\s*\{\s*["'](?:(?!worker|memory|adaptive|jobqueue|kubernetes)[^*{}])*\}|\w+=(?<!(?:distributed|worker|jobqueue|kubernetes)\w*=)[^*{}(),]*\))/,
    /\bClient\((?:\)|[^()]{0,500}(?:threads|\bprocesses=[1-9]|workers|mem\w*=|cores|cpu))/,
    /Cluster(?:\(|\.from_)|(?:Adaptive|Runner|\.adapt|_spec|new_cluster|\binitialize)\(|\bcluster\([^()]*=/,
    /worker_(?:options|kwargs|extra_args|command|class)\s*=|(?:n_workers|memory_limit|threads_per_worker)\s*=(?!=)/,
    /(?:Worker|Nanny|\bClient)\((?:[^()]|\([^()]*\)){0,500}(?:\*\*|\bpreload\w*=|\b(?:env|config)=[a-zA-Z])/,
    /gen_cluster\([^@]{0,300}?(?:\*\*|\b(?:config|nthreads)=[a-zA-Z]|\] \* [a-zA-Z]| for \w+ in .*\],)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** In each line that makes a client, or that has work done. */
export const CLIENT_WORDS = /\bClient\(|get_client\(|\.(?:submit|compute|gather)\(/;
