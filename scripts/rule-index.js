import { evaluate } from "./bundle.js";

/** The source of src/generated/rule-index.js. */
export async function ruleIndex() {
  const { RULE_LISTS } = await evaluate("src/run/plugins.ts");
  const ids = [];
  const crossFileIds = [];
  const topics = new Map();
  const lists = {};
  for (const [place, { load }] of RULE_LISTS.entries()) {
    for (const { id, crossFile, on = [] } of (await load()).RULES) {
      ids.push(id);
      // What `report` records is on a topic with the name of its rule.
      lists[id] = [...(lists[id] ?? []), place];
      if (crossFile) crossFileIds.push(id);
      for (const topic of [on].flat()) {
        if ((topics.get(topic.name) ?? topic) !== topic) throw new Error(`two topics are named "${topic.name}"`);
        topics.set(topic.name, topic);
        lists[topic.name] = [...new Set(lists[topic.name]).add(place)];
      }
    }
  }
  return Object.entries({ RULE_IDS: ids, CROSS_FILE_RULE_IDS: crossFileIds, LISTS_BY_TOPIC: lists })
    .map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};\n`)
    .join("");
}
