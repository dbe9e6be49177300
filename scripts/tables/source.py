"""Rows from Python source that is parsed and not run, for packages that need a GPU, MPI or a cluster to be imported."""

import ast
import subprocess
from pathlib import Path

from rows import with_default


def version_of(checkout):
    command = ["git", "-C", checkout, "describe", "--tags", "--always"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit_of(checkout):
    return subprocess.check_output(["git", "-C", checkout, "log", "-1", "--format=%h of %cs"], text=True).strip()


def text_of(checkout, path):
    return subprocess.check_output(["git", "-C", checkout, "show", f"HEAD:{path}"], text=True)


def definition(path, *names, tag="HEAD"):
    """The class or function at a path of names in a file of a checkout."""
    folder = next(one for one in path.parents if one.exists())
    command = ["git", "-C", folder, "show", f"{tag}:./{path.relative_to(folder)}"]
    node = ast.parse(subprocess.run(command, check=True, capture_output=True).stdout)
    for name in names:
        node = next(one for one in node.body if getattr(one, "name", None) == name)
    return node


def literal(node):
    return node.value if isinstance(node, ast.Constant) else None


def keywords(call):
    return {one.arg: one.value for one in call.keywords}


def from_function(*functions):
    names = [one.arg for function in functions for one in function.args.args + function.args.kwonlyargs]
    return {"fields": {name: {} for name in names if name != "self"}}


def from_dataclass(node):
    fields = [one for one in node.body if isinstance(one, ast.AnnAssign)]
    return {"fields": {one.target.id: with_default({}, literal(one.value)) for one in fields}}


def from_click_source(path):
    """Every `click.option` of a file."""
    fields = {"--help": {"type": "switch"}}
    for call in ast.walk(ast.parse(Path(path).read_text())):
        if not isinstance(call, ast.Call) or ast.unparse(call.func) != "click.option":
            continue
        kind = ast.unparse(keywords(call).get("type", ast.Constant(None)))
        for spelling in (literal(one) for one in call.args if literal(one).startswith("-")):
            is_switch = "/" in spelling or "is_flag" in keywords(call)
            row = {"type": "switch"} if is_switch else {"type": "integer"} if kind == "int" else {}
            fields.update({name: row for name in spelling.split("/")})
    return {"fields": fields}


def from_traits(*classes):
    """The traits of a class of traitlets, after those of its bases."""
    fields = {}
    for one in (statement for node in classes for statement in node.body):
        if isinstance(one, ast.Assign) and isinstance(one.value, ast.Call) and "config" in keywords(one.value):
            kind = {"Integer": "integer", "Float": "number"}.get(ast.unparse(one.value.func))
            least = literal(keywords(one.value).get("min"))
            row = {"type": kind, **({} if least is None else {"least": least})} if kind else {}
            fields[one.targets[0].id] = row
    return {"fields": fields}
