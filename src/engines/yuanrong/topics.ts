import type { Usage } from "../../hosts/batch/topics.js";
import type { Layer } from "../../model/layers.js";
import type { CardNeed } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Word } from "../../model/word.js";
import type { Entry } from "../../value/node.js";

/** What a `config.toml` or one `yr start` says about a node. Each setting's `name` is its whole dotted key. */
export interface NodeLayer extends Layer<Entry>, Partial<Pick<Usage, "command" | "container">> {
  readonly name: string;
  readonly at: Span;
  readonly master?: boolean;
  /** The file that `--config` names, which these settings lie over. */
  readonly config?: Word;
}

export const LAUNCHES: Topic<NodeLayer> = { name: "openYuanrong launch", shared: true };
export const CONFIGS: Topic<NodeLayer> = { name: "openYuanrong config", shared: true };

export type NodeSettings = ReadonlyMap<string, Entry>;

/** A node's settings, once its layers are joined, with the `idOf` of its pool. */
export const NODE: Topic<readonly [string, NodeSettings]> = { name: "openYuanrong node", shared: true };

/** An amount that nodes may limit by their settings, whatever they offer. */
export const SIZE: Topic<Located<number> & { readonly kind: "cpu" | "memory" | "disk" }> = {
  name: "openYuanrong size",
  shared: true,
};

/** A need for cards whose chip pattern matches every model. */
export const MATCH_ALL: Topic<CardNeed> = { name: "openYuanrong match-all pattern", shared: true };
