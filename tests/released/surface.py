"""All that a user's program can name, and the script that recorded it in surface.json.

Run it under a release, and it adds that release's lines to those already there:

    python tests/released/surface.py
"""

import inspect
import json
from enum import Enum
from importlib import import_module
from pathlib import Path

import typer
from pydantic import BaseModel

import simlab
from simlab.cli.app import app
from simlab.spec.loading import bundled_experiments
from simlab.spec.schema import json_schema

PATH = Path(__file__).with_name("surface.json")
MODULES = ["bounds", "classifiers", "determination", "extending", "hughes", "kinds"]
# What users' subclasses define or call. Other methods of these classes are simlab's own.
MEMBERS = {
    "Classifiers": ["predict"],
    "Estimator": ["estimate", "check"],
    "FixedDiscreteModel": ["space", "class_probability", "bin_probabilities"],
    "LinearClassifiers": ["predict"],
    "Rule": ["fit", "check"],
    "SimpleEstimator": ["estimate_one"],
    "SimpleModel": ["points"],
    "SimpleRule": ["train", "trains_on_one_class"],
}


def surface():
    """The promises, by name. A later release may add to each list, and take nothing away."""
    found = {}
    for module in [simlab, *(import_module(f"simlab.{name}") for name in MODULES)]:
        for name in module.__all__:
            if not inspect.ismodule(value := getattr(module, name)):
                found |= _describe(f"{module.__name__}.{name}", value)
    found["dataset.simlab"] = list(import_module("simlab.accessor").METHODS)
    found["experiments"] = list(bundled_experiments())
    schema = json_schema()
    found["record"] = schema["$defs"]["Output"]["anyOf"][0]["enum"]
    for name, block in schema["$defs"].items():
        kinds = block.get("anyOf", [{}])[0].get("enum")
        found[f"spec: {name}"] = kinds or list(block.get("properties", ()))
    for name, command in typer.main.get_command(app).commands.items():
        found[f"simlab {name}"] = _flags(command)
    return found


def _describe(path, value):
    if not inspect.isclass(value):
        return {path: _parameters(value)}
    if issubclass(value, BaseModel):
        found = {path: [_field(name, field) for name, field in value.model_fields.items()]}
    elif issubclass(value, Exception):
        found = {path: [base.__name__ for base in value.__bases__]}
    else:
        found = {path: _parameters(value)}
    is_estimator = path.startswith("simlab.classifiers")
    public = [name for name in dir(value) if is_estimator and _is_ours(name, value)]
    for name in MEMBERS.get(value.__name__, public):
        member = getattr(value, name)
        found[f"{path}.{name}"] = _parameters(member) if inspect.isfunction(member) else []
    return found


def _is_ours(name, cls):
    owners = [each for each in cls.__mro__ if each.__module__.startswith("simlab")]
    return name[0] != "_" and any(name in vars(each) for each in owners) and "request" not in name


def _field(name, field):
    if field.is_required():
        return name
    default = field.get_default(call_default_factory=True)
    return f"{name}={getattr(default, 'kind', default)!r}"


def _parameters(function):
    lines = []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        position = f"{place}: " if each.kind <= each.POSITIONAL_OR_KEYWORD else ""
        default = "" if each.default is each.empty else f"={each.default!r}"
        lines.append(f"{position}{stars}{each.name}{default}")
    return lines


def _flags(command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    lines = [f"{place}: {each.name}" for place, each in enumerate(arguments)]
    for each in command.params:
        for flag in () if each in arguments else [*each.opts, *each.secondary_opts]:
            choices = type(each.default) if isinstance(each.default, Enum) else ()
            lines += [flag, *(f"{flag} {choice}" for choice in choices)]
            if each.default is not None:
                lines.append(f"{flag}={each.default}")
    return lines


if __name__ == "__main__":
    held = json.loads(PATH.read_text()) if PATH.exists() else {}
    for name, lines in surface().items():
        held[name] = list(dict.fromkeys([*held.get(name, ()), *lines]))
    rows = (f"{json.dumps(name)}: {json.dumps(lines)}" for name, lines in held.items())
    PATH.write_text("{\n" + ",\n".join(rows) + "\n}\n")
