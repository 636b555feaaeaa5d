"""The base of every group of settings, and validation errors in plain words."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from qarena.errors import InputError, unknown


class Settings(BaseModel):
    """Immutable settings that refuse unknown keys. A field's docstring documents it in the schema."""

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

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, where: str = "") -> Self:
        """Validate `values`. A fault raises `InputError` naming its key, under the key path `where`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError("\n".join(_describe(fault, where) for fault in error.errors())) from None


def _describe(fault: ErrorDetails, where: str) -> str:
    key = ".".join(str(part) for part in (where, *fault["loc"]) if part not in ("", "[key]"))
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
