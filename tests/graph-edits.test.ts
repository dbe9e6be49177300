import { join, relative } from "node:path";
import { expect, test, vi } from "vitest";
import { createSession } from "../src/run/session.js";
import { DISK } from "../src/workspace/file-system.js";
import { project } from "./support/project.js";

const script = (index: number, cpus: number): string =>
  `ray start --head --num-cpus 4\nN=${cpus} python job${index}.py\n`;
const program = `import os, ray\nimport steps\nray.init(address="auto")\n@ray.remote(num_cpus=int(os.environ["N"]))\ndef work(): pass\nwork.remote()\n`;

test("an edit of a launch reads again only its own program", async () => {
  const pairs = Array.from({ length: 30 }, (_, index) => [
    [`run${index}.sh`, script(index, 2)],
    [`job${index}.py`, program],
  ]);
  const cwd = project({ ...Object.fromEntries(pairs.flat()), "steps.py": "import ray\n" });
  const session = createSession({ cwd });
  expect((await session.analyse()).findings).toEqual([]);

  const read = vi.spyOn(DISK, "read");
  session.edit(join(cwd, "run7.sh"), script(7, 8));
  expect((await session.analyse()).findings).toMatchObject([
    { rule: "unplaceable", at: { file: { path: "job7.py" } } },
  ]);
  const paths = new Set(read.mock.calls.map(([path]) => relative(cwd, path)));
  expect([...paths].filter((path) => /\.(py|sh)$/.test(path) && !/^(job7|steps)\./.test(path))).toEqual([]);
});
