import type { Usage } from "../../hosts/batch/topics.js";
import type { Problem } from "../../model/finding.js";
import type { Layer } from "../../model/layers.js";
import type { CardNeed } from "../../model/request.js";
import type { Located, Span } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import type { Word } from "../../model/word.js";
import type { Entry } from "../../value/node.js";
import type { DemandForm, FunctionGroup, ResourceEntry, ServiceAmount } from "./amounts.js";
import type { CardKey, RequestedTriplet } from "./card-key.js";
import type { NodeSpec } from "./node/pool.js";
import type { CustomResources, NodeSetting, NodeSettings } from "./node/settings.js";

/** What a `config.toml` or one `yr start` says about a node. */
export interface NodeLayer extends Layer<NodeSetting>, Pick<NodeSpec, "name" | "at" | "master"> {}

/** One `yr start`. Its settings lie over those of the file that `--config` names. */
export interface NodeLaunch extends NodeLayer {
  readonly config: Word | undefined;
  readonly command: Usage["command"];
  readonly container?: Usage["container"];
}

export const LAUNCHES: Topic<NodeLaunch> = { name: "openYuanrong launch", shared: true };
export const CONFIGS: Topic<NodeLayer> = { name: "openYuanrong config", shared: true };

/** A node's settings, once its layers are joined. */
export interface JoinedNode {
  /** The `idOf` of its pool. */
  readonly pool: string;
  readonly settings: NodeSettings;
}

export const NODE: Topic<JoinedNode> = { name: "openYuanrong node", shared: true };

export interface WrittenSetting {
  readonly setting: NodeSetting;
  /** The same file or command merges the agent into the proxy. */
  readonly merged: boolean;
  readonly custom?: CustomResources;
}

export const NODE_SETTING: Topic<WrittenSetting> = { name: "openYuanrong node setting" };

export type FaultyOverride =
  | { readonly kind: "broken"; readonly word: Word; readonly fault: Problem }
  | { readonly kind: "repeated"; readonly first: NodeSetting; readonly setting: NodeSetting };

export const FAULTY_OVERRIDE: Topic<FaultyOverride> = { name: "openYuanrong faulty override" };

/** A request's CPU, its memory, or a custom resource that is no triplet. */
export interface RequestedResource {
  readonly entry: ResourceEntry;
  readonly kind: "cpu" | "memory" | "custom";
  readonly form: DemandForm;
  /** Undefined if it is unknown or unusable. */
  readonly amount: number | undefined;
  /** It is a `disk` of 0 that gets its request refused. */
  readonly isEmptyDisk?: boolean;
}

export const RESOURCE: Topic<RequestedResource> = { name: "openYuanrong resource" };

/** An amount that nodes may limit by their settings, whatever they offer. */
export interface Size {
  readonly kind: "cpu" | "memory" | "disk";
  readonly amount: number;
  readonly at: Span;
}

export const SIZE: Topic<Size> = { name: "openYuanrong size", shared: true };

export interface LimitedSize extends Size {
  /** The settings of the nodes that may run it. */
  readonly nodes: readonly NodeSettings[];
  /** No other workers may. */
  readonly complete: boolean;
}

export const LIMITED_SIZE: Topic<LimitedSize> = { name: "openYuanrong limited size" };

/** The triplets of one request or bundle. */
export interface RequestedCards {
  readonly triplets: readonly RequestedTriplet[];
  /** The well-formed ones. */
  readonly keys: readonly CardKey[];
  /** There is no malformed or unreadable key, which could be one that seems to be missing. */
  readonly allKnown: boolean;
  /** openYuanrong checks which types stand together only for a function, and not for a bundle. */
  readonly inBundle: boolean;
}

export const CARDS: Topic<RequestedCards> = { name: "openYuanrong cards" };

/** What a request or a program says of a resource group or a function group. */
export type GroupFact =
  /** `beside` holds the keys outside the bundles that have resources. */
  | { readonly kind: "bundles"; readonly bundles: Entry; readonly beside: readonly Entry[] }
  | ({ readonly kind: "strategy" } & Located<string>)
  | ({ readonly kind: "function-group" } & FunctionGroup)
  /** A `bundle_index` that names none of its group's bundles. */
  | {
      readonly kind: "missing-bundle";
      readonly index: number;
      readonly at: Span;
      readonly bundles: number;
      readonly group: Span;
    };

export const GROUP: Topic<GroupFact> = { name: "openYuanrong group" };

/** A function's `cpu`, `memory` or custom resources in a services file. */
export interface ServiceKey {
  readonly entry: Entry;
  readonly read?: ServiceAmount;
}

export const SERVICE_KEY: Topic<ServiceKey> = { name: "openYuanrong service key" };

/** A need for cards whose chip pattern matches every model. */
export const MATCH_ALL: Topic<CardNeed> = { name: "openYuanrong match-all pattern", shared: true };

/** Such a need, in one cluster. */
export interface BroadNeed {
  readonly need: CardNeed;
  /** The cluster's models of the need's vendor, in order, each with a place that offers it. */
  readonly models: readonly (readonly [string, Span])[];
}

export const BROAD_NEED: Topic<BroadNeed> = { name: "openYuanrong broad need" };
