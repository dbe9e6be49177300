// A program that joins no cluster starts a node of its own, which has the cards of the place where it is launched.
import type { ResolveContext } from "../../carriers/plugin.js";
import { siteOf, usableDevices } from "../../launchers/sites.js";
import { POOL, REQUEST, SUPERSEDED } from "../../model/fact.js";
import { memoized } from "../../model/lists.js";
import { idOf, type Pool } from "../../model/pool.js";
import { lineOf, type SourceFile, stem } from "../../model/source.js";
import { ENGINE } from "./detect.js";
import { toPool } from "./node.js";

const JOINS = /\bray[\s\\]+(start|job|symmetric-run)|RAY_ADDRESS/;

export function giveOwnNodes(context: ResolveContext): void {
  const findNodes = memoized((file: SourceFile): Pool[] => {
    const launches = context.launchesOf(file);
    const nodes = launches.flatMap(({ at, command, container, place, link }): Pool | [] => {
      if (!command || link || place === "remote" || JOINS.test(at.file.text)) return [];
      const { pools, gaps } = context.near(at, ENGINE);
      const isAlone = pools.length + gaps.length === 0 || (command.job && !/\.sh\b/.test(at.file.text));
      const cards = isAlone && usableDevices({ site: siteOf(command, container, true) });
      if (!cards) return [];
      const assumption = place ? undefined : "if no Ray cluster is running on its machine";
      const resources = new Map([[cards.vendor ?? "GPU", { amount: cards.value, at: cards.at, assumption }]]);
      return { ...toPool({ name: `${stem(at.file)}:${lineOf(at)}`, at, head: true, resources }), linkedOnly: true };
    });
    if (nodes.length < launches.length) return [];
    // Launches with the same values share a verdict, which is that of the largest place.
    const cards = ({ resources }: Pool): number => Number(resources.get("NPU")?.amount ?? resources.get("GPU")?.amount);
    const largest = nodes.sort((a, b) => cards(b) - cards(a)).slice(0, 1);
    for (const node of largest) context.record(POOL, node);
    return largest;
  });
  for (const request of context.facts(REQUEST)) {
    const [node] = request.engine === ENGINE && request.localByDefault ? findNodes(request.at.file) : [];
    if (!node) continue;
    const reason = `${node.at.file.path}:${lineOf(node.at)} runs it, and it starts a node of its own there`;
    context.record(SUPERSEDED, request);
    context.record(REQUEST, {
      ...request,
      localByDefault: false,
      link: { kind: "ids", ids: [idOf(node)], at: node.at, reason },
    });
  }
}
