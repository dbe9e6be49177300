// What an RLlib algorithm asks for, as `Algorithm.default_resource_request` has it.
import type { Recorder } from "../../model/fact.js";
import type { Span } from "../../model/source.js";
import { asUnknown } from "../../syntax/template.js";
import { type Entry, type Node, scalarValue, unknownAt } from "../../value/node.js";
import { countAt, openingIn, readAmount, readResources, type Stated, statedAt } from "./amounts.js";
import { type Body, type Part, toGroup } from "./demand.js";
import { parseStrategy } from "./groups.js";

export const ALGORITHM =
  /^(A[23]C|APEX\w*|A?PPO|ARS|BC|CQL|DDPG|DDPPO|DQN|DreamerV3|ES|IMPALA|Impala|IQL|MARWIL|PG|QMIX|R2D2|SAC|SimpleQ|TD3)$/;

/** Outside a trial, the algorithm's own process reserves nothing. */
export function readAlgorithm(name: string, config: Node, isTrial: boolean, at: Span, recorder: Recorder): Body {
  const open = openingIn(config);
  /** Takes the names that a setting has had, with blanks between them. */
  const find = (keys: string): Entry | undefined => keys.split(" ").flatMap((key) => statedAt(config, key) ?? [])[0];
  const amount = (resource: string, keys: string, fallback: number): [string, Stated] => {
    const entry = find(keys);
    if (!entry || scalarValue(entry.value) === "auto") return [resource, { amount: open ? 0 : fallback, at }];
    // Tune tries each value of a search space.
    if (entry.value.kind === "mapping") return [resource, { amount: "unknown", at: entry.key }];
    return [resource, readAmount({ entry, resource, of: "request" }, recorder)];
  };
  const part = (keys: string, fallback: number, asks: Iterable<[string, Stated]>): Part => {
    const [entry, [key]] = [find(keys), keys.split(" ")];
    const stated = entry && countAt(config, entry.name)?.value;
    const isUnread = entry && stated === undefined;
    const unread = isUnread ? (asUnknown(entry.value) ?? unknownAt(entry.value, "it is no plain count")) : undefined;
    const count = stated ?? (isUnread || open ? 0 : fallback);
    const demand = { at: entry?.key ?? at, asks: new Map(asks), open: unread };
    const text = entry ? `${entry.name} ${count}` : `${key} ${count} by default`;
    return { count, at: entry?.value ?? at, demand, text };
  };
  const custom = find("custom_resources_per_env_runner custom_resources_per_worker")?.value;
  const runner = [
    amount("CPU", "num_cpus_per_env_runner num_cpus_per_worker", 1),
    amount("GPU", "num_gpus_per_env_runner num_gpus_per_worker", 0),
    ...readResources(custom, { of: "request" }, recorder),
  ];
  const gpus = amount("GPU", "num_gpus_per_learner num_gpus_per_learner_worker", 0);
  const learner = [gpus, amount("CPU", "num_cpus_per_learner num_cpus_per_learner_worker", Number(!gpus[1].amount))];
  const learners = part("num_learners num_learner_workers", 0, learner);
  // The new API stack, which came with the new names, ignores `num_gpus`.
  const isOldStack =
    scalarValue(find("enable_rl_module_and_learner")?.value) === false ||
    (find("num_workers num_rollout_workers") !== undefined && !find("num_learners num_learner_workers"));
  const ownGpus = isOldStack && !scalarValue(find("_fake_gpus")?.value) ? [amount("GPU", "num_gpus", 0)] : [];
  const main = [
    amount("CPU", "num_cpus_for_main_process num_cpus_for_driver num_cpus_for_local_worker", 1),
    ...(isOldStack ? ownGpus : learners.count === 0 && !learners.demand.open ? [gpus] : []),
  ];
  const evaluates = scalarValue(find("evaluation_interval")?.value) ?? find("evaluation_num_env_runners");
  const parts = [
    { count: Number(isTrial), at, demand: { at, asks: new Map(main), open }, text: "the main process" },
    part("num_env_runners num_workers num_rollout_workers", /^(A?PPO|IMPALA)$/i.test(name) ? 2 : 0, runner),
    ...(evaluates ? [part("evaluation_num_env_runners evaluation_num_workers", 0, runner)] : []),
    learners,
  ];
  return {
    ...toGroup(parts),
    strategy: (isTrial && parseStrategy(find("placement_strategy")?.value)) || "PACK",
    consequence: isTrial ? "every trial would stay pending" : "training would never start",
  };
}
