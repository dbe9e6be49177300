import type { Movement, SinceBase } from "../../model/planning.js";
import type { SimulationResult } from "../../model/simulation.js";
import { formatNumber, plural } from "../../model/wording.js";
import { baseSentence, movementOf } from "../changes.js";
import { type Answer, money } from "./answers.js";

const arrow = ({ before, after }: Movement): string => `${formatNumber(before)} → ${formatNumber(after)}`;

function leftOverText({ leftOver: { before, after }, requests }: SinceBase, timed: boolean): string {
  const now = timed
    ? `${plural(after, "replica")} never ran`
    : `${plural(after, "replica is", "replicas are")} left over`;
  if (after + before === 0) return timed ? "everything runs" : "nothing is left over";
  if (after === before) return `${now}, ${requests.length > 0 ? "as many " : ""}as before`;
  return `${now}, ${after > before ? "up" : "down"} from ${formatNumber(before)}`;
}

/** What a change does to the simulation, if there is a base revision. */
export function changeAnswers({ sinceBase, base, timeline, plan, changes = [] }: SimulationResult): Answer[] {
  if (!sinceBase || !base) return [];
  const { worse, leftOver, requests, waitingAfterLoss, planCost } = sinceBase;
  const nameOf = ({ request, cluster }: { request: string; cluster: string | null }): string =>
    cluster === null ? request : `${request} [${cluster}]`;
  const rows = [
    ...requests.map((row) => [nameOf(row), `${timeline ? "never ran" : "left over"}: ${arrow(row)}`]),
    ...changes.map((row) => [nameOf(row), `capacity: ${movementOf(row)}`]),
  ];
  const cost = (amount: number | null): string => (amount === null ? "no plan" : money(amount));
  return [
    {
      tone: worse ? "bad" : leftOver.after > 0 ? "doubtful" : "good",
      headline: `${worse ? "Worse" : "No worse"} than the base: ${leftOverText(sinceBase, timeline !== undefined)}.`,
      details: [
        ...(waitingAfterLoss ? [`replicas that wait after the worst loss: ${arrow(waitingAfterLoss)}`] : []),
        ...(planCost ? [`the plan's ${plan?.measure}: ${cost(planCost.before)} → ${cost(planCost.after)}`] : []),
        baseSentence(base).replace(/^S(.*)\.$/, "s$1"),
      ],
      remarks: [],
      ...(rows.length > 0 && {
        table: { title: "What changed", columns: [{ head: "Request" }, { head: "Change" }], rows },
      }),
    },
  ];
}
