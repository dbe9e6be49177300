import type { Engine } from "../../engine.js";
import { JOBQUEUE_RULES, jobqueueReader } from "./jobqueue/reader.js";
import { LAUNCH_RULES } from "./read.js";

export { mayLaunchWorker, type WorkerCommand, workerCommand } from "./command.js";
export type { Launch } from "./launch.js";
export { type Launched, readLaunch } from "./read.js";

export const launch: Omit<Engine, "title"> = { rules: [...LAUNCH_RULES, ...JOBQUEUE_RULES], readers: [jobqueueReader] };
