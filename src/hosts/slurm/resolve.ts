// Lays each submission over its script's directives. A job is a request only if the project describes a site.
import type { ResolveContext } from "../../carriers/plugin.js";
import { REQUEST, WITHOUT_WORKERS } from "../../model/fact.js";
import { append } from "../../model/lists.js";
import { SLURM_JOB, type SlurmJob } from "../batch/topics.js";
import { describeSizes, ON_ONE_MACHINE } from "../container/topics.js";
import { leastShareOf, readJob } from "./job.js";

function listJobs(context: ResolveContext): SlurmJob[] {
  const all = context.facts(SLURM_JOB);
  const headers = new Map<string | undefined, SlurmJob[]>();
  for (const job of all) if (job.source === "directives") append(headers, job.at.file.absolutePath, job);
  const submitted = new Set<string | undefined>();
  const plain = new Set<string | undefined>();
  const commands = all.flatMap((job) => {
    if (job.source !== "sbatch") return [];
    const file = job.script && context.load(job.script);
    const [header, ...components] = headers.get(file?.absolutePath) ?? [];
    (header && (job.options.length === 0 || components.length > 0) ? plain : submitted).add(file?.absolutePath);
    if (header)
      return job.options.length === 0 || components.length > 0
        ? []
        : { ...job, name: header.name, options: [...header.options, ...job.options], open: false };
    if (job.open && job.options.every(({ value }) => value === undefined)) return [];
    return file && !file.text.includes("#SBATCH") ? { ...job, open: false } : job;
  });
  const standsAlone = ({ source, at: { file } }: SlurmJob): boolean => {
    if (source === "directives") return plain.has(file.absolutePath) || !submitted.has(file.absolutePath);
    return source === "srun"
      ? !submitted.has(file.absolutePath) && !context.launchesOf(file).some(({ place }) => place === "job")
      : source !== "sbatch";
  };
  // A command whose script is not known may submit any, and give it its partition.
  const hasPartition = ({ options }: SlurmJob): boolean => options.some(({ text }) => /(^|\s)(-p|--part)/.test(text));
  const mayBeSteered = commands.some((job) => job.open && job.script?.value === undefined && hasPartition(job));
  const opened = (job: SlurmJob): SlurmJob =>
    mayBeSteered && job.source === "directives" && !hasPartition(job) ? { ...job, open: true } : job;
  return [...commands, ...all.filter(standsAlone).map(opened)];
}

export async function resolveRequests(context: ResolveContext): Promise<void> {
  const hasSite = ({ at }: SlurmJob): boolean =>
    Object.values(context.near(at, "slurm", ["slurm"])).some(({ length }) => length > 0);
  const all = context.facts(SLURM_JOB);
  if (!all.some(hasSite)) {
    for (const { options } of all) context.record(ON_ONE_MACHINE, describeSizes(leastShareOf(readJob(options, true))));
    return void (all[0] && context.record(WITHOUT_WORKERS, { at: all[0].at, host: "slurm" }));
  }
  const { makeRequest } = await import("./judge.js");
  for (const job of listJobs(context)) context.record(REQUEST, { ...makeRequest(job), form: job.form });
}
