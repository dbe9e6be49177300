// Generates programs that reach one value by random routes, and runs them in the real interpreters with stand-ins for
// the engines. Our value must be the real one or unknown, and the request must never be absent.
import { comparePython } from "./python.js";
import { compareBash, compareMake } from "./scripts.js";

const LANGUAGES = [comparePython, compareBash, compareMake];

export async function compare(options) {
  const results = [];
  for (const compareLanguage of LANGUAGES) results.push(await compareLanguage(options));
  for (const { version, total, known } of results) console.log(`values: ${known} of ${total} are known (${version})`);
  return {
    version: results.map(({ version }) => version).join(", "),
    total: results.reduce((sum, { total }) => sum + total, 0),
    disagreements: results.flatMap(({ disagreements }) => disagreements),
  };
}
