import type { Engine } from "../engine.js";
import { configReader } from "./reader.js";
import { review } from "./review.js";
import { mpasIgnoredOption } from "./rules/mpas-ignored-option.js";
import { mpasInterpolation } from "./rules/mpas-interpolation.js";
import { mpasNoSection } from "./rules/mpas-no-section.js";
import { mpasRange } from "./rules/mpas-range.js";
import { mpasThreads } from "./rules/mpas-threads.js";
import { mpasType } from "./rules/mpas-type.js";

export const mpas: Engine = {
  title: "MPAS-Analysis",
  rules: [mpasType, mpasRange, mpasNoSection, mpasInterpolation, mpasIgnoredOption, mpasThreads],
  readers: [configReader],
  review,
};
