import type { Source } from "../../carriers/input.js";
import { kindPattern } from "../../carriers/kubernetes/detect.js";
import { holds, holdsAny } from "../../syntax/clues.js";
import { isPythonFormat } from "../../syntax/file-types.js";

export const ENGINE = "ray";

const OPERATOR_KIND = kindPattern(["Ray(?:Cluster|Job|CronJob|Service)(?:List)?"]);

export function mayBeManifest({ file: { text } }: Source): boolean {
  return holds(text, "ray.io/") && OPERATOR_KIND.test(text);
}

/** Something that only the values of a chart for Ray have. */
const CHART_CLUE = /rayStartParams|additionalWorkerGroups|enableInTreeAutoscaling|rayproject\/ray|ray-cluster["']?:/;

export function mayBeValues({ file: { text, projectPath } }: Source): boolean {
  if (!holdsAny(text, ["head:", "worker:", "WorkerGroups:"])) return false;
  const isForRay =
    (holdsAny(text, ["ray", "WorkerGroups", "Autoscaling"]) && CHART_CLUE.test(text)) ||
    (holds(text, "groupName:") && /^ +groupName:/m.test(text)) ||
    /(?<![a-z])(?:kube)?ray(?![a-z])/i.test(projectPath);
  return isForRay && /^ {0,4}(?:head|worker|additionalWorkerGroups):/m.test(text) && !/^kind:/m.test(text);
}

export function mayBeLauncher({ file: { text } }: Source): boolean {
  if (!holds(text, "provider")) return false;
  return (
    /^(?:available_node_types|head_node_type|head_start_ray_commands|worker_nodes):|^ +head_ip:/m.test(text) &&
    /^provider:/m.test(text)
  );
}

const SERVE_KEY = /(?:ray_actor_options|model_loading_config)(?<=(?:^|[{,])[\s-]{0,80}["']?\w{1,20})["']?[ \t]*:/m;

export function mayBeServeConfig({ file: { text } }: Source): boolean {
  if (holdsAny(text, ["ray_actor_options", "model_loading_config"]) && SERVE_KEY.test(text)) return true;
  if (holds(text, "run:") && /^ +run: *["']?[A-Z][^]*^ +(evaluation_)?num_(workers|env_runners):/m.test(text))
    return true;
  return holds(text, "import_path") && /^ *-? *deployment(s|_config):|^applications:/m.test(text);
}

export function mayRunRay({ file: { text } }: Source): boolean {
  if (holdsAny(text, ["serve run ", "serve deploy ", "ray submit ", "ray exec ", "ray symmetric-run"])) return true;
  return (
    holds(text, "ray") &&
    /\bray[\s\\"',\]:-]+(?:command:[\s["'-]+|args:[\s["'-]+)?(?:start\b|job[\s\\"',-]+submit)/.test(text)
  );
}

/** A program that starts Ray, or asks it for anything, has one of these. `actor.method.remote()` asks for nothing. */
export const PYTHON_WORDS =
  /\bremote\b(?!(?<=\w\.\w+\.remote)\()|\.(?:options|bind)\b|\b(?:ray\.)?init\(|\bdeployment\b|\bplacement_group\(|ScalingConfig\(|PlacementGroupFactory\(|with_resources\(|resources_per_trial|\bray\.data\.|\.map_batches\(|\bnum_[cg]pus *=|submit_job\(|\btune\b|\brllib\b|\.(?:build|build_algo|env_runners|learners)\(|ActorPoolStrategy\(|(?:LLM|Processor)Config\(|\b(?:concurrency|compute) *=/;

const IMPORT = /ray\b(?<=\b(?:import|from) +(?:[\w.]+ *, *){0,20}ray)/;

export function mayUseRay({ file: { text }, format }: Source): boolean {
  if (!isPythonFormat(format)) return false;
  // A task from another module is resized and started without a word of Ray.
  if (holdsAny(text, [".remote", ".bind("]) && /\.options\b|["']options["']/.test(text)) return true;
  return holds(text, "ray") && IMPORT.test(text) && PYTHON_WORDS.test(text);
}

export const KUBERAY_WORDS = /\b(?:ClusterConfiguration|ManagedClusterConfig)\(|["']headGroupSpec["']: *\{/;

export function mayUseKubeRay({ file: { text }, format }: Source): boolean {
  return isPythonFormat(format) && holdsAny(text, ["codeflare_sdk", "ray.io/"]) && KUBERAY_WORDS.test(text);
}
