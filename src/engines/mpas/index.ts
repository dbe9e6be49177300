import type { Engine } from "../engine.js";

export const mpas: Engine = { title: "MPAS-Analysis", rules: [], readers: [] };
