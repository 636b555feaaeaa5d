"""Pydantic's checks, with errors in plain words."""

import itertools
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from qarena.errors import InputError, unknown

Model = TypeVar("Model", bound=BaseModel)


class StrictModel(BaseModel):
    """Immutable. It names the nearest key to an unknown one, and takes no `true` for a number."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key, value in values.items():
                if key not in cls.model_fields:
                    raise unknown("key", key, cls.model_fields)
                if isinstance(value, bool) and cls.model_fields[key].annotation in (int, float):
                    raise InputError(f"{key} must be a number, not {str(value).lower()}")
        return values


def validated(model: type[Model], values: Any, *, where: str = "") -> Model:
    """`values` as a `model`. A fault raises `InputError` naming its key, under the key path `where`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = _one_for_each_key(error.errors())
        raise InputError("\n".join(_describe(fault, where) for fault in faults)) from None


def _one_for_each_key(faults: list[ErrorDetails]) -> list[ErrorDetails]:
    """A key that takes several types fails once for each. Keep the type that the value came nearest to."""
    by_key: dict[tuple, list[ErrorDetails]] = {}
    for fault in faults:
        by_key.setdefault(tuple(itertools.takewhile(_is_key, fault["loc"])), []).append(fault)
    return [min(group, key=_is_of_another_type) for group in by_key.values()]


def _is_key(part: str | int) -> bool:
    """Pydantic's locations also name the branch of a union."""
    return not re.fullmatch(r"int|float|str|constrained-\w+|[\w-]*\[.*", str(part))


def _is_of_another_type(fault: ErrorDetails) -> bool:
    if fault["type"] == "literal_error":
        return not isinstance(fault["input"], str)
    return fault["type"].endswith(("_type", "_parsing"))


def _describe(fault: ErrorDetails, where: str) -> str:
    key = ".".join(str(part) for part in (where, *filter(_is_key, fault["loc"])) if part != "")
    context = fault.get("ctx", {})
    if fault["type"] == "value_error":
        message = str(context["error"])
    elif fault["type"] == "literal_error":
        choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        message = str(unknown("value", fault["input"], choices))
    elif fault["type"] == "missing":
        message = "this key is required"
    else:
        message = f"{fault['msg'].replace('Input should', 'must')}, not {fault['input']!r}"
    return f"{key}: {message}" if key else message
