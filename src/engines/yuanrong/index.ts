import type { Engine } from "../engine.js";

export const yuanrong: Engine = { title: "openYuanrong", rules: [], readers: [] };
