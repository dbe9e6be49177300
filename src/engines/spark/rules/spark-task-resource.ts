import type { Problem, Rule } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { clip, quote } from "../../../model/wording.js";
import { type Application, requested, type RequestedDevice, unlessSet } from "../settings/application.js";
import { shown } from "../settings/setting.js";
import { isTaskAmount } from "../slots.js";
import { APPLICATION } from "../topics.js";
import { onApplications } from "./certainty.js";

/** Spelling is compared only among this many names, so that time stays in line with the input. */
const MOST_NAMES = 50;

function unmet(application: Application, { name, at, count }: RequestedDevice): Problem[] {
  const { profile, resources } = application;
  const key = `spark.executor.resource.${name}.amount`;
  const message = `tasks ask for ${quote(name)}, but the executor has none`;
  const near = resources.executor.size <= MOST_NAMES ? nearest(name, resources.executor.keys()) : undefined;
  const other = near === name ? undefined : resources.executor.get(near ?? "");
  if (other) {
    const related = [{ at: other.at, message: `the executor has ${quote(other.name)}` }];
    return [{ at, message, related, help: `names must match exactly; ask for ${quote(other.name)}` }];
  }
  if (profile && !profile.taskOnly) {
    return [{ at, message, help: `add ${quote(name)} to the profile's executor; it inherits no custom resource` }];
  }
  const problem = { at, message, help: `set ${clip(key)} to ${Math.ceil(count)} or more` };
  // A task-only profile runs on the application's own executors, which a program leaves to whoever launches it.
  if (profile && application.scope === "partial") return [];
  return unlessSet(profile ? { ...application, scope: "partial" } : application, key, problem);
}

export const taskResource: Rule<Application> = onApplications({
  id: "spark-task-resource",
  on: APPLICATION,
  severity: "error",
  fixable: "unsafe",
  summary: "A task that needs a custom resource which the executor lacks, or has too little of",
  explanation:
    "Each resource that a task asks for needs an executor amount under exactly the same name, and at least as large. " +
    "A profile inherits no custom resource from the application, unless it has only task requests and dynamic " +
    "allocation is off. Checked against Spark 4.1.2.",
  *check(application) {
    const { resources, settings, profile, dynamic } = application;
    // A dotted name is cut short on both sides, and has its own finding.
    const unreadable = [...resources.executor.values()].some(({ amount }) => !amount);
    for (const resource of requested(application, "task")) {
      const { name, amount, count } = resource;
      if (!isTaskAmount(application, count)) continue;
      const offer = resources.executor.get(name)?.amount;
      const offered = offer ? settings.valueOf(offer) : settings.open || unreadable ? undefined : 0;
      if (profile?.taskOnly && dynamic) {
        const message = `with dynamic allocation, a profile that asks for ${quote(name)} per task needs it per executor too`;
        yield { at: resource.at, message, help: `add an executor request for ${quote(name)} to the profile` };
      } else if (offered === undefined || offered >= count) continue;
      else if (!offer || offered <= 0) yield* unmet(application, resource);
      else {
        yield {
          at: amount.at,
          message: `${shown(amount)} is more than the ${offered} that an executor has`,
          help: `raise ${clip(offer.name)} to ${count}, or ask for at most ${offered} per task`,
          related: [{ at: offer.at, message: `the executor has ${offered}` }],
        };
      }
    }
  },
});
