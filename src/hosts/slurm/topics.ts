import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Fields } from "../../syntax/batch/site.js";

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
