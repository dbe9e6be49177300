import type { Engine } from "../engine.js";

export const spark: Engine = { title: "Spark", rules: [], readers: [] };
