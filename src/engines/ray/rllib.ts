// What an RLlib algorithm asks for, and where a program starts one.
import type { Recorder } from "../../model/fact.js";
import type { Span } from "../../model/source.js";
import { checkSettings } from "../../settings/check.js";
import { asUnknown } from "../../syntax/template.js";
import {
  asCount,
  type Call,
  entriesOf,
  type Entry,
  mappingOf,
  type Node,
  nodeAt,
  scalarValue,
  statedAt,
  type Unknown,
  unknownAt,
} from "../../value/node.js";
import {
  alwaysRunsWith,
  argumentOf,
  chainOf,
  dottedNames,
  isNamed,
  methodOf,
  originOf,
  type Program,
  receiverOf,
} from "../../value/program.js";
import { openingIn, readAmount, readResources, type Stated } from "./amounts.js";
import { type Body, type Part, toGroup } from "./demand.js";
import { withStrategy } from "./options.js";
import { LIBRARIES } from "./settings.js";

/** The algorithms that only the old API stack ever had, and those that the new one has too. */
const RETIRED = /^(A[23]C|APEX\w*|ARS|DDPG|DDPPO|ES|PG|QMIX|R2D2|SimpleQ|TD3)$/;
const CURRENT = /^(A?PPO|BC|CQL|DQN|DreamerV3|IMPALA|Impala|IQL|MARWIL|SAC)$/;

export function isAlgorithm(name: string): boolean {
  return RETIRED.test(name) || CURRENT.test(name);
}

interface Algorithm {
  readonly name: string;
  readonly at: Span;
  /** Its config as a dict, even if it is written as calls. */
  readonly config: Node;
  readonly isDict?: boolean;
  /** Outside a trial, the algorithm's own process reserves nothing. */
  readonly isTrial: boolean;
}

/** Follows `Algorithm.default_resource_request`. */
export function readAlgorithm({ name, at, config, isTrial, isDict = true }: Algorithm, recorder: Recorder): Body {
  const [open, table] = [openingIn(config), LIBRARIES.get("AlgorithmConfig")];
  // A dict's keys become attributes, whatever they are. A method's keywords have been checked at its call.
  if (table && isDict)
    checkSettings(config, { ...table, title: "the config", noun: "key", onUnknown: "ignores" }, recorder);
  /** Takes the names that a setting has had, with blanks between them. */
  const find = (keys: string): Entry | undefined => statedAt(config, ...keys.split(" "));
  const amount = (resource: string, keys: string, fallback: number): [string, Stated] => {
    const entry = find(keys);
    if (!entry || scalarValue(entry.value) === "auto") return [resource, { amount: open ? 0 : fallback, at }];
    if (entry.value.kind !== "mapping") return [resource, readAmount(entry, resource, "request", recorder)];
    return [
      resource,
      { amount: "unknown", at: entry.key, unknown: unknownAt(entry.value, "Tune tries each of its values") },
    ];
  };
  const part = (keys: string, fallback: number, asks: Iterable<[string, Stated]>): Part => {
    const [entry, [key]] = [find(keys), keys.split(" ")];
    const stated = asCount(entry?.value)?.value;
    const unread =
      entry && stated === undefined
        ? (asUnknown(entry.value) ?? unknownAt(entry.value, "it is no plain count"))
        : undefined;
    const count = stated ?? ((unread ?? open) ? 0 : fallback);
    const text = entry ? `${entry.name} ${count}` : `${key} ${count} by default`;
    return { count, at: entry?.value ?? at, demand: { at: entry?.key ?? at, asks: new Map(asks), open: unread }, text };
  };
  const runner = [
    amount("CPU", "num_cpus_per_env_runner num_cpus_per_worker", 1),
    amount("GPU", "num_gpus_per_env_runner num_gpus_per_worker", 0),
    ...readResources(find("custom_resources_per_env_runner custom_resources_per_worker")?.value, "request", recorder),
  ];
  const gpus = amount("GPU", "num_gpus_per_learner num_gpus_per_learner_worker", 0);
  const learner = [gpus, amount("CPU", "num_cpus_per_learner num_cpus_per_learner_worker", Number(!gpus[1].amount))];
  const learners = part("num_learners num_learner_workers", 0, learner);
  // The new API stack ignores `num_gpus`. It still takes `num_workers`, so that name only suggests the old one.
  const stack = scalarValue(find("enable_rl_module_and_learner")?.value);
  const isOld = stack === false || RETIRED.test(name);
  const seemsOld = !stack && find("num_workers num_rollout_workers") && !find("num_learners num_learner_workers");
  const [, own] = amount("GPU", scalarValue(find("_fake_gpus")?.value) ? "" : "num_gpus", 0);
  const assumption = !isOld && seemsOld && Number(own.amount) > 0 ? "on RLlib's old API stack" : undefined;
  const main = new Map([amount("CPU", "num_cpus_for_main_process num_cpus_for_driver num_cpus_for_local_worker", 1)]);
  if (isOld || seemsOld) main.set("GPU", { ...own, assumption });
  else if (learners.count === 0 && !learners.demand.open) main.set(...gpus);
  const evaluates = scalarValue(find("evaluation_interval")?.value) ?? find("evaluation_num_env_runners");
  const parts = [
    { count: Number(isTrial), at, demand: { at, asks: main, open }, text: "the main process" },
    part("num_env_runners num_workers num_rollout_workers", /^(A?PPO|IMPALA)$/i.test(name) ? 2 : 0, runner),
    ...(evaluates ? [part("evaluation_num_env_runners evaluation_num_workers", 0, runner)] : []),
    learners,
  ];
  const body = {
    ...toGroup(parts),
    consequence: isTrial ? "every trial would stay pending" : "training would never start",
  };
  return isTrial && !open ? withStrategy(body, find("placement_strategy")?.value, recorder) : body;
}

/** The call that makes an `AlgorithmConfig`, which each of its methods changes and returns. */
function findMaker(node: Node | undefined): Call | undefined {
  const [first] = node?.kind === "unknown" ? chainOf(node).calls : [];
  return isNamed(first?.callee, /^ray\.rllib\..*(Config|\.get_default_config)$/) ? first : undefined;
}

/** Only these methods of a config, and `update_from_dict`, take keywords that size anything. */
const SIZING_METHOD = /^(resources|env_runners|rollouts|learners|evaluation)$/;

export function isConfigCall(call: Call): boolean {
  return SIZING_METHOD.test(methodOf(call) ?? "") && findMaker(receiverOf(call)) !== undefined;
}

/** All that a config object has been told before a call, as the dict that it would give. */
function collectSettings(maker: Call, use: Call, { changes }: Program): Node {
  let [entries, open]: [Entry[], Unknown?] = [[]];
  for (const change of changes) {
    if ("call" in change && change.call.result === use.result) break;
    if (change.kind === "passed" || findMaker(change.object) !== maker) continue;
    if (change.kind === "escaped") return change.why;
    if (change.kind === "call" && change.method === "copy") return unknownAt(change.call, "the config is copied");
    const given =
      change.kind === "call"
        ? (/^update/.test(change.method) && change.call.args.items[0]) || change.call.keywords
        : change.key.kind === "scalar"
          ? mappingOf(change.at, [{ name: String(change.key.value), key: change.key, value: change.value }], [])
          : change.key;
    const isSizing = change.kind !== "call" || change.method.startsWith("update") || SIZING_METHOD.test(change.method);
    if (isSizing && openingIn(given)) [entries, open] = [[], openingIn(given)];
    for (const entry of entriesOf(given))
      entries.push(
        alwaysRunsWith(change, use) ? entry : { ...entry, value: unknownAt(entry.value, "it may not be set") },
      );
  }
  return { ...mappingOf(maker, entries, []), open };
}

/** The algorithm that a call starts: through Tune, by `build`, or by the algorithm's class. */
export function findAlgorithm(call: Call, program: Program): Algorithm | undefined {
  const isTrial = isNamed(call.callee, /^ray\.tune(\.\w+)*\.(run|Tuner)$/);
  const built = /^build(_algo)?$/.test(methodOf(call) ?? "") ? receiverOf(call) : undefined;
  const config = isTrial
    ? statedAt(call.keywords, "param_space", "config")?.value
    : (built ?? argumentOf(call, "config", 0));
  const maker = findMaker(config);
  const trainable = isTrial ? (call.args.items[0] ?? nodeAt(call.keywords, "trainable")) : call.callee;
  const origin = originOf(trainable);
  const named = (built ?? (origin?.kind === "member" && origin.name === "algo_class")) ? maker?.callee : trainable;
  const own = /^ray\.rllib\..*?(\w+?)(?:Trainer|Config|\.get_default_config)?$/.exec(dottedNames(named)[0] ?? "")?.[1];
  const name = own ?? String(scalarValue(named));
  const makesConfig = findMaker(call.result) === call || (!isTrial && /Config$/.test(methodOf(call) ?? ""));
  if (!isAlgorithm(name) || !config || makesConfig) return undefined;
  const settings = maker ? collectSettings(maker, call, program) : config;
  return { name, at: call.callee, isTrial, isDict: !maker, config: settings };
}
