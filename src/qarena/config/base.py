"""The base of every group of settings."""

from collections.abc import Mapping
from typing import Any, Self

from qarena.validation import StrictModel, validated

__all__ = ["Settings"]


class Settings(StrictModel):
    """Immutable settings that refuse unknown keys. A field's docstring documents it in the schema."""

    @classmethod
    def parse(cls, values: Mapping[str, Any], *, where: str = "") -> Self:
        """Validate `values`. A fault raises `InputError` naming its key, under the key path `where`."""
        return validated(cls, values, where=where)
