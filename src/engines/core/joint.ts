import type { Engine } from "../engine.js";

/** The rules about several requests at once. */
export const joint: Pick<Engine, "rules" | "review"> = { rules: [] };
