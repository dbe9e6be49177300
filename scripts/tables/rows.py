"""Turns what engines publish into rows of src/settings/table.ts. Rows hold facts only, and none of an engine's prose.

Each other file here asks one source and writes one file of tables/. Run it with a Python that has the engine:
`python scripts/tables/dask_tables.py`.
"""

import inspect
import json
import math
from pathlib import Path

TYPES = {"string": "string", "integer": "integer", "number": "number", "boolean": "boolean", "array": "list", "object": "mapping"}
RANGES = {"minimum": "least", "maximum": "most", "exclusiveMinimum": "above"}


def write(name, versions, tables):
    """Writes tables/NAME.json, with a line for each key so that a new release makes a readable diff."""

    def spell(value, depth):
        if not isinstance(value, dict) or not any(isinstance(inner, dict) for inner in value.values()):
            return json.dumps(value)
        lines = [f"{' ' * (depth + 1)}{json.dumps(key)}: {spell(inner, depth + 1)}" for key, inner in value.items()]
        return "{\n" + ",\n".join(lines) + "\n" + " " * depth + "}"

    path = Path(__file__).parents[2] / "tables" / f"{name}.json"
    path.write_text(spell({"versions": versions, "tables": tables}, 0) + "\n")


def with_default(row, value):
    """Only a number can cross a bound, so no other default is kept."""
    is_number = type(value) in (int, float) and math.isfinite(value)
    return {**row, "default": value} if is_number else row


def narrow(row, kept):
    """A mapping with rows for the keys in `kept` alone. Its other keys are only named, and none is required."""
    fields = row["fields"]
    return {"type": "mapping", "fields": {key: fields[key] for key in kept}, "others": [key for key in fields if key not in kept]}


def from_signature(*functions):
    """The keywords of a function, and of those that it hands its `**kwargs` to. Python enforces no annotation."""
    fields = {}
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            if name != "self" and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                fields.setdefault(name, with_default({}, parameter.default))
    return {"fields": fields}


def from_click(command):
    """The options of a click command, under each of their spellings."""
    fields = {"--help": {"type": "switch"}}
    for option in command.params:
        if option.param_type_name != "option":
            continue
        kind = {"integer": "integer", "float": "number", "boolean": "boolean"}.get(option.type.name.split()[0])
        row = {"type": "switch"} if option.is_flag or option.count else {"type": kind} if kind else {}
        if option.type.name == "choice" and option.type.case_sensitive:
            row["oneOf"] = [str(choice) for choice in option.type.choices]
        for bound, key in (("min", "least"), ("max", "most")):
            if getattr(option.type, bound, None) is not None:
                row[key] = getattr(option.type, bound)
        fields.update({name: with_default(row, option.default) for name in option.opts + option.secondary_opts})
    return {"fields": fields}


def from_schema(schema, root=None, stop=(), seen=()):
    """A JSON Schema. The keys in `stop` get an empty row, so that what is inside them stays out of the table."""
    root = root or schema
    if not isinstance(schema, dict) or schema.get("$ref") in seen:
        return {}
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        rest = {key: value for key, value in schema.items() if key != "$ref"}
        return from_schema({**target, **rest}, root, stop, (*seen, schema["$ref"]))
    if schema.get("x-kubernetes-int-or-string"):
        return {"type": "integer or string"}
    branches = [one for key in ("anyOf", "oneOf", "allOf") for one in schema.get(key, []) if one.get("type") != "null"]
    if len(branches) == 1 and "properties" not in schema:
        return with_default(from_schema(branches[0], root, stop, seen), schema.get("default"))
    kinds = schema.get("type", [])
    kinds = [kind for kind in ([kinds] if isinstance(kinds, str) else kinds) if kind != "null"]
    row = {"type": TYPES[kinds[0]]} if len(kinds) == 1 else {}
    row.update({ours: schema[theirs] for theirs, ours in RANGES.items() if type(schema.get(theirs)) in (int, float)})
    if schema.get("enum") and all(isinstance(one, str) for one in schema["enum"]):
        row["oneOf"] = schema["enum"]
    if schema.get("required"):
        row["required"] = schema["required"]
    extra = schema.get("additionalProperties")
    if "properties" in schema:
        properties = schema["properties"].items()
        row["fields"] = {key: {} if key in stop else from_schema(one, root, stop, seen) for key, one in properties}
        if extra or schema.get("patternProperties") or schema.get("x-kubernetes-preserve-unknown-fields"):
            row["open"] = True
    elif each := from_schema(schema.get("items", extra), root, stop, seen):
        row["each"] = each
    return with_default(row, schema.get("default"))


def from_pydantic(model, stop=()):
    """A model of pydantic 1 or 2."""
    return from_schema(model.model_json_schema() if hasattr(model, "model_json_schema") else model.schema(), stop=stop)


def from_crd(crd, stop=()):
    """The `spec` of a CustomResourceDefinition's stored version."""
    version = next(one for one in crd["spec"]["versions"] if one.get("storage"))
    return from_schema(version["schema"]["openAPIV3Schema"]["properties"]["spec"], stop=stop)
