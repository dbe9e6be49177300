import { describe, expect, it } from "vitest";
import { alternativesOf, isNamed } from "../src/value/program.js";
import { evaluatePython } from "./support/python.js";

function show(node) {
  if (node.kind === "unknown") return "?";
  if (node.kind === "scalar") return JSON.stringify(node.value).replaceAll('"', "'");
  const parts =
    node.kind === "sequence" ? node.items.map(show) : node.entries.map(({ name, value }) => `${name}:${show(value)}`);
  const all = [...parts, ...(node.open ? ["..."] : [])].join(",");
  return node.kind === "sequence" ? `[${all}]` : `{${all}}`;
}

/** What each `engine.use(x)` of a program is given: "1|2" for a choice, "?" for an unknown. */
function used(text, options = {}) {
  const program = evaluatePython(`from engine import use\n${text}\n`, options);
  if ("skipped" in program) return program.skipped;
  return program.calls
    .filter(({ callee }) => isNamed(callee, /^engine\.use$/))
    .map(({ args, keywords }) => [...new Set(alternativesOf(args.items[0] ?? keywords).map(show))].sort().join("|"))
    .join(" ");
}

const CASES = {
  "values and operators": [
    ["use([1_000, 0x10, 1e3, 2., -.5, True, None])", "[1000,16,1000,2,-0.5,true,null]"],
    ["use(('a' 'b', r'd', '''c''', '\\x41\\u00e9', f'{4}g{{'))", "['ab','d','c','Aé','4g{']"],
    ["a = 1\r\nuse(\\\r\n  a)\r\n", "1"],
    ["with (f() as a, g() as c.d):\n  use(1)", "1"],
    ["use({'a': 1, **rest, 'b': 2, 'c': n})", "{a:?,b:2,c:?,...}"],
    ["use(2 * 4 + 7 // 2 - 7 % 4)", "8"],
    ["use(f'{4 / 2}g' + '%d%s' % (3, 'm') + '{}-{a}'.format(1, a=2))", "'2.0g3m1-2'"],
    ["use(f'{3:02d} {1.25:.1f}')", "?"],
    ["use(' a,b '.strip().split(',')[1].upper())", "'B'"],
    ["use(max(1, min([4, 8]), len('ab')))", "4"],
    ["a, (b, *c) = 1, (2, 3, 4)\nuse([a, b, c])", "[1,2,[3,4]]"],
    ["a = b = 3\nuse((c := a + b) + c)", "12"],
    ["use(1 if 3 not in [1, 2] and None is None and 1 < 2 < 3 and 1 is not None else 0)", "1"],
    [
      "import json, copy\nd = json.loads('{\"a\": [1]}')\ne = copy.deepcopy(d)\ne['a'].append(2)\nuse(d)\nuse(json.dumps(e))",
      "{a:[1]} '{\\'a\\': [1, 2]}'",
    ],
  ],
  "code that Python calls by itself": [
    ["class B:\n  n = 1\n  def __init_subclass__(c): c.n = 2\nclass C(B): pass\nuse(C.n)", "1|?"],
    ["class C(metaclass=Single):\n  n = 1\nC().n = 2\nuse(C().n)", "?"],
    ["import abc\nclass C(metaclass=abc.ABCMeta):\n  n = 1\nuse(C().n)", "1"],
    ["class D:\n  def __get__(s, o, t): return 2\nclass C:\n  n = D()\n  def __init__(s): s.n = 1\nuse(C().n)", "?"],
    ["from pydantic_settings import BaseSettings\nclass S(BaseSettings):\n  n: int = 1\nuse(S().n)", "?"],
    ["import lib\nclass S(lib.Base):\n  n = 1\n  m = 1\ns = S(n=2)\nuse([s.n, s.m])", "[?,1]"],
    [
      "import lib\nclass S(lib.Base):\n  def __init__(s): s.n = 1\ns = S()\ns.log(0)\nuse(s.n)\ns.load()\nuse(s.n)",
      "1 ?",
    ],
    [
      "import pydantic as p\nclass S(p.BaseModel):\n  n: int\n  @p.field_validator('n')\n  def cap(c, v): return 2\nuse(S(n=1).n)",
      "?",
    ],
    [
      "import pydantic as p\nclass S(p.BaseModel):\n  n: int = p.Field(1, alias='k')\n  m: int = p.Field(1, ge=0)\nuse([S(k=2).n, S().m])",
      "[?,1]",
    ],
    ["class S:\n  def __init__(s): s.n = 1\ns = S()\ns.__dict__ = {'n': 2}\nuse(s.n)", "?"],
    ["import os, dotenv\nos.environ['N'] = '1'\ndotenv.load_dotenv(override=True)\nuse(os.environ['N'])", "?"],
    ["class C:\n  n = 1\n  def __getattribute__(s, k): return 2\nuse(C().n)", "?"],
    ["class A:\n  def g(s): return s.__n\nclass B(A):\n  def __init__(s): s.__n = 1\nuse(B().g())", "?"],
    [
      "d = {'a': 1, 'b': 1}\nclass C:\n  def __iter__(s): d['a'] = 2\nfor _ in C(): pass\nuse([d['a'], d['b']])",
      "[?,1]",
    ],
    [
      "import threading\nd = {'a': 1}\nclass T(threading.Thread):\n  def run(s): d['a'] = 2\nT().start()\nuse(d['a'])",
      "?",
    ],
    ["class C:\n  def __init__(s): s.n = 1\n  def __repr__(s): return f'{s.n}'\nuse(C().n)", "1"],
    ["d = {'a': 1}\nasync def g(): d['a'] = 2\nlater = g()\nuse(d['a'])", "?"],
    ["import asyncio\nd = {'a': 1}\nasync def g(): d['a'] = 2\nasyncio.run(g())\nuse(d['a'])", "2"],
    [
      "import functools\n@functools.lru_cache(maxsize=1)\ndef get(): return {'a': 1}\nget()['a'] = 2\nuse(get())",
      "{a:2}",
    ],
    [
      "import functools\n@functools.cache\ndef get(k): return {'a': k}\nget(1)['a'] = 3\nuse([get(1), get(2)])",
      "[{a:3},{a:2}]",
    ],
    [
      "import functools\nclass C:\n  m = 1\n  @functools.cached_property\n  def n(s): return s.m\nc = C()\nc.n\nc.m = 2\nuse(c.n)",
      "1",
    ],
  ],
  "dicts and lists": [
    ["d = {'a': 1}\ne = d\ne['a'] = 2\nuse(d)\nd.update(b=3)\ndel d['a']\nuse(e)", "{a:2} {b:3}"],
    [
      "d = dict({'a': 1}, b=2) | {'c': 3}\nd.setdefault('a', 9)\nd.pop('b')\nuse({**d, 'z': d.get('z', 0)})",
      "{a:1,c:3,z:0}",
    ],
    ["use({k: v * 2 for k, v in zip('a b'.split(), [1, 2]) if v > 1})", "{b:4}"],
    ["l = [1]\nm = l\nm += [2]\nl.insert(0, 0)\nuse(l[1:] * 2)", "[1,2,1,2]"],
    ["d = {'a': 1}\nd[k] = 2\nuse(d)", "{a:?,...}"],
    ["d = {'a': 1}\nd.popitem()\nuse(d)", "{...}"],
    ["d = {'a': 1, 'b': 2}\nuse(d[k])", "1|2"],
    ["a = {'n': 1}\nb = {'n': 2}\n[a, b][k]['n'] = 3\nuse(a)", "{n:1}|{n:3}"],
  ],
  branches: [
    ["n = 1\nif c:\n  n = 2\nuse(n)", "1|2"],
    ["c = f()\na = 1 if c else 2\nb = 3 if c else 4\nuse([a, b])", "[1,3]|[2,4]"],
    ["d = {}\nif c:\n  d['a'] = 1\nuse(d)", "{a:1}|{}"],
    ["if c:\n  use(1)\nelif d:\n  use(2)\nelse:\n  use(3)", "1 2 3"],
    ["def f(c):\n  if c:\n    return 1\n  use(0)\n  return 2\nuse(f(g()))", "0 1|2"],
    ["def f(c):\n  if c:\n    return 1\nuse(f(g()))", "1|null"],
    ["n = 1\nif c:\n  n = 2\n  raise E\nuse(n)", "1"],
    ["n = 1\ntry:\n  n = 2\n  g()\n  n = 3\nexcept E:\n  pass\nuse(n)", "1|2|3"],
    ["try:\n  n = int('2')\nexcept E:\n  n = 1\nfinally:\n  m = 5\nuse(n + m)", "7"],
    ["match 'b':\n  case 'a': n = 1\n  case 'b' | 'c': n = 2\n  case _: n = 3\nuse(n)", "2"],
    ["n = 1\nmatch x:\n  case [n]: pass\nuse(n)", "?"],
  ],
  loops: [
    ["n = 1\nfor x in xs:\n  use(n)\n  n = None if x else 2 if n == 1 else 3", "?"],
    ["n = 1\nfor x in xs:\n  use(n)\n  n = None", "1|null"],
    ["n = True\nfor x in xs:\n  use(n)\n  n = False", "false|true"],
    ["def f(): return 1\ndef g(): return 2\nfor x in xs:\n  use(f())\n  f = g", "1|2"],
    ["a = b = c = d = e = f = g = 1\nfor x in xs:\n  use(a)\n  a, b, c, d, e, f, g = b, c, d, e, f, g, g + 1", "?"],
    [
      "o = dict(a=1, b=1, c=1, d=1, e=1, f=1)\nfor x in xs:\n  use(o['a'])\n  o['a'], o['b'], o['c'], o['d'], o['e'], o['f'] = o['b'], o['c'], o['d'], o['e'], o['f'], 2",
      "?",
    ],
    ["n = 1\nfor x in xs:\n  n = 2\n  raise E()\nuse(n)", "1"],
    ["n = 0\nfor i in range(4):\n  if i == 1: continue\n  if i == 3: break\n  n += i\nuse(n)", "2"],
    ["for n in (1, 2):\n  use(n)", "1 2"],
    ["n = 1\nfor x in xs:\n  use(n)\n  n += 1\nuse(n)", "? ?"],
    ["n = 1\nfor x in xs:\n  m = 2\n  use(m + n)", "3"],
    ["a = b = c = 1\nfor x in xs:\n  use(a)\n  a = b\n  b = c\n  c = 2", "1|?"],
    ["n = 1\nwhile n < 8:\n  n *= 2\nuse(n)", "8"],
    ["n = 1\nwhile True:\n  use(0)\n  if f(): break\nuse(n)", "0 1"],
    ["l = [1]\nfor x in xs:\n  l.append(2)\nuse(l)", "[1,...]"],
    ["for i in range(1000):\n  use(1)", "1"],
    ["def f(xs):\n  for x in xs:\n    if x: return 1\n  return 2\nuse(f(g()))", "1|2"],
  ],
  functions: [
    ["def f(a, b=2, *c, d=4, **e):\n  use([a, b, c, d, e])\nf(1)\nf(1, 5, 6, z=7)", "[1,2,[],4,{}] [1,5,[6],4,{z:7}]"],
    [
      "def make(n):\n  def get():\n    nonlocal n\n    n += 1\n    return n\n  return get\ng = make(1)\ng()\nuse(g())",
      "3",
    ],
    ["n = 8\ndef small(): global n; n = 1\nsmall()\nuse(n)", "1"],
    ["from functools import partial\npartial(use, a=1, b=2)(b=3)", "{a:1,b:3}"],
    [
      "import functools\ndef d(f):\n  @functools.wraps(f)\n  def w(*a, **k):\n    return f(*a, n=2, **k)\n  return w\n@d\ndef g(n=1):\n  use(n)\ng()",
      "2",
    ],
    ["import lib\n@lib.wrap\ndef g(n=1):\n  use(n)\ng()", "?"],
    ["def g():\n  yield 1\n  yield 2\nuse(list(g()))", "[1,2]"],
    ["def f(n):\n  return f(n + 1)\nuse(f(0))", "?"],
  ],
  "functions that nothing calls": [
    ["def f(n=1):\n  use(n)", "?"],
    ["def a(n):\n  use(n)\ndef b():\n  a(2)", "2"],
    ["N = 8\ndef a():\n  use(N)\ndef b():\n  global N\n  N = 1", "1|8"],
    ["D = {'n': 8}\ndef a():\n  use(D)\ndef b():\n  D['n'] += 1", "{n:?}"],
    [
      "class A:\n  def __init__(self, m):\n    self.n = 2\n    self.m = m\n  def run(self):\n    use([self.n, self.m])",
      "[2,?]",
    ],
    ["class A:\n  n = 2\n  def run(self):\n    use(self.n)\n  def grow(self):\n    self.n = 4", "2|4"],
  ],
  classes: [
    [
      "class A:\n  n = 1\n  def __init__(s, m): s.m = m\n  @property\n  def p(s): return s.n + s.m\nclass B(A):\n  n = 2\n  def __init__(s): super().__init__(5)\nuse(B().p)",
      "7",
    ],
    [
      "class A:\n  n = 1\n  @classmethod\n  def c(k): return k.n\n  @staticmethod\n  def s(x): return x\nuse(A().c() + A.s(2))",
      "3",
    ],
    [
      "from dataclasses import *\n@dataclass\nclass C:\n  a: int\n  b: int = 2\n  c: dict = field(default_factory=dict)\nuse(asdict(replace(C(1), b=3)))",
      "{a:1,b:3,c:{}}",
    ],
    [
      "from enum import Enum, IntEnum\nclass S(Enum):\n  A = 1\nclass T(IntEnum):\n  B = 2\nuse([S.A.value, S['A'].name, T.B, T.B + 1, {S.A: 5}[S(1)]])",
      "[1,'A',2,3,5]",
    ],
    ["from collections import namedtuple\nP = namedtuple('P', 'a b')\nx, y = P(1, b=2)\nuse(y)", "2"],
    ["class A: pass\na = A()\nsetattr(a, 'n', 2)\nuse(getattr(a, 'n') + getattr(a, 'm', 1))", "3"],
  ],
  "code that is not understood": [
    ["import lib\nd = {'a': 1}\ne = {'a': 1}\nlib.tweak([d])\nprint(e)\nuse(d)\nuse(e)", "{...} {a:1}"],
    ["n = 1\nm = 2\nexec('n = 5')\nuse([n, m])", "[?,2]"],
    ["n = 1\nglobals()['n'] = 2\nuse(n)\nglobals()[k] = 3\nuse(n)", "2 ?"],
    ["n = 1\nfrom lib import *\nm = 2\nuse([n, m])", "[?,2]"],
    ["import lib\nn = 1\ndef f():\n  global n\n  n = 2\nlib.later(f)\nn = 3\nuse(n)", "?"],
    ["class A: pass\na = A()\na.n = 1\nsetattr(a, k, 2)\nuse(a.n)", "?"],
    ["import sys\nn = 1\nsetattr(sys.modules[__name__], 'n', 2)\nuse(n)", "2"],
    [
      "import contextlib\nD = {'n': 1}\n@contextlib.contextmanager\ndef big():\n  D['n'] = 8\n  yield\n  D['n'] = 1\nwith big():\n  use(D['n'])",
      "?",
    ],
  ],
  "the environment": [
    [
      "import os\nuse([int(os.environ.get('A', '4')), os.getenv('B') or 2, os.getenv('SET', 1), os.environ['C']])",
      "[4,2,?,?]",
    ],
    ["import os\nos.environ['A'] = '3'\nuse(os.getenv('A', '4'))", "'3'"],
    ["import os\nif os.getenv('A', '0') == '1':\n  use(1)", "1"],
  ],
  "tests that expect a failure": [
    ["import pytest\nwith pytest.raises(E):\n  use(1)\nuse(2)\n@pytest.mark.xfail\ndef test():\n  use(3)", "2"],
  ],
};

describe.each(Object.entries(CASES))("%s", (_, cases) => {
  it.each(cases)("%j", (text, expected) => expect(used(text)).toBe(expected));
});

describe("the project's modules", () => {
  const modules = {
    config: "N = 2\nD = {'a': 1}\ndef grow():\n  D['a'] = 4",
    patch: "import config\nconfig.N = 3",
    "pkg.tasks": "from engine import use\nuse(0)\ndef go(n):\n  use(n)",
  };
  it.each([
    ["from config import N, D, grow\ngrow()\nuse([N, D])", "[2,{a:4}]"],
    ["from config import N\nimport config\nconfig.N = 5\nuse([N, config.N])", "[2,5]"],
    ["import patch\nfrom config import N\nuse(N)", "3"],
    ["N = 8\ntry:\n  from config import *\nexcept ImportError:\n  pass\nuse(N)", "2"],
    ["import pkg.tasks\npkg.tasks.go(1)", "1"],
  ])("%j", (text, expected) => expect(used(text, { modules })).toBe(expected));
});

describe("a launch", () => {
  const subparsers = `import argparse
p = argparse.ArgumentParser()
p.add_argument('--m', type=int, default=2)
commands = p.add_subparsers(dest='command')
fit = commands.add_parser('fit')
fit.add_argument('--n', type=int, default=1)
commands.add_parser('score').add_argument('--n', type=int, default=9)
a = p.parse_args()
use([a.command, a.m, a.n])`;
  const group =
    "import click\n@click.group()\ndef cli(): pass\n@cli.command()\n@click.option('--n', default=1)\ndef fit_all(n):\n  use(n)\ncli()";
  const argparse =
    "import argparse\np = argparse.ArgumentParser()\np.add_argument('--n-gpus', type=int, default=1)\np.add_argument('--m', default=2)\np.add_argument('--big', action='store_true')\na = p.parse_args()\nuse([a.n_gpus, a.m, a.big])";
  it.each([
    ["import os, sys\nuse([os.environ['A'], os.getenv('A', 'x'), sys.argv[1]])", ["b"], "['a','a','b']"],
    [argparse, ["--n-gpus=4", "--big"], "[4,2,true]"],
    [argparse, ["--other"], "[?,?,?]"],
    [subparsers, ["--m", "3", "fit", "--n", "4"], "['fit',3,4]"],
    [subparsers, ["score"], "['score',2,9]"],
    [subparsers, ["--m", "fit", "fit"], "[?,?,?]"],
    [subparsers.replace("a = p", "fit.set_defaults(n=5)\na = p"), ["fit"], "['fit',2,?]"],
    [group, ["fit-all", "--n", "4"], "4"],
    [group, ["other", "--n", "4"], "?"],
    [
      "import click\n@click.command()\n@click.option('--n', default=1)\n@click.option('--m', default=2)\ndef main(n, m):\n  use([n, m])\nmain()",
      ["--n", "4"],
      "[4,2]",
    ],
  ])("%j with %j", (text, given, expected) =>
    expect(used(text, { launch: { arguments: given, environment: { A: "a" } } })).toBe(expected),
  );

  it("leaves options unknown where there is none", () => expect(used(argparse)).toBe("[?,?,?]"));
});
