"""ConfigSpace's JSON and YAML. Priors and weights are not kept: a search starts at the default."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from teacher.errors import InputError, errors_at, unknown
from teacher.external.spaces.builder import Builder, joined, number
from teacher.files import read_text
from teacher.space import Categorical, Integer, Ordinal, Parameter, Real, Space

_SIGNS = {
    "EQ": "==", "EQUALS": "==", "NEQ": "!=", "IN": "in",
    "LT": "<", "LESS": "<", "LE": "<=", "GT": ">", "GREATER": ">", "GE": ">=",
}  # fmt: skip


def read_configspace(path: Path) -> Space:
    # Its YAML marks some lists with this tag, which a safe loader refuses.
    text, builder = read_text(path).replace("!!python/tuple", ""), Builder()
    with errors_at(path):
        try:
            data = (json.loads if path.suffix.lower() == ".json" else yaml.safe_load)(text)
            for item in data["hyperparameters"]:
                with errors_at(item["name"]):
                    builder.add(item["name"], _gene(item))
            for item in data.get("conditions") or ():
                builder.require(item["child"], _rule(builder, item))
            for item in data.get("forbiddens") or ():
                builder.forbid(_rule(builder, item))
        except InputError:
            raise
        except KeyError as error:
            raise InputError(f"the key {error} is missing") from None
        except (ValueError, TypeError, AttributeError, RecursionError, yaml.YAMLError) as error:
            raise InputError(f"not a space as ConfigSpace writes it: {error}") from None
        return builder.space()


def _gene(item: Mapping[str, Any]) -> Parameter:
    kind, default = item["type"], item.get("default_value", item.get("default"))
    if kind in ("constant", "unparametrized"):
        return Categorical([item["value"]], default=item["value"])
    if kind in ("categorical", "ordinal"):
        choices = item["choices" if kind == "categorical" else "sequence"]
        default = choices[0] if default is None and choices and None not in choices else default
        return (Categorical if kind == "categorical" else Ordinal)(choices, default=default)
    if not kind.endswith(("_int", "_float")):
        raise unknown("type", kind, ["uniform_int", "uniform_float", "categorical", "ordinal"])
    numeric: type[Real] = Integer if kind.endswith("_int") else Real
    # YAML takes 1e-5 for text.
    low, high, log = number(item["lower"]), number(item["upper"]), bool(item.get("log"))
    if default is None:
        default = (low * high) ** 0.5 if log else (low + high) / 2
        default = round(default) if numeric is Integer else default
    return numeric(low, high, default=number(default), log=log, step=item.get("q"))


def _rule(builder: Builder, item: Mapping[str, Any]) -> str:
    kind = item.get("lambda", item["type"]).rpartition("_")[2]
    if kind in ("AND", "OR"):
        parts = item.get("conditions") or item["clauses"]
        return joined(kind.lower(), (_rule(builder, part) for part in parts))
    if kind not in _SIGNS:
        raise unknown("type of rule", item["type"], _SIGNS)
    if "left" in item:
        return f"{builder.term(item['left'])} {_SIGNS[kind]} {builder.term(item['right'])}"
    value = item["values" if kind == "IN" else "value"]
    return builder.comparison(item.get("parent") or item["name"], _SIGNS[kind], value)
