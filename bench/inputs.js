import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PER_FOLDER = 1000;

function writeMany(directory, count, fileOf) {
  for (let index = 0; index < count; index++) {
    const folder = join(directory, `d${Math.floor(index / PER_FOLDER)}`);
    if (index % PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    const [extension, text] = fileOf(index);
    writeFileSync(join(folder, `f${index}.${extension}`), text);
  }
}

/** Twelve-line worker files, all different. */
export function workerFiles(directory, count) {
  writeMany(directory, count, (index) => [
    "yaml",
    `name: pool-${index}\nreplicas: ${1 + (index % 8)}\nnthreads: ${2 ** (index % 5)}\nresources:\n  gpu: ${index % 9}\n` +
      `  memory_gb: ${16 + (index % 240)}\n  cpu_cores: ${4 + (index % 60)}\nworker:\n  memory:\n    target: 0.6\n` +
      `    spill: 0.7\n    pause: 0.8\n`,
  ]);
}
