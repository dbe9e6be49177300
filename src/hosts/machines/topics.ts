import type { LabelRequirement, Taint } from "../../model/constraints.js";
import type { Pool } from "../../model/pool.js";
import { type Located, type SourceFile, type Span, spanOf } from "../../model/source.js";
import type { Topic } from "../../model/topic.js";
import { holdsAny } from "../../syntax/clues.js";
import type { Machine } from "./lookup.js";

/** Kubernetes nodes that are started from a choice of machine types: eksctl's node group, or Karpenter's pool. */
export interface NodeGroup {
  readonly name: string;
  readonly at: Span;
  /** The known types that it may start, and where they are chosen. */
  readonly machines: readonly Machine[];
  readonly typesAt: Span;
  /** Why it may start others too. */
  readonly open: string | undefined;
  /** It names neither types nor families, so it also starts those that the table lacks, if they are no larger. */
  readonly takesAnyFamily?: boolean;
  /** What its nodes' labels must meet. A label that it sets is a requirement with one value. */
  readonly requirements: readonly LabelRequirement[];
  /** Labels that it sets to a value which cannot be read. A placeholder stands for any label, and `a.io/` for a domain's. */
  readonly unreadLabels: readonly string[];
  readonly taints: readonly Taint[];
  /** The most nodes; undefined if that is not stated. */
  readonly replicas: number | undefined;
}

/** A group, with the pools that stand for it until the pods' selectors are known. */
export const NODE_GROUP: Topic<{ readonly group: NodeGroup; readonly pools: readonly Pool[] }> = {
  name: "node group",
  shared: true,
};

/** A machine type, wherever it is named. */
export const MACHINE_NAME: Topic<Located<string>> = { name: "machine type's name" };

const NAMED_TYPE =
  /(?:instance|machine|node|vm)[_-]?(?:type|size)\w*["']?[ \t]*(?::[-=]|[:= ])[ \t]*["']?(?=[a-z][a-z_.-]*\d)([\w.-]*\w)(?=["'\s,;)}\]]|$)/gi;

/** A word that can hardly be anything else, as in a list: `m5.2xlarge` and `n2-highmem-8`, give or take a slip. */
const SHAPED_TYPE =
  /(?<=["'\s=[,])([a-z]\d[a-z]{0,4}(?:\.\d*x?l[a-z]{2,6}|-(?:sta|hig)[a-z]{3,6}-\d+))(?=["'\s,;)}\]]|$)/g;

/** Such words, and the values of keys, options and variables like `instanceType`, outside comments, whoever takes them. */
export function listMachineNames(file: SourceFile): Located<string>[] {
  const patterns = holdsAny(file.text, ["lar", "-sta", "-hig"]) ? [NAMED_TYPE, SHAPED_TYPE] : [NAMED_TYPE];
  return patterns
    .flatMap((pattern) => [...file.text.matchAll(pattern)])
    .flatMap(({ 0: whole, 1: value = "", index }) => {
      const end = index + whole.length;
      const isComment = /(#|\/\/ )[^\n]*$/.test(file.text.slice(Math.max(0, index - 200), index));
      // People make labels and names of a type with a dash for its dot. Only AWS's own key cannot hold one.
      const isLabel = /^[a-z\d]+(-flex)?[-_]?[a-z\d]*$/i.test(value) && !whole.startsWith("InstanceType");
      // Other clouds, and OpenStack, have families of their own with AWS's sizes.
      const isForeign = /\.(\d*x)?large$/.test(value) && !/aws|amazon|ec2|eks|emr|InstanceType/i.test(file.text);
      return isComment || isLabel || isForeign ? [] : { value, at: spanOf(file, end - value.length, end) };
    });
}
