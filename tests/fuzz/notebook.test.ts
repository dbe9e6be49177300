import fc from "fast-check";
import { expect, it } from "vitest";
import { splitCell } from "../../src/carriers/notebook/extract.js";
import { openNotebook } from "../../src/carriers/notebook/open.js";
import { inFile, spanOf, textOf } from "../../src/model/source.js";
import { mutated } from "../support/mutate.js";
import { lintText } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const cell = mutated([
  'import dask, subprocess\nn = 2\n%time client.submit(f, resources={"GPU": -n})',
  "%env DASK_DISTRIBUTED__WORKER__RESOURCES__GPU=1\nx = !dask worker s:1 --resources gpu={n} --nthreads $n\nn?",
  "%%bash\nspark-submit --executor-memory 4 \\\n  job.py",
  '%%configure -f\n{"executorCores": 2, "conf": {"spark.task.cpus": "4"}}',
  "%%writefile w.yaml\nresources:\n  gpu: -1",
  'subprocess.run(["spark-submit", "--num-executors", "%s" % n, "a{}".format(n)])',
]);
const notebook = fc.tuple(fc.array(cell, { maxLength: 4 }), fc.boolean()).map(([cells, lines]) => {
  const all = cells.map((text) => ({ cell_type: "code", source: lines ? text.split(/(?<=\n)/) : text }));
  return JSON.stringify({ cells: all }, undefined, Number(lines));
});

it("maps each cell back to its JSON, and blanks magics without moving anything", { timeout: 0 }, () => {
  const property = fc.property(notebook, (text) => {
    const code = openNotebook({ path: "n.ipynb", text } as never);
    for (const one of code.cells!) {
      expect(splitCell(code, one, () => false).python).toHaveLength(one.end - one.start);
      const line = spanOf(code, one.start, code.text.indexOf("\n", one.start));
      expect(JSON.parse(`"${textOf(inFile(line))}"`)).toBe(textOf(line));
    }
  });
  fc.assert(property, fuzzing(500));
});

it("reads any notebook without a crash", { timeout: 0 }, async () => {
  const texts = fc.oneof(
    { arbitrary: notebook, weight: 4 },
    notebook.chain((text) => mutated([text])),
  );
  const property = fc.asyncProperty(texts, async (text) => expectSpansInside(await lintText("n.ipynb", text)));
  await fc.assert(property, fuzzing(60));
});
