// The tables of the commands that start workers.
import { pythonFloat, pythonInt } from "../../../syntax/python/numbers.js";
import { refine, type Setting, type Table } from "../../../settings/table.js";
import { deviceSize, DURATION, generatedRows, SIZE_WORDS } from "../tables.js";
import { parseMemoryLimit } from "./values.js";

/** The whole number that comes nearest to what a CPU amount such as `1.5` or `500m` asks for. */
function roundedUp(text: string): number {
  const cpus = /^\d+m$/.test(text) ? parseInt(text) / 1000 : (pythonFloat(text) ?? 1);
  return Number.isFinite(cpus) ? Math.max(1, Math.ceil(cpus)) : 1;
}

function adviseOnMemory(text: string): string {
  const percent = /^(\d{1,3})%$/.exec(text)?.[1];
  if (percent) return `write the share as a fraction: ${Number(percent) / 100}`;
  if (text.toLowerCase() === "auto") return "write auto in lower case";
  return /^(none|false|off)$/i.test(text) ? "write 0 for no limit" : "write a size such as 4GiB";
}

const SIZES: Readonly<Record<string, Setting>> = {
  "--nthreads": { least: 0, help: (text) => `write a whole number of threads, such as ${roundedUp(text)}` },
  "--memory-limit": {
    unit: { name: "a size, a fraction, 0 or auto", parse: (text) => parseMemoryLimit(text) && 0, help: adviseOnMemory },
  },
};

/** Other releases have other options, so one that is near none of these counts only if it is about a size. */
function commandTable(name: string, title: string, rows: Setting): Table {
  const rules = { key: "dask-worker-arguments", conflict: "dask-worker-arguments", other: "dask-worker-values" };
  // These are the names that other tools, or Dask's Python classes, have for an option.
  const misplaced = {
    "--threads": "write --nthreads",
    "--threads-per-worker": "write --nthreads",
    "--memory": "write --memory-limit",
    ...rows.misplaced,
  };
  const dialect = { readBy: "Dask", noun: "option", converts: true, partial: true, subject: SIZE_WORDS, rules };
  return refine(refine(generatedRows(name), { fields: SIZES }), { ...dialect, title, ...rows, misplaced });
}

const ONE_FOR_EACH_GPU = "remove it; dask-cuda starts one process for each visible GPU";

/** The rows by hand follow `main` of distributed/cli/dask_worker.py, and `RMMSetup` of dask-cuda. */
export const COMMANDS = {
  worker: commandTable("worker", "dask worker", {
    subject: /^/,
    misplaced: { "--processes": "write --nworkers" },
    fields: {
      "--nworkers": {
        also: ["auto"],
        unit: {
          name: "auto or a whole number other than 0",
          parse: (text) => pythonInt(text) || undefined,
          help: (text) => `write a whole number of processes, such as ${roundedUp(text)}`,
        },
      },
      "--death-timeout": DURATION,
      "--lifetime": DURATION,
      "--lifetime-stagger": DURATION,
      "--host": { excludes: ["--listen-address"] },
      "--worker-port": { excludes: ["--listen-address"] },
      "--contact-address": { needs: ["--listen-address"] },
    },
  }),
  cuda: commandTable("cuda", "dask cuda worker", {
    misplaced: { "--nworkers": ONE_FOR_EACH_GPU, "--nprocs": ONE_FOR_EACH_GPU },
    fields: {
      "--death-timeout": DURATION,
      "--device-memory-limit": deviceSize("limit"),
      "--rmm-pool-size": { ...deviceSize("pool"), atMost: ["--rmm-maximum-pool-size"] },
      "--rmm-maximum-pool-size": deviceSize("pool"),
      "--rmm-release-threshold": { ...deviceSize("threshold"), needs: ["--rmm-async"] },
      "--rmm-managed-memory": { excludes: ["--rmm-async"] },
    },
  }),
  mpi: commandTable("mpi", "dask-mpi", {}),
  ssh: commandTable("ssh", "dask ssh", { others: ["--nprocs"] }),
};
