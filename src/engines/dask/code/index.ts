import type { Engine } from "../../engine.js";

export const code: Omit<Engine, "title"> = { rules: [], readers: [] };
