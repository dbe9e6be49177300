// Finds where a program starts an RLlib algorithm, and the config that it has by then.
import type { Recorder } from "../../../../model/fact.js";
import { type Call, entriesOf, type Entry, mappingOf, type Node, scalarValue } from "../../../../value/node.js";
import { nodeAt, type Unknown, unknownAt } from "../../../../value/node.js";
import { alwaysRunsWith, argumentOf, chainOf, isNamed, methodOf, type Program } from "../../../../value/program.js";
import { dottedNames, receiverOf } from "../../../../value/program.js";
import { openingIn } from "../../amounts.js";
import type { Body } from "../../demand.js";
import { ALGORITHM, readAlgorithm } from "../../rllib.js";

/** The call that makes an `AlgorithmConfig`, which each of its methods changes and returns. */
function findMaker(node: Node | undefined): Call | undefined {
  const [first] = node?.kind === "unknown" ? chainOf(node).calls : [];
  return isNamed(first?.callee, /^ray\.rllib\..*(Config|\.get_default_config)$/) ? first : undefined;
}

function nameAlgorithm(node: Node | undefined): string | undefined {
  const [dotted = ""] = dottedNames(node);
  const own = /^ray\.rllib\..*?(\w+?)(?:Trainer|Config|\.get_default_config)?$/.exec(dotted)?.[1];
  const name = own ?? String(scalarValue(node));
  return ALGORITHM.test(name) ? name : undefined;
}

/** All that a config object has been told before a call, as the dict that it would give. */
function collectSettings(maker: Call, use: Call, { changes }: Program): Node {
  const entries: Entry[] = [];
  let open: Unknown | undefined;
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
    // Only these methods take keywords that size anything.
    const isSizing =
      change.kind !== "call" || /^(update|resources|env_runners|rollouts|learners|eval)/.test(change.method);
    if (isSizing && openingIn(given)) [open, entries.length] = [openingIn(given), 0];
    for (const entry of entriesOf(given))
      entries.push(
        alwaysRunsWith(change, use) ? entry : { ...entry, value: unknownAt(entry.value, "it may not be set") },
      );
  }
  return { ...mappingOf(maker, entries, []), open };
}

/** How to read a call, if it starts an algorithm: through Tune, by `build`, or by the algorithm's class. */
export function findAlgorithm(call: Call, program: Program): ((call: Call, recorder: Recorder) => Body) | undefined {
  const isTrial = isNamed(call.callee, /^ray\.tune(\.\w+)*\.(run|Tuner)$/);
  const built = /^build(_algo)?$/.test(methodOf(call) ?? "") ? receiverOf(call) : undefined;
  const config = isTrial
    ? (nodeAt(call.keywords, "param_space") ?? nodeAt(call.keywords, "config"))
    : (built ?? argumentOf(call, "config", 0));
  const maker = findMaker(config);
  const trainable = isTrial ? (call.args.items[0] ?? nodeAt(call.keywords, "trainable")) : call.callee;
  const isOwnClass =
    trainable?.kind === "unknown" && trainable.origin?.kind === "member" && trainable.origin.name === "algo_class";
  const name = nameAlgorithm(built || isOwnClass ? maker?.callee : trainable);
  if (!name || !config || findMaker(call.result) === call || (!isTrial && /Config$/.test(methodOf(call) ?? "")))
    return undefined;
  const settings = maker ? collectSettings(maker, call, program) : config;
  return ({ callee }, recorder) => readAlgorithm(name, settings, isTrial, callee, recorder);
}
