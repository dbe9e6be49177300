// What the readers of launches record, for the step that joins them with their devices and for the rules.
import type { Vendor } from "../model/pool.js";
import type { Request } from "../model/request.js";
import type { Located, Span } from "../model/source.js";
import type { Topic } from "../model/topic.js";
import type { Word } from "../model/word.js";
import type { BatchJob } from "../syntax/batch/amounts.js";

/** The ends of the names of options and keys that count devices or nodes, as a pattern. */
export const DEVICE_COUNT = String.raw`(?:n|num)[-_]?(?:[gn]pus?|nodes|devices)|[gn]pus(?:[-_]?per[-_]?[a-z]+)?|nproc[-_]per[-_]node|(?<=trainer\.|\s)devices|(?:tensor|pipeline)[-_]?(?:model[-_])?parallel(?:[-_]?size)?|(?:tp|world)[-_]size`;

/** A count, and how it comes about. */
export interface Size extends Located<number> {
  /** As in "--tensor-parallel-size 4 × --pipeline-parallel-size 2". It is empty for a default of 1. */
  readonly text: string;
  /** Every place that it rests on. */
  readonly parts: readonly Span[];
  /** Why it may be more than `value`. */
  readonly unknown?: string;
  /** The launcher takes all the devices that it finds, and `value` is the least that will do. */
  readonly takesAll?: boolean;
  /** What must hold for it to be right: "if its further arguments leave that as it is". */
  readonly assumption?: string;
}

/** Two sizes that a launcher refuses unless `part` divides `whole`. */
export interface Division {
  readonly whole: Size;
  readonly part: Size;
  /** They must be equal. */
  readonly exactly?: boolean;
}

/** What one launch asks for. */
export interface Demand {
  /** Its devices are those of its own node, or of a Ray cluster. With "either", Ray's are the second choice. */
  readonly on: "node" | "ray" | "either";
  /** On each of `nodes`. Without those, Ray may take them from any nodes. */
  readonly devices: Size;
  readonly nodes?: Size;
  /** The only kind of card that it asks for. Otherwise it takes the kind that it is built for. */
  readonly vendor?: Vendor;
  /** It stays on its node, and could have been told to use Ray. */
  readonly knowsRay?: boolean;
  /** Ray reserves at least one CPU with each device. */
  readonly takesCpus?: boolean;
  /** What it shows its processes, in place of what its variables show it. */
  readonly visible?: Site["visible"];
  /** Something else must start a copy of it on each node. */
  readonly startedOnEachNode?: boolean;
  /** Under Slurm, each of its processes is a task of the job. */
  readonly usesTasks?: boolean;
  readonly divisions?: readonly Division[];
}

/** The devices that one thing leaves a command on its node. */
export interface Devices extends Located<number> {
  /** Undefined if it does not say, as a batch system does not. */
  readonly vendor?: Vendor;
  /** As in "CUDA_VISIBLE_DEVICES" or "container". */
  readonly source: string;
  readonly origin?: string;
  /** Those of a variable, by number. */
  readonly ids?: readonly number[];
}

/** The place where a command runs. */
export interface Site {
  /** What its variables show it. Null if they are set to something that says nothing. */
  readonly visible?: Devices | null;
  /** What its container, job or step holds. */
  readonly held?: Devices;
  readonly job?: BatchJob;
  /** How many pods start together with its own, itself included. Infinity if that is not known. */
  readonly gang?: Pick<Size, "value" | "at">;
  /** The program that starts it on the job's nodes, such as "srun". */
  readonly spreadBy?: string;
  /** What its image or its variables say that it is built for. */
  readonly builtFor?: Vendor;
  /** Nothing else there is seen to use devices. */
  readonly alone?: boolean;
  /** It is sent to a Ray cluster, so the devices of the machine that sends it do not count. */
  readonly sent?: Pick<Request, "link" | "ifUnlinked">;
}

export interface Launch extends Demand {
  readonly title: string;
  readonly at: Span;
  /** Undefined for a config by itself, which a launch may yet change. */
  readonly site?: Site | undefined;
  /** The absolute paths of the configs that it was read with. */
  readonly configs?: readonly string[];
}

export const LAUNCH: Topic<Launch> = { name: "launch", shared: true, asks: true };
/** A key that looks like a count of devices, in a config or a command that no row knows. */
export const UNKNOWN_COUNT: Topic<{ readonly at: Span; readonly reason: string; readonly inCommand?: true }> = {
  name: "count that no row knows",
  shared: true,
};
/** The `--num-gpus` of a Ray node whose cards are Ascend's. */
export const NPUS_AS_GPUS: Topic<{ readonly gpus: Word; readonly evidence: Span }> = {
  name: "NPUs declared as GPUs",
  shared: true,
};
export const DIVISION: Topic<Division & Pick<Launch, "title">> = { name: "division of a launch" };
export const DEVICE_USE: Topic<{ title: string; used: Size; held: Omit<Devices, "source"> }> = { name: "device use" };

/** A keyword by which a library sizes the workers that it asks an engine for. */
export const SIZE_KEYWORD = /\b(?:(?:num_)?[cg]pus_per_(?:actor|worker)|executor_(?:cores|memory)|client_resources)=/;
