"""Frozen values to JSON and back, by their type annotations.

A missing key takes the field's default, so what is stored stays readable when a field is added.
"""

import dataclasses
import json
import types
import typing
from collections.abc import Callable, Mapping
from datetime import date
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def to_json(value: object) -> str:
    """Fields that are None by default and in value are left out."""
    return json.dumps(value, default=_plain, ensure_ascii=False, separators=(",", ":"))


def from_json(kind: type[T], text: str) -> T:
    return _builder(kind)(json.loads(text))  # type: ignore[arg-type]


def _plain(value: Any) -> object:
    if dataclasses.is_dataclass(value):
        return {
            field.name: getattr(value, field.name)
            for field in dataclasses.fields(value)
            if not (field.default is None and getattr(value, field.name) is None)
        }
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} cannot be stored as JSON")


@cache
def _builder(kind: Any) -> Callable[[Any], Any]:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        inner = _builder(next(part for part in parts if part is not type(None)))
        return lambda value: None if value is None else inner(value)
    if origin is tuple and parts[-1] is Ellipsis:
        each = _builder(parts[0])
        return lambda value: tuple(map(each, value))
    if origin is tuple:
        if set(parts) <= {int, float}:
            return tuple
        builders = [_builder(part) for part in parts]
        return lambda value: tuple(build(item) for build, item in zip(builders, value, strict=True))
    if origin in (Mapping, dict):
        key, item = map(_builder, parts)
        return lambda value: {key(name): item(entry) for name, entry in value.items()}
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        fields = {name: _builder(hint) for name, hint in typing.get_type_hints(kind).items()}
        return lambda value: kind(**{name: fields[name](item) for name, item in value.items()})
    if isinstance(kind, type) and issubclass(kind, date):
        return kind.fromisoformat
    if isinstance(kind, type) and issubclass(kind, Enum | Path | int | float):
        return kind
    return lambda value: value
