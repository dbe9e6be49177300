// Which files describe a Slurm site, and what each says of it. Every run loads this.
import type { Located, SourceFile, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Fields } from "../../syntax/batch/site.js";
import { holds, holdsAny, mentionsAny } from "../../syntax/clues.js";

// A prompt or a date may stand above a printout. Further down, it is only quoted by a program or a page.
const SINFO =
  /^(?:.*\r?\n){0,3}(?=.*\bPARTITION\b)(?=.*\b(NODES|NODELIST|HOSTNAMES)\b)(?!.*\bJOBID\b)[A-Z_:()/|\t ]+\r?\n/;
const SCONTROL = /^(?:.*\r?\n){0,3}\s*(\w+=[^\s"']* +\w+=|(Node|Partition)Name=)/;
const CONFIG = /^[ \t]*((Node|Partition)Name|SlurmctldHost)[ \t]*=|^Name=gpu\s.*File=/im;
/** A line that slurm.conf cannot have. */
const FOREIGN = /^#!|(?<!\\[ \t]*\r?\n)^[ \t]*(?![#\s]|include\s|\w+[ \t]*=)./im;

/** Which of Slurm's descriptions of a site a file is, if any. */
export function siteKind({ path, text }: SourceFile): "scontrol" | "sinfo" | "config" | undefined {
  const isSinfo = holds(text, "PARTITION") && SINFO.test(text);
  if (!isSinfo && !mentionsAny(text, ["NodeName", "PartitionName", "SlurmctldHost", "Name=gpu"])) return undefined;
  if (/\.(py|sh|md)$/.test(path)) return undefined;
  if (isSinfo) return "sinfo";
  if (holdsAny(text, ["CPUAlloc=", "CPUTot=", "TotalCPUs=", "AllocNodes=ALL Default="]))
    return SCONTROL.test(text) && /^(Node|Partition)Name=/m.test(text) ? "scontrol" : undefined;
  return CONFIG.test(text) && (path.endsWith(".conf") || !FOREIGN.test(text)) ? "config" : undefined;
}

/** The settings that some nodes, or a partition, have under the keys of slurm.conf. */
export interface Entry {
  readonly name: Located<string>;
  /** The nodes that it describes or holds. A partition's may be "ALL" or a node set. */
  readonly hosts: readonly string[];
  readonly fields: Fields;
}

/** What one file says of a site, with the files that it includes. */
export interface SitePart {
  readonly at: Span;
  readonly isPrintout: boolean;
  readonly nodes: readonly Entry[];
  readonly partitions: readonly Entry[];
  readonly nodeSets: readonly Entry[];
  /** The lines of gres.conf. One without hosts is for every node. */
  readonly devices: readonly Entry[];
  /** Absolute paths. */
  readonly included: readonly string[];
}

export const SITE_PART: Topic<SitePart> = { name: "part of a Slurm site", shared: true };
