import type { Highs, Model } from "highs";
import { sum } from "../../model/lists.js";
import type { Meter } from "../search.js";

/** Numbers whose weighted sum is to be as large as the constraints allow. */
export interface IntegerProgram {
  readonly variables: ProgramVariable[];
  readonly constraints: { readonly terms: readonly Term[]; readonly least?: number; readonly most?: number }[];
}

/** A variable is a whole number from 0 that gains nothing, unless it says otherwise. */
interface ProgramVariable {
  readonly least?: number;
  readonly most: number;
  readonly gain?: number;
  readonly fractional?: boolean;
}

export type Term = [variable: number, factor: number];

export const emptyProgram = (): IntegerProgram => ({ variables: [], constraints: [] });
export const addVariable = ({ variables }: IntegerProgram, variable: ProgramVariable): number =>
  variables.push(variable) - 1;

/** Demands that the sum of some terms is at most 0. */
export function capSum({ constraints }: IntegerProgram, ...terms: Term[]): void {
  constraints.push({ terms, most: 0 });
}

export interface Solution {
  /** The best that was found, if any was. */
  readonly values?: readonly number[];
  /** It is proved that no solution gains more. -Infinity proves that there is none. */
  readonly bound: number;
  /** Where no variable is whole, by constraint: what raising its `least` by one would cost. */
  readonly prices?: readonly number[];
}

/** Beyond this the solver's tolerances are no longer small beside 1. */
const LARGEST_NUMBER = 1e9;
/** What it costs to set up a search, however small. */
const STEPS_TO_START = 500_000;

let loading: Promise<Highs> | undefined;

async function load(): Promise<Highs> {
  const module = await import("highs");
  const loader = module.default as unknown as typeof module.default.default;
  return loader({ print: () => undefined, printErr: () => undefined });
}

/** Hands a program to HiGHS, for as long as `use` takes. */
export async function withModel<Result>(
  { variables, constraints }: IntegerProgram,
  use: (model: Model, highs: Highs) => Result,
): Promise<Result> {
  const terms = constraints.flatMap((constraint) => constraint.terms);
  const starts = [0];
  for (const constraint of constraints) starts.push((starts.at(-1) ?? 0) + constraint.terms.length);
  const size = { numCols: variables.length, numRows: constraints.length };
  const highs = await (loading ??= load());
  const { objectiveSense, variableType } = highs.constants;
  const model = highs.createModel();
  try {
    model.options.set({ output_flag: false });
    model.passModel({
      ...size,
      sense: objectiveSense.maximize,
      colCost: variables.map(({ gain }) => gain ?? 0),
      colLower: variables.map(({ least }) => least ?? 0),
      colUpper: variables.map(({ most }) => most),
      rowLower: constraints.map(({ least }) => least ?? -Infinity),
      rowUpper: constraints.map(({ most }) => most ?? Infinity),
      matrix: { ...size, format: "csr", starts, indices: terms.map(([at]) => at), values: terms.map(([, by]) => by) },
      ...(variables.some(({ fractional }) => !fractional) && {
        integrality: variables.map(({ fractional }) => (fractional ? variableType.continuous : variableType.integer)),
      }),
    });
    return use(model, highs);
  } finally {
    model.dispose();
  }
}

/** The same program, with no need for whole numbers. */
export function relaxed({ variables, constraints }: IntegerProgram): IntegerProgram {
  return { variables: variables.map((variable) => ({ ...variable, fractional: true })), constraints };
}

/**
 * Solves with HiGHS. `work` bounds the pivots, branches and checkpoints of its search. There is no time limit, so the
 * answer does not depend on the machine.
 */
export async function solve(program: IntegerProgram, work: number, meter: Meter): Promise<Solution> {
  const { variables, constraints } = program;
  if (variables.some(({ most }) => most > LARGEST_NUMBER && most < Infinity)) return { bound: Infinity };
  if (constraints.some(({ least = 0 }) => least > LARGEST_NUMBER)) return { bound: Infinity };
  if (variables.length === 0) {
    return constraints.some(({ least = 0 }) => least > 0) ? { bound: -Infinity } : { values: [], bound: 0 };
  }
  const size = 100 + sum(constraints, ({ terms }) => terms.length);
  const linear = variables.every(({ fractional }) => fractional);
  return withModel(program, (model, { constants: { callbackType, modelStatus } }) => {
    const nodes = Math.max(10, Math.floor(work / size / 50));
    model.options.set({ mip_max_nodes: nodes, mip_rel_gap: 0 });
    if (linear) model.options.set({ simplex_iteration_limit: Math.min(1e9, Math.max(1000, Math.floor(work / size))) });
    let checkpoints = 0;
    model.run({
      [callbackType.mipInterrupt]: (event) => {
        if (++checkpoints > nodes * 2) event.interrupt();
      },
    });
    const pivots = Math.max(0, Number(model.info.get("simplex_iteration_count")));
    meter.steps += STEPS_TO_START + size * (linear ? 100 : 2000) + pivots * (2000 + size / 2) + checkpoints * 20_000;
    const status = model.getModelStatus();
    if (status === modelStatus.infeasible) return { bound: -Infinity };
    const values = Array.from(model.getSolution().colValue, (value, at) =>
      variables[at]?.fractional ? value : Math.round(value) + 0,
    );
    const stopped = linear || checkpoints === 0 ? NaN : Number(model.info.get("mip_dual_bound"));
    const bound =
      status === modelStatus.optimal ? model.getObjectiveValue() : Number.isFinite(stopped) ? stopped : Infinity;
    const prices = linear ? Array.from(model.getSolution().rowDual, (dual) => -dual) : undefined;
    const isMet = constraints.every(({ terms, least = -Infinity, most = Infinity }) => {
      const total = sum(terms, ([variable, factor]) => factor * (values[variable] ?? NaN));
      return total >= least - 1e-4 && total <= most + 1e-4;
    });
    return isMet ? { values, bound, prices } : { bound };
  });
}
