// The ways in which programs carry an amount to a request. A route writes statements, and returns an expression.
// Each gets the expression so far, and: `top` and `run`, which add a line outside and inside the program's main code;
// `file`, which adds a file; `a` and `b`, two unused names; and `wrong`, another number, which must never be the answer.

/** Where the literal is written. */
export const SOURCES = {
  literal: (n) => n,
  constant: (n, { top, a }) => top(`${a} = ${n}`, a),
  annotated: (n, { top, a }) => top(`${a}: int = ${n}`, a),
  "class attribute": (n, { top, a }) => top(`class ${a}:\n    size = ${n}`, `${a}.size`),
  "inherited attribute": (n, { top, a, b, wrong }) =>
    top(`class ${a}:\n    size = ${wrong}\nclass ${b}(${a}):\n    size = ${n}`, `${b}().size`),
  "default argument": (n, { top, a }) => top(`def ${a}(size=${n}):\n    return size`, `${a}()`),
  dataclass: (n, { top, a }) =>
    top(`from dataclasses import dataclass\n@dataclass\nclass ${a}:\n    size: int = ${n}`, `${a}().size`),
  enum: (n, { top, a }) => top(`import enum\nclass ${a}(enum.Enum):\n    BIG = ${n}`, `${a}.BIG.value`),
  "imported name": (n, { top, file, a }) => file(`${a}.py`, `SIZE = ${n}`) ?? top(`from ${a} import SIZE`, "SIZE"),
  "imported module": (n, { top, file, a }) => file(`${a}.py`, `SIZE = ${n}`) ?? top(`import ${a}`, `${a}.SIZE`),
  package: (n, { top, file, a }) =>
    file(`${a}/sizes.py`, `SIZE = ${n}`) ??
    file(`${a}/__init__.py`, "from .sizes import SIZE") ??
    top(`import ${a}`, `${a}.SIZE`),
  "patched module": (n, { top, file, a, wrong }) =>
    file(`${a}.py`, `SIZE = ${wrong}`) ?? top(`import ${a}\n${a}.SIZE = ${n}`, `${a}.SIZE`),
  "patched by an import": (n, { top, file, a, b, wrong }) =>
    file(`${a}.py`, `SIZE = ${wrong}`) ??
    file(`${b}.py`, `import ${a}\n${a}.SIZE = ${n}`) ??
    top(`import ${a}\nimport ${b}`, `${a}.SIZE`),
  "star import": (n, { top, file, a, b, wrong }) =>
    file(`${a}.py`, `${b} = ${n}`) ??
    top(`${b} = ${wrong}\ntry:\n    from ${a} import *\nexcept ImportError:\n    pass`, b),
  global: (n, { top, a, b, wrong }) => top(`${a} = ${wrong}\ndef ${b}(): global ${a}; ${a} = ${n}\n${b}()`, a),
  "globals()": (n, { top, a, wrong }) => top(`${a} = ${wrong}\nglobals()["${a}"] = ${n}`, a),
  exec: (n, { top, a, wrong }) => top(`${a} = ${wrong}\nexec("${a} = ${n}")`, a),
  "JSON file": (n, { top, file, a, b, wrong }) =>
    file(`${a}.txt`, `{"size": ${n}}`) ??
    top(`import json\n${b} = {"size": ${wrong}}\n${b}.update(json.load(open("${a}.txt")))`, `${b}["size"]`),
  "variable's default": (n, { top, a }) => top("import os", `int(os.environ.get("${a.toUpperCase()}", "${n}"))`),
  "variable set in the program": (n, { top, a, wrong }) =>
    top(`import os\nos.environ["${a}"] = "${n}"`, `int(os.getenv("${a}", "${wrong}"))`),
  argparse: (n, { top, a, wrong }) =>
    top(
      `import argparse\n${a} = argparse.ArgumentParser()\n${a}.add_argument("--size", type=int, default=${wrong})`,
      `${a}.parse_args(["--size", "${n}"]).size`,
    ),
  registry: (n, { top, a, b, wrong }) =>
    top(
      `${a} = {"size": ${wrong}}\ndef ${b}(f):\n    ${a}["size"] = ${n}\n    return f\n@${b}\ndef hook(): pass`,
      `${a}["size"]`,
    ),
};

/** What happens to the number. */
export const NUMBERS = {
  name: (n, { run, a }) => run(`${a} = ${n}`, a),
  reassigned: (n, { run, a, wrong }) => run(`${a} = ${wrong}\n${a} = ${n}`, a),
  copied: (n, { run, a, b, wrong }) => run(`${a} = ${n}\n${b} = ${a}\n${a} = ${wrong}`, b),
  added: (n, { run, a }) => run(`${a} = ${n} - 1\n${a} += 1`, a),
  arithmetic: (n) => `(${n} * 4 // 2 - 0) // 2`,
  unpacked: (n, { run, a, wrong }) => run(`_, ${a} = ${wrong}, ${n}`, a),
  swapped: (n, { run, a, b, wrong }) => run(`${a}, ${b} = ${wrong}, ${n}\n${a}, ${b} = ${b}, ${a}`, a),
  walrus: (n, { run, a, wrong }) => run(`${a} = ${wrong}\nprint(f"{(${a} := abs(${n.replaceAll('"', "'")}))}")`, a),
  "branch taken": (n, { run, a, wrong }) => run(`${a} = ${wrong}\nif len(sys.argv) > 0:\n    ${a} = ${n}`, a),
  "branch not taken": (n, { run, a, wrong }) => run(`${a} = ${n}\nif len(sys.argv) > 5:\n    ${a} = ${wrong}`, a),
  "same in both branches": (n, { run, a }) => run(`if sys.argv:\n    ${a} = ${n}\nelse:\n    ${a} = ${n}`, a),
  ternary: (n, { wrong }) => `(${n} if sys.argv else ${wrong})`,
  flag: (n, { run, a, wrong }) => run(`${a} = False`, `(${wrong} if ${a} else ${n})`),
  or: (n, { run, a }) => run(`${a} = None`, `(${a} or ${n})`),
  match: (n, { run, a, wrong }) =>
    run(`${a} = ${wrong}\nmatch "big":\n    case "big":\n        ${a} = ${n}\n    case _:\n        pass`, a),
  "for loop": (n, { run, a, wrong }) => run(`for ${a} in [${wrong}, ${n}]:\n    pass`, a),
  break: (n, { run, a, b, wrong }) => run(`for ${b} in [${n}, ${wrong}]:\n    ${a} = ${b}\n    break`, a),
  "for else": (n, { run, a, wrong }) => run(`${a} = ${wrong}\nfor _ in []:\n    break\nelse:\n    ${a} = ${n}`, a),
  while: (n, { run, a }) => run(`${a} = 0\nwhile ${a} < ${n}:\n    ${a} += 1`, a),
  except: (n, { run, a, wrong }) =>
    run(`try:\n    ${a} = ${n}\n    int("x")\n    ${a} = ${wrong}\nexcept ValueError:\n    pass`, a),
  finally: (n, { run, a, wrong }) => run(`try:\n    ${a} = ${wrong}\nfinally:\n    ${a} = ${n}`, a),
  suppress: (n, { run, a, wrong }) =>
    run(`import contextlib\n${a} = ${n}\nwith contextlib.suppress(ValueError):\n    int("x")\n    ${a} = ${wrong}`, a),
  function: (n, { top, a }) => top(`def ${a}(size):\n    return size`, `${a}(${n})`),
  "early return": (n, { top, a, wrong }) =>
    top(`def ${a}(size):\n    if size:\n        return size\n    return ${wrong}`, `${a}(${n})`),
  lambda: (n) => `(lambda size: size)(${n})`,
  closure: (n, { run, a, b, wrong }) => run(`${a} = ${wrong}\n${b} = lambda: ${a}\n${a} = ${n}`, `${b}()`),
  nonlocal: (n, { top, a, wrong }) =>
    top(
      `def ${a}(to):\n    size = ${wrong}\n    def grow():\n        nonlocal size\n        size = to\n    grow()\n    return size`,
      `${a}(${n})`,
    ),
  generator: (n, { top, a, wrong }) => top(`def ${a}(size):\n    yield size\n    return ${wrong}`, `next(${a}(${n}))`),
  decorated: (n, { top, a, b }) =>
    top(`def ${a}(f):\n    return lambda size: f(size) - 1\n@${a}\ndef ${b}(size):\n    return size + 1`, `${b}(${n})`),
  cached: (n, { top, a }) => top(`import functools\n@functools.cache\ndef ${a}(size):\n    return size`, `${a}(${n})`),
  field: (n, { top, a }) =>
    top(`class ${a}:\n    def __init__(self, size):\n        self.size = size`, `${a}(${n}).size`),
  setter: (n, { top, run, a, b, wrong }) =>
    top(`class ${a}:\n    size = ${wrong}\n    def resize(self, size):\n        self.size = size`) ??
    run(`${b} = ${a}()\n${b}.resize(${n})`, `${b}.size`),
  setattr: (n, { top, run, a, b, wrong }) =>
    top(`class ${a}:\n    size = ${wrong}`) ?? run(`${b} = ${a}()\nsetattr(${b}, "size", ${n})`, `${b}.size`),
  property: (n, { top, run, a, b }) =>
    top(
      `class ${a}:\n    @property\n    def size(self):\n        return self.own\n    @size.setter\n    def size(self, to):\n        self.own = to - 1`,
    ) ?? run(`${b} = ${a}()\n${b}.size = ${n} + 1`, `${b}.size`),
  "vars()": (n, { top, run, a, b, wrong }) =>
    top(`class ${a}:\n    def __init__(self):\n        self.size = ${wrong}`) ??
    run(`${b} = ${a}()\n${b}.__dict__.update(size=${n})`, `${b}.size`),
  namespace: (n, { top }) => top("import types", `types.SimpleNamespace(size=${n}).size`),
  table: (n, { run, a, wrong }) => run(`${a} = {"small": ${wrong}, "big": ${n}}`, `${a}["big"]`),
  get: (n, { run, a, wrong }) => run(`${a} = {"small": ${wrong}}`, `${a}.get("big", ${n})`),
  appended: (n, { run, a, wrong }) => run(`${a} = [${wrong}]\n${a}.append(${n})`, `${a}[-1]`),
  reversed: (n, { run, a, wrong }) => run(`${a} = [${wrong}, ${n}]\n${a}.reverse()`, `${a}[0]`),
  slice: (n, { run, a, wrong }) => run(`${a} = [${wrong}]\n${a}[:] = [${n}]`, `${a}[0]`),
  text: (n) => `int(str(${n}))`,
  max: (n) => `max(1, ${n})`,
};

/** How the number gets into a dict, under the key `key`. */
export const DICTS = {
  literal: (n, { key }) => `{"${key}": ${n}}`,
  "dict()": (n, { key }) => `dict(${key}=${n})`,
  zip: (n, { key }) => `dict(zip(["${key}"], [${n}]))`,
  comprehension: (n, { key }) => `{name: size for name, size in [("${key}", ${n})]}`,
  spread: (n, { key, wrong }) => `{"${key}": ${wrong}, **{"${key}": ${n}}}`,
  union: (n, { key, wrong }) => `({"${key}": ${wrong}} | {"${key}": ${n}})`,
  setdefault: (n, { run, a, key, wrong }) => run(`${a} = {"${key}": ${n}}\n${a}.setdefault("${key}", ${wrong})`, a),
  filled: (n, { run, a, key }) => run(`${a} = {}\n${a}["${key}"] = ${n}`, a),
  "filled under an if": (n, { run, a, key }) => run(`${a} = {}\nif sys.argv:\n    ${a}["${key}"] = ${n}`, a),
  "copy changed": (n, { run, a, b, key, wrong }) =>
    run(`${a} = {"${key}": ${n}}\n${b} = ${a}.copy()\n${b}["${key}"] = ${wrong}`, a),
  ...Object.fromEntries(
    Object.entries({
      item: (d, key, n) => `${d}["${key}"] = ${n}`,
      update: (d, key, n) => `${d}.update(${key}=${n})`,
      "|=": (d, key, n) => `${d} |= {"${key}": ${n}}`,
      alias: (d, key, n) => `other = ${d}\nother["${key}"] = ${n}`,
      "a list": (d, key, n) => `for each in [${d}]:\n    each["${key}"] = ${n}`,
      "a dict": (d, key, n) => `outer = {"inner": ${d}}\nouter["inner"]["${key}"] = ${n}`,
      "its keys": (d, key, n) => `for name in list(${d}):\n    ${d}[name] = ${n}`,
      "pop and setdefault": (d, key, n) => `${d}.pop("${key}")\n${d}.setdefault("${key}", ${n})`,
      "a function": (d, key, n) => `def fit(wanted, size):\n    wanted["${key}"] = size\nfit(${d}, ${n})`,
      "a lambda": (d, key, n) => `(lambda wanted: wanted.update(${key}=${n}))(${d})`,
      "a bound method": (d, key, n) => `change = ${d}.update\nchange(${key}=${n})`,
      "a callback": (d, key, n) => `list(map(lambda size: ${d}.update(${key}=size), [${n}]))`,
      "a library": (d, key, n) => `import operator\noperator.setitem(${d}, "${key}", ${n})`,
      "a view": (d, key, n) => `import collections\ncollections.ChainMap(${d})["${key}"] = ${n}`,
      "a thread": (d, key, n) =>
        `import threading\nthread = threading.Thread(target=lambda: ${d}.update(${key}=${n}))\nthread.start()\nthread.join()`,
      "an object": (d, key, n) =>
        `class Job:\n    def __init__(self, wanted):\n        self.wanted = wanted\n    def fit(self, size):\n        self.wanted["${key}"] = size\nJob(${d}).fit(${n})`,
      "a context manager": (d, key, n) =>
        `class Fit:\n    def __enter__(self):\n        ${d}["${key}"] = ${n}\n    def __exit__(self, *_):\n        pass\nwith Fit():\n    pass`,
    }).map(([name, change]) => [
      `changed through ${name}`,
      (n, { run, a, key, wrong }) => run(`${a} = {"${key}": ${wrong}}\n${change(a, key, n)}`, a),
    ]),
  ),
  "changed in another module": (n, { top, run, file, a, b, key, wrong }) =>
    file(`${b}.py`, `def fit(wanted, size):\n    wanted["${key}"] = size`) ??
    top(`import ${b}`) ??
    run(`${a} = {"${key}": ${wrong}}\n${b}.fit(${a}, ${n})`, a),
};

const IMPORT = "from dask.distributed import Client";
const CLIENT = 'Client("tcp://scheduler:8786")';

/** Where a Dask client comes from. */
export const CLIENTS = {
  name: (_, { top, run }) => top(IMPORT) ?? run(`client = ${CLIENT}`, "client"),
  alias: (_, { top, a }) => top(`import distributed as dd\n${a} = dd.${CLIENT}`, a),
  factory: (_, { top, a }) => top(`${IMPORT}\ndef ${a}():\n    return ${CLIENT}`, `${a}()`),
  subclass: (_, { top, a }) => top(`${IMPORT}\nclass ${a}(Client):\n    pass`, `${a}("tcp://scheduler:8786")`),
  list: (_, { top, a }) => top(`${IMPORT}\n${a} = [${CLIENT}]`, `${a}[0]`),
  field: (_, { top, a }) =>
    top(`${IMPORT}\nclass ${a}:\n    def __init__(self):\n        self.backend = ${CLIENT}`, `${a}().backend`),
  "made on demand": (_, { top, a, b }) =>
    top(
      `${IMPORT}\n${a} = None\ndef ${b}():\n    global ${a}\n    if ${a} is None:\n        ${a} = ${CLIENT}\n    return ${a}`,
      `${b}()`,
    ),
  either: (_, { top, a }) => top(`${IMPORT}\n${a} = ${CLIENT} if sys.argv else Client("tcp://spare:8786")`, a),
  imported: (_, { top, file, a, b }) =>
    file(`${a}.py`, `${IMPORT}\n${b} = ${CLIENT}`) ?? top(`from ${a} import ${b}`, b),
  "imported factory": (_, { top, file, a }) =>
    file(`${a}.py`, `${IMPORT}\ndef connect():\n    return ${CLIENT}`) ?? top(`import ${a}`, `${a}.connect()`),
};

const REMOTE = "@ray.remote\ndef train(): pass";

/** Where a Ray task or actor comes from. */
export const REMOTES = {
  task: (_, { top }) => top(`import ray\n${REMOTE}`, "train"),
  sized: (_, { top, wrong }) => top(`import ray\n@ray.remote(num_cpus=${wrong})\ndef train(): pass`, "train"),
  actor: (_, { top }) => top("from ray import remote\n@remote\nclass Trainer: pass", "Trainer"),
  wrapped: (_, { top }) => top("import ray\ndef train(): pass", "ray.remote(train)"),
  table: (_, { top, a }) => top(`import ray\n${REMOTE}\n${a} = {"train": train}`, `${a}["train"]`),
  imported: (_, { top, file, a }) => file(`${a}.py`, `import ray\n${REMOTE}`) ?? top(`from ${a} import train`, "train"),
  "imported module": (_, { top, file, a }) =>
    file(`${a}.py`, `import ray\n${REMOTE}`) ?? top(`import ${a}`, `${a}.train`),
};

/** How a method, `submit` or `options`, gets a dict of keywords. `first` is what comes before them. */
export const CALLS = {
  spread: (method, first, keywords) => `${method}(${first}**${keywords})`,
  "bound method": (method, first, keywords, { run, a }) => run(`${a} = ${method}`, `${a}(${first}**${keywords})`),
  partial: (method, first, keywords, { top }) =>
    top("from functools import partial", `partial(${method}, **${keywords})(${first})`),
  wrapper: (method, first, keywords, { run, a }) =>
    run(`def ${a}(*args, **kwargs):\n    return ${method}(*args, **kwargs)`, `${a}(${first}**${keywords})`),
  "imported wrapper": (method, first, keywords, { top, file, a }) =>
    file(`${a}.py`, "def send(method, *args, **kwargs):\n    return method(*args, **kwargs)") ??
    top(`import ${a}`, `${a}.send(${method}, ${first}**${keywords})`),
  getattr: (method, first, keywords) => `getattr(${method.replace(/\.(\w+)$/, ', "$1"')})(${first}**${keywords})`,
  updated: (method, first, keywords, { run, a }) =>
    run(`${a} = {}\n${a}.update(${keywords})`, `${method}(${first}**${a})`),
};
