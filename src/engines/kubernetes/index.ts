import type { Engine } from "../engine.js";

export const kubernetes: Engine = { title: "Kubernetes", rules: [], readers: [] };
