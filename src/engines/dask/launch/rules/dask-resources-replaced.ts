import type { Rule } from "../../../../model/finding.js";
import { listOf, quote } from "../../../../model/wording.js";
import type { Word } from "../../../../syntax/shell/word.js";
import type { ParsedLaunch } from "../launch.js";

export const resourcesReplaced: Rule<ParsedLaunch> = {
  id: "dask-resources-replaced",
  severity: "warning",
  summary: "Resources that a later `--resources` replaces",
  explanation:
    "Nothing adds up. Of several `--resources` options the worker keeps the last, of a name that is repeated inside " +
    "one it keeps the last, and the option replaces every resource from variables and config files. " +
    "Checked against distributed 2026.8.0.",
  *check({ args, items, environment }) {
    const flags = args.options.get("--resources") ?? [];
    const winner = flags.at(-1);
    if (!winner) return;
    const related = [{ at: winner.name.at, message: "only this one counts" }];
    for (const { name } of flags.slice(0, -1)) {
      const help = "put all the resources in one --resources, separated by commas";
      yield { at: name.at, message: "a later --resources replaces this one", related, help };
    }
    const named = new Map<string, Word>();
    for (const item of items ?? []) {
      if (item.kind !== "amount") continue;
      const earlier = named.get(item.name.text);
      named.set(item.name.text, item.name);
      if (!earlier) continue;
      const message = `${quote(earlier.text)} is given twice, and the later amount wins`;
      yield { at: earlier.at, message, related: [{ at: item.name.at, message: "this wins" }], help: "remove one" };
    }
    if (!items?.every(({ kind }) => kind === "amount")) return;
    const offered = new Set(Array.from(named.keys(), (name) => name.toLowerCase()));
    const lost = environment.settings.filter(({ name }) => !offered.has(name.toLowerCase()));
    if (!lost[0]) return;
    const names = listOf(lost.map(({ name }) => quote(name)));
    yield {
      at: lost[0].variable.at,
      message: `--resources replaces the resources from variables, so the worker does not offer ${names}`,
      related,
      help: `add ${names} to --resources`,
    };
  },
};
