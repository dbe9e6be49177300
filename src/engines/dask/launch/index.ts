import type { Engine } from "../../engine.js";

export const launch: Omit<Engine, "title"> = { rules: [], readers: [] };
