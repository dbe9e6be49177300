import { append, memoized } from "../model/lists.js";
import { type Gap, idOf, type Pool } from "../model/pool.js";
import { compareSpans } from "../model/source.js";
import {
  ancestorsOf,
  type FileScope,
  type InScope,
  isHiddenFrom,
  isLentTo,
  ownerOf,
  sharedUnder,
} from "./file-scope.js";

export type Workers = InScope<Pool | Gap>;

/** Some pools and gaps, in the order of their files and lines. */
export interface Reached {
  /** The folder under which they were found. */
  readonly folder: string;
  readonly members: readonly Workers[];
  readonly served: readonly Pool[];
  readonly gaps: readonly Gap[];
}

/** Which workers are looked for. Searches with one key accept the same ones, and share their answers. */
export interface Search {
  readonly key: string;
  readonly accepts: (workers: Pool | Gap) => boolean;
  /** A name or an address picks them out, so their folders only decide among namesakes. */
  readonly isByName?: boolean;
}

export function isPool(workers: Pool | Gap): workers is Pool {
  return "resources" in workers;
}

export function reached(folder: string, members: readonly Workers[]): Reached {
  const subjects = members.map(({ subject }) => subject);
  return { folder, members, served: subjects.filter(isPool), gaps: subjects.filter((one): one is Gap => !isPool(one)) };
}

export const NOTHING = reached("", []);

export function inOrder(members: Iterable<Workers>): Workers[] {
  return [...new Set(members)].sort((a, b) => compareSpans(a.subject.at, b.subject.at));
}

const hostOf = ({ subject }: Workers): string => subject.host ?? "workers";

/** Where a project has several Kubernetes clusters, pods that miss the shared one may be meant for another. */
const asOtherCluster = memoized(({ subject: { at, engine, host }, scope }: Workers): Workers => {
  const reason = `it may be meant for another cluster, such as that of ${at.file.path}`;
  return { subject: { at, engine, host, reason }, scope };
});

/** Pools and gaps, found by where a request stands. */
export class Reach {
  /** Each is under its own folder, and under those above it that it may serve. */
  private readonly byFolder = new Map<string, Workers[]>();
  private readonly byOwner = new Map<string, Workers[]>();
  private readonly byId = new Map<string, Workers[]>();
  private members: Set<Workers> | undefined;
  private readonly answers = new Map<string, Reached | undefined>();

  /** `all` is in the order of the files and lines. */
  constructor(readonly all: readonly Workers[]) {
    for (const workers of all) {
      const { folder, privateTo } = workers.scope;
      for (const above of ancestorsOf(folder)) {
        append(this.byFolder, above, workers);
        if (above === privateTo) break;
      }
    }
  }

  private remember(question: string, from: FileScope, find: () => Reached | undefined): Reached | undefined {
    const { cloud, island, privateTo, isOwnFormat, isTest, isTestSetup, path } = from;
    const key = [question, cloud, island, privateTo, isOwnFormat, (isTest || isTestSetup) && path].join("\0");
    if (!this.answers.has(key)) this.answers.set(key, find());
    return this.answers.get(key);
  }

  private among(list: readonly Workers[] | undefined, from: FileScope, { accepts }: Search): Workers[] {
    return list?.filter(({ subject, scope }) => accepts(subject) && !isHiddenFrom(from, scope)) ?? [];
  }

  /**
   * What serves beside the nearest pools: those that their owner shares among its environments, and hosts of another
   * kind that are its own or everybody's, such as `infra/nodes.yaml`.
   */
  private alongside(folder: string, nearest: readonly Workers[], from: FileScope, search: Search): Workers[] {
    if (folder === "" || nearest.some(({ scope }) => scope.privateTo !== undefined)) return [];
    if (this.byOwner.size === 0)
      for (const workers of this.byFolder.get("") ?? []) append(this.byOwner, ownerOf(workers.scope.folder), workers);
    const hosts = new Set(nearest.map(hostOf));
    const inEnvironment = nearest.every(({ scope }) => scope.environment && !scope.environment.byName);
    return ancestorsOf(ownerOf(folder)).flatMap((owner, height) => {
      const found = this.among(this.byOwner.get(owner), from, search).filter(
        (one) => !hosts.has(hostOf(one)) || (height === 0 && inEnvironment && !one.scope.environment),
      );
      for (const one of found) hosts.add(hostOf(one));
      return found;
    });
  }

  private under(folder: string, from: FileScope, search: Search): Reached | undefined {
    const all = this.among(this.byFolder.get(folder), from, search);
    const members = search.isByName ? all : sharedUnder(folder, all).filter((one) => isLentTo(from, one));
    if (members.length === 0) return undefined;
    const kept = new Set(members);
    const other = all.find((one) => one.subject.host === "kubernetes" && !kept.has(one));
    const more = this.alongside(folder, members, from, search).concat(other ? asOtherCluster(other) : []);
    return reached(folder, more.length > 0 ? inOrder(members.concat(more)) : members);
  }

  /** The workers under the nearest folder above a file that has any for it. */
  nearest(from: FileScope, search: Search): Reached | undefined {
    for (const folder of ancestorsOf(from.folder).filter((one) => this.byFolder.has(one))) {
      const found = this.remember(`${folder}\0${search.key}`, from, () => this.under(folder, from, search));
      if (found) return found;
    }
    return undefined;
  }

  /** All that are not private to another part of the project. */
  visible(from: FileScope, search: Search): Reached | undefined {
    return this.remember(`\0visible\0${search.key}`, from, () => {
      const each = ancestorsOf(from.privateTo ?? "").map((folder) =>
        this.among(this.byFolder.get(folder), from, search),
      );
      return reached("", each.length > 1 ? inOrder(each.flat()) : each.flat());
    });
  }

  /** How many would serve, wherever they are. */
  count({ key, accepts }: Search): number {
    const find = (): Workers[] => this.all.filter(({ subject }) => accepts(subject));
    return this.remember(`\0all\0${key}`, { path: "", folder: "" }, () => reached("", find()))?.members.length ?? 0;
  }

  has(workers: Workers): boolean {
    return (this.members ??= new Set(this.all)).has(workers);
  }

  withId(id: string): readonly Workers[] {
    if (this.byId.size === 0)
      for (const workers of this.all) if (isPool(workers.subject)) append(this.byId, idOf(workers.subject), workers);
    return this.byId.get(id) ?? [];
  }
}
