import { describe, expect, it } from "vitest";
import { spanOf, textOf } from "../src/model/source.js";
import { readOptions } from "../src/syntax/shell/options.js";
import { parseArgumentList, parseScript, parseShellText } from "../src/syntax/shell/parse.js";
import { exactSpanIn, spanIn, UNKNOWN, wordAt } from "../src/model/word.js";

const fileOf = (text) => ({ path: "a.sh", absolutePath: "/a.sh", text, bom: false, encoding: "utf-8" as const });
const show = (word) => (word.spreads ? "…" : word.text.replaceAll(UNKNOWN, "?"));

async function run(text) {
  const script = await parseScript(fileOf(text));
  if ("skipped" in script) throw new Error(script.skipped);
  return script.commands.findLast(({ program }) => program === "run");
}

describe("a command's arguments", () => {
  it.each([
    [`run a\\ b "c\\"d" 'e f'g "" $'h\\ti' # j`, ["a b", 'c"d', "e fg", "", "h\ti"]],
    ["run a \\\n  b\\\nc", ["a", "bc"]],
    ["run a \\\r\n  b\r\n", ["a", "b"]],
    ["# c\rrun a\rb\r", ["a"]],
    ['A="x  y"; run $A "$A" p${A}q', ["x", "y", "x  y", "px", "yq"]],
    ['E=; run $E "$E"', [""]],
    ['A=(a "b c"); A+=(d); run "${A[@]}" ${A[1]} $A', ["a", "b c", "d", "b", "c", "a"]],
    ['A=a; A+=" b"; A="$A c"; run $A', ["a", "b", "c"]],
    ['A="--x $OUT --y"; run $A', ["--x", "…", "--y"]],
    ['run $X "$X" a=$X "$@" $(date) ${X:-4} {{ n }}', ["…", "?", "a=?", "…", "…", "…", "…"]],
    ["N=4; run ${N:-8} $((N * 2 + 1)) $((M + 1))", ["4", "9", "?"]],
    ['N=1; if a; then N=2; fi; run "$N"', ["?"]],
    ['N=1; if a; then N=2; else run "$N"; fi', ["1"]],
    ['N=1; a && N=2; run "$N"', ["?"]],
    ['a && N=2 && run "$N"', ["2"]],
    ['N=1; case $1 in a) N=2;; esac; run "$N"', ["?"]],
    ['N=1; M=1; while a; do run "$N" "$M"; N=2; done', ["?", "1"]],
    ['N=1; for N in 2 3; do run "$N"; done', ["?"]],
    ['N=1; (N=2); N=3 | cat; N=4 a; echo $(N=5); run "$N"', ["1"]],
    ['N=1; read N; M=1; ((M++)); run "$N" "$M"', ["?", "2"]],
    ['N=1; f() { N=2; }; g() { f; }; g; run "$N"', ["2"]],
    ['N=1; M=1; f() { local K=3; run "$N" "$M" "$1" $K; }; f; M=2', ["1", "1", "", "3"]],
    ['N=1; M=1; f() { run "$N" "$M" "$1"; }; M=2', ["1", "?", "?"]],
    ['N=1; source site.sh; run "$N"', ["?"]],
    ['N=1; source venv/bin/activate; run "$N"', ["1"]],
    ['C="run a"; $C b', ["a", "b"]],
    [`C="run 'a b'"; eval "$C"`, ["a b"]],
    ["OUT=$(run a)", ["a"]],
    [
      `run -r={"a,b":2,'c':1}x {1..3} {a,$B} {a,b}{c,d} "{a,b}"`,
      ["-r=a,b:2x", "-r=c:1x", "1", "2", "3", "?", "??", "{a,b}"],
    ],
  ])("%j", async (text, expected) => {
    expect((await run(text)).args.map(show)).toEqual(expected);
  });

  it.each([
    "srun -N 2 --exclusive --gres gpu:1 -p gpu --mpi=none $OPTS run a",
    "mpirun -np 4 --mca btl self --bind-to none run a",
    "nohup nice -n 5 timeout 1h /opt/bin/run a > log 2>&1 &",
    "time exec env -u X A=1 $HOME/bin/run a",
    "sudo -u dask conda run -n env --no-capture-output python3.12 -u -m run a",
    "uv run --with x run a",
    '"$PYTHON" -m run a',
    "$LAUNCHER run a",
    'ssh -p 22 $HOST "cd /x && run a"',
    "bash -lc 'run a'",
    "ssh host <<EOF\nrun a\nEOF\n",
    "sbatch --wrap='run a'",
    "docker run --rm -it --gpus all -v a:b image run a",
  ])("finds the program in %j", async (text) => {
    expect((await run(text)).args.map(show)).toEqual(["a"]);
  });

  it.each(["echo run a", "# run a", "cat <<EOF\nrun a\nEOF\n", "command -v run", "sudo pkill run"])(
    "does not in %j",
    async (text) => expect(await run(text)).toBeUndefined(),
  );
});

describe("a command's environment", () => {
  it.each([
    ["A=1; export B=2; C=3 run", { B: "2", C: "3" }],
    ['A=1; export A "B=2"; A=3; run', { A: "3", B: "2" }],
    ["export A=1; unset A; set -a; B=2; run", { B: "2" }],
    ["if a; then export A=1; fi; run", { A: "?" }],
    ["f() { export A=1; }; f; run", { A: "1" }],
    ["export A=1; env -i B=2 run", { B: "2" }],
    ["export A=1; ssh host B=2 run", { B: "2" }],
    ["export A=1; bash -c 'B=$A run'", { A: "1", B: "1" }],
    ["srun --export=ALL,A=1 run; export B=2", { A: "1" }],
  ])("%j", async (text, expected) => {
    const { environment } = await run(text);
    expect(Object.fromEntries([...environment].map(([name, { value }]) => [name, show(value)]))).toEqual(expected);
  });
});

it("says how a command comes to run", async () => {
  expect(await run("f() { for a in b; do srun run; done; }")).toMatchObject({
    inFunction: true,
    inLoop: true,
    inCondition: false,
    wrappers: ["srun"],
  });
});

it("leads from a value to the text that gave it", async () => {
  const text = 'R="GPU=1,ssd=2"\r\nbash -c "run --r \\"$R\\" x=\\a"';
  const [, resources] = (await run(text)).args;
  expect(exactSpanIn(resources, 6, 9)).toMatchObject({ start: text.indexOf("ssd"), end: text.indexOf("=2") });
  const [mixed] = (await run("N=1; run a=$N")).args;
  expect(exactSpanIn(mixed)).toBeUndefined();
  expect(textOf(spanIn(mixed))).toBe("a=$N");
});

it("reads a string or an argument list inside another file", async () => {
  const file = fileOf("args: >\n  run a\n  --b c\n");
  const line = wordAt("run a --b c\n", spanOf(file, 6, file.text.length));
  const flags = ["sh", "-c"].map((text) => wordAt(text, spanOf(file, 0)));
  for (const script of [await parseShellText(line), await parseArgumentList([...flags, line])]) {
    expect(script.commands[0].args.map(({ at }) => textOf(at))).toEqual(["a", "--b", "c"]);
  }
});

it("sorts options from operands", async () => {
  const { args } = await run("run --a=1 --b $X --c $MORE app --d");
  const { options, operands, unknown } = readOptions(args, { takesValue: (n) => n !== "--c", stopAtOperand: true });
  expect(options.map(({ name, value }) => [name, value && show(value)])).toEqual([
    ["--a", "1"],
    ["--b", "…"],
    ["--c", undefined],
  ]);
  expect(operands.map(show)).toEqual(["app", "--d"]);
  expect(unknown.map(({ index }) => index)).toEqual([4]);
});

it.each([
  ["a\nif b; then", /line 2/],
  ["{% if a %}\nrun\n{% endif %}", /template/],
  [`A=aaaa\n${"A=$A$A\n".repeat(60)}`, /too much text/],
  [`${"nohup ".repeat(500)}run`, /nested too deeply/],
  ["A='eval $A'; eval $A", /nested too deeply/],
])("gives a reason for what it cannot follow (%#)", async (text, reason) => {
  expect((await parseScript(fileOf(text))).skipped).toMatch(reason);
});
