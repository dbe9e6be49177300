import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { read, ROOT } from "./support/project.js";

const ENGINE =
  /[dD]ask|DASK|[sS]park|SPARK|(?<![a-z])ray(?![a-z])|Ray(?![a-z])|RAY_|kuberay|[yY]uanrong|\byr\b|\\byr|\bmpas|MPAS/;
/** Comments, released rule ids and the manual's text for a rule may give an engine as an example. */
const PROSE = /\/\*\*[^]*?\*\/|^ *\/\/.*|^ *(?:id|rules): .*|^ +explanation:[^]*?",$/gm;

test.each(["carriers", "hosts"])("the code of src/%s names no engine", (layer) => {
  const folder = join(ROOT, "src", layer);
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const naming = files.flatMap((name) => {
    const lines = read(folder, name).replace(PROSE, "").split("\n");
    return [name, ...lines].filter((line) => ENGINE.test(line)).map((line) => name + ": " + line.trim());
  });
  expect(files.length).toBeGreaterThan(10);
  expect(naming).toEqual([]);
});
