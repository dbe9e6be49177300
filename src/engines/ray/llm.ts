// vLLM's engines inside Ray: those of Serve's LLM application, and those that a replica or an actor starts.
import { layerSettings, treeLayer } from "../../launchers/settings.js";
import { vllmDemand } from "../../launchers/table.js";
import type { Size } from "../../launchers/topics.js";
import { type Recorder, report, UNHEARD } from "../../model/fact.js";
import type { Span } from "../../model/source.js";
import { plural } from "../../model/wording.js";
import { checkSettings } from "../../settings/check.js";
import { asUnknown } from "../../syntax/template.js";
import { explainUnknown, type Node, nodeAt, scalarValue, statedAt } from "../../value/node.js";
import { openingIn, readResources } from "./amounts.js";
import {
  assuming,
  type Body,
  bundleDemand,
  copiesOf,
  type Part,
  toGroup,
  toTask,
  withType,
  withUnknown,
} from "./demand.js";
import { checkDeployment, countReplicas, readDemand, readGroup } from "./options.js";
import { LIBRARIES } from "./settings.js";

/** The cards of one engine. Each data-parallel rank is an engine of its own, and may be in another replica. */
function countCards(options: Node | undefined, at: Span): Size | undefined {
  const layer = treeLayer(options);
  const layers = [(key: string) => (key.startsWith("data_parallel") ? undefined : layer(key))];
  return vllmDemand(layerSettings(layers, at, openingIn(options)?.why))?.devices;
}

function toWorkers({ value, at, text }: Size): Part {
  return copiesOf(value, at, "GPU", text || "the engine");
}

/** An `LLMConfig`: each replica has a bundle for each of its engine's workers, and takes a CPU itself. */
export function readModel(model: Node, at: Span, recorder: Recorder): Body {
  const [deployment, group, each] = ["deployment_config", "placement_group_config", "resources_per_bundle"].map(
    (key) => statedAt(model, key)?.value,
  );
  const table = LIBRARIES.get("LLMConfig");
  if (table) checkSettings(model, table, recorder);
  // Serve's LLM application lays this over defaults of its own.
  checkDeployment(deployment, recorder, { onUnknown: "ignores", layered: true });
  const [bundles, type] = [nodeAt(group, "bundles"), statedAt(model, "accelerator_type")];
  const count = countReplicas(deployment);
  if (bundles) return { ...readGroup(bundles, nodeAt(group, "strategy"), undefined, recorder), ...count };
  const cards = countCards(statedAt(model, "engine_kwargs")?.value ?? openingIn(model), at);
  const unknown = openingIn(model) ?? openingIn(group);
  if (!cards || group || unknown || /^(TPU|aws|Intel|Ascend|Huawei|CPU)/i.test(String(scalarValue(type?.value)))) {
    const reason = unknown ? explainUnknown("its engine's bundles", unknown) : "its engine's bundles are not modelled";
    return { tasks: [toTask({ at, asks: new Map() }, reason)], ...count };
  }
  const workers = toWorkers(cards);
  const asks = withType(each ? readResources(each, "request", recorder) : new Map(workers.demand.asks), type);
  const demand = { at: cards.at, asks, open: openingIn(each) ?? asUnknown(type?.value) };
  const actor = readDemand(nodeAt(deployment, "ray_actor_options"), "replica", at);
  const replica = { count: 1, at, demand: actor, text: "the replica" };
  const body = toGroup([{ ...workers, demand }, replica]);
  return { ...(cards.unknown ? withUnknown(body, cards.at, cards.unknown) : body), ...count };
}

/** With these, a program shares cards or chooses them itself. */
const OWN_DEVICES = /VLLM_RAY_PER_WORKER_GPUS|_VISIBLE_DEVICES/;

/** The GPUs of all of a group's bundles. NaN if they cannot be read. */
function countGpus(bundles: Node): number {
  if (bundles.kind !== "sequence" || bundles.open) return NaN;
  const each = bundles.items
    .map((map) => bundleDemand(map, UNHEARD))
    .map(({ asks, open }) => (open ? NaN : Number(asks.get("GPU")?.amount ?? 0)));
  return each.reduce((all, count) => all + count, 0);
}

/**
 * Adds an engine to the replica or actor that starts it. Under Ray, its workers ask for cards beside those that their
 * starter holds. Otherwise it sees only those.
 */
export function withEngine(body: Body, engine: Node, options: Node, at: Span, recorder: Recorder): Body {
  const cards = countCards(engine, engine);
  const starter = readDemand(statedAt(options, "ray_actor_options")?.value ?? options, "replica", at);
  const held = starter.asks.get("GPU");
  const own = Math.ceil(Number(held?.amount ?? 0));
  const isPlaced = statedAt(options, "scheduling_strategy", "placement_group");
  if (!cards || cards.unknown || starter.open || Number.isNaN(own) || starter.asks.has("NPU")) return body;
  if (isPlaced || OWN_DEVICES.test(at.file.text)) return body;
  const backend = nodeAt(engine, "distributed_executor_backend");
  const isRay = scalarValue(backend) === "ray" || scalarValue(nodeAt(engine, "worker_use_ray")) === true;
  if (asUnknown(backend) || (!isRay && cards.value <= Math.max(1, own))) return body;
  const bundles = scalarValue(backend) === "mp" ? undefined : statedAt(options, "placement_group_bundles")?.value;
  if (!bundles && scalarValue(backend) !== "mp") {
    const text = own > 0 ? `the ${plural(own, "GPU")} that its starter holds` : "its starter";
    const whole = { ...body, ...toGroup([{ count: 1, at, demand: starter, text }, toWorkers(cards)]) };
    return own > 0 ? whole : assuming(whole, "if its engine is built for GPUs");
  }
  const left = bundles ? Math.max(0, countGpus(bundles) - own) : own;
  if (held && own > 0 && left < cards.value)
    report(recorder, "ray-conflict", {
      at: cards.at,
      severity: "warning",
      message: `the engine needs ${plural(cards.value, "GPU")}, and ${bundles ? "its placement group leaves it" : "sees only"} ${left}`,
      related: [{ at: held.at, message: `its starter holds ${own}` }],
      help: bundles
        ? "give its starter no GPU, and each worker a bundle with one"
        : `give its starter num_gpus=${cards.value}`,
    });
  return body;
}
