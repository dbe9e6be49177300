// The rules on launches. Too few devices is `unplaceable`, as for any request.
import type { AnyRule, Rule } from "../model/finding.js";
import type { Topic } from "../model/topic.js";
import { clip, listOf, plural } from "../model/wording.js";
import { isExact } from "./settings.js";
import { DEVICE_USE, DIVISION, NPUS_AS_GPUS, type Size } from "./topics.js";

type SubjectOf<Some> = Some extends Topic<infer Subject> ? Subject : never;

function show({ value, text }: Size): string {
  return text === "" ? `the default of ${value}` : / [×+÷] /.test(text) ? `${text} = ${value}` : text;
}

/** The most that divisors are looked for up to. */
const MOST_LISTED = 1024;

const parallelSizes: Rule<SubjectOf<typeof DIVISION>> = {
  id: "parallel-sizes",
  on: DIVISION,
  severity: "error",
  crossFile: true,
  summary: "Sizes of a launch that must divide or equal each other, and do not",
  explanation:
    "A framework splits its processes into groups of equal size, and stops at the start if they do not come out " +
    "even: tensor, pipeline and context parallel sizes must divide the number of cards, and roles that share cards " +
    "must be of one size. Lightning also refuses a Slurm job whose tasks or nodes are not its own. " +
    "docs/launchers.md has the version of each framework. It is a warning where a size may yet be overridden.",
  *check({ title, whole, part, exactly }) {
    // The known factors of a divisor must divide by themselves.
    if (!isExact(whole) || part.value === 0 || (exactly && !isExact(part))) return;
    if (exactly ? whole.value === part.value : whole.value % part.value === 0) return;
    const assumption = whole.assumption ?? part.assumption;
    const [first, other] = part.parts.length > 0 ? [part, whole] : [whole, part];
    const divisors = Array.from({ length: Math.min(whole.value, MOST_LISTED) }, (_, index) => index + 1)
      .filter((one) => whole.value % one === 0)
      .map(String);
    yield {
      at: first.at,
      message: `the launch of ${title} would fail: ${show(part)} ${exactly ? "must equal" : "does not divide"} ${show(whole)}${assumption ? ` (${assumption})` : ""}`,
      related: other.text ? [{ at: other.at, message: `this comes to ${other.value}` }] : [],
      help: exactly
        ? "make the two the same"
        : `make the first come to ${listOf(divisors.slice(0, 8), "or")}, or the second to a multiple of ${part.value}`,
      severity: assumption ? "warning" : undefined,
    };
  },
};

const idleDevices: Rule<SubjectOf<typeof DEVICE_USE>> = {
  id: "idle-devices",
  on: DEVICE_USE,
  severity: "warning",
  crossFile: true,
  summary: "Cards that a container or a batch job holds, and its launch never uses",
  explanation:
    "A launcher uses as many cards as its sizes come to, however many it is given: vLLM uses one unless it is told " +
    "otherwise. The rest are kept from other jobs, and paid for. The rule is silent where anything else runs " +
    "beside the launch, or where a size cannot be read.",
  *check({ title, used, held }) {
    if (used.value >= held.value || used.assumption) return;
    const card = held.vendor ?? "GPU";
    yield {
      at: held.at,
      message: `${plural(held.value, card)} are held, and ${title} uses only ${used.value}`,
      label: `${held.value - used.value} would be idle`,
      related: [{ at: used.at, message: show(used) }],
      help: `ask for ${plural(used.value, card)}, or raise the launch's sizes to use ${held.value}`,
    };
  },
};

const npusAsGpus: Rule<SubjectOf<typeof NPUS_AS_GPUS>> = {
  id: "npus-as-gpus",
  on: NPUS_AS_GPUS,
  severity: "warning",
  summary: "Ascend cards that are declared to Ray as GPUs",
  explanation:
    "Ray 2.52 counts Ascend cards as the resource `NPU`, and sets `ASCEND_RT_VISIBLE_DEVICES` only for those. vLLM " +
    "on Ascend, verl and MindSpeed-RL ask for `NPU`, so they wait for ever on a node that offers only `GPU`.",
  *check({ gpus, evidence }) {
    yield {
      at: gpus.at,
      message: "this node's cards are NPUs, and Ray is told that they are GPUs",
      related: [{ at: evidence, message: "these are Ascend cards" }],
      help: `frameworks on Ascend ask for "NPU": in place of --num-gpus, give --resources='{"NPU": ${clip(gpus.text)}}'`,
    };
  },
};

const launcherOption: AnyRule = {
  id: "launcher-option",
  severity: "warning",
  summary: "An option of a launch that is one slip from a count of devices or nodes",
  explanation:
    "A launcher refuses an option that it does not know, or passes over it and takes its default. Only the options " +
    "that size a launch are known here, and a fork may have others, so this is a warning.",
};

export const RULES: readonly AnyRule[] = [launcherOption, parallelSizes, idleDevices, npusAsGpus];
