"""What all sections of the config share."""

import os
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


class Section(BaseModel):
    model_config = ConfigDict(
        defer_build=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _left_blank(cls, given: object) -> object:
        """A key with nothing under it, as after commenting out its lines, keeps its default."""
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
        return {} if given is None else given


def _listed(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _split(given: object) -> object:
    return [part.strip() for part in given.split(",")] if isinstance(given, str) else given


PathText = Annotated[str, Field(min_length=1), AfterValidator(os.path.expanduser)]
OneOrMore = BeforeValidator(_listed)
CommaSeparated = BeforeValidator(_split)
