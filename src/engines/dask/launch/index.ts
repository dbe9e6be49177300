export { type WorkerCommand, workerCommand } from "./command.js";
export type { Launch } from "./launch.js";
export { type Launched, readLaunch } from "./read.js";
