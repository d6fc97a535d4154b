"""The public interface, as facts. interface.json is what this printed with the first release on PYTHONPATH."""

import dataclasses
import inspect
import json
from typing import get_args, get_type_hints

import pandas as pd
from pydantic import BaseModel
from typer.main import get_command

import core
from core.cli import cli


def facts():
    """A caller may rely on each. What a caller must supply is apart, since there it is an addition that breaks."""
    offered, required = {}, {}
    for name in core.__all__:
        offered[name], required[name] = python_facts(getattr(core, name))
    for name, command in get_command(cli).commands.items():
        offered[f"worthit {name}"], required[f"worthit {name}"] = command_facts(command)
    return {"offered": offered, "required": required}


def python_facts(public):
    if inspect.isclass(public) and issubclass(public, Exception):
        return ["an exception"], []
    if inspect.isclass(public) and public.__name__ not in (
        "Prices",
        "ReadOptions",
    ):  # callers make only these
        return list(field_paths(public)), []
    offered, required = [], []
    for position, parameter in enumerate(inspect.signature(public).parameters.values()):
        if parameter.kind != parameter.POSITIONAL_ONLY:
            offered.append(f"takes {parameter.name}")
        if parameter.kind != parameter.KEYWORD_ONLY:
            offered.append(f"takes {parameter.name} at {position}")
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        else:
            offered.append(f"{parameter.name} defaults to {parameter.default!r}")
    returned = get_type_hints(public, localns={"pd": pd}).get("return")
    if not is_public(returned):
        offered += [f"returns {path}" for path in field_paths(returned)]
    return offered, required


def is_public(annotation):
    return any(getattr(each, "__name__", "") in core.__all__ for each in (annotation, *get_args(annotation)))


def field_paths(annotation):
    """Such as verdict.gap.low, through lists, mappings and optional values."""
    if dataclasses.is_dataclass(annotation):
        hints = get_type_hints(annotation)
        fields = {field.name: hints[field.name] for field in dataclasses.fields(annotation)}
    elif inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        fields = {name: field.annotation for name, field in annotation.model_fields.items()}
    else:
        for argument in get_args(annotation):
            yield from field_paths(argument)
        return
    for name, inner in fields.items():
        yield name
        yield from (f"{name}.{path}" for path in field_paths(inner))


def command_facts(command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    offered = [f"argument {position}" + "..." * (each.nargs < 0) for position, each in enumerate(arguments)]
    required = [f"argument {position}" for position, each in enumerate(arguments) if each.required]
    for option in (each for each in command.params if each.param_type_name == "option"):
        spellings = [*option.opts, *option.secondary_opts]
        offered += spellings if option.is_flag else [f"{spelling} VALUE" for spelling in spellings]
        if option.required:
            required.append(spellings[0])
    return offered, required


if __name__ == "__main__":
    print(json.dumps(facts(), indent=1))
