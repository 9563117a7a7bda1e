"""The base class of the config's sections, and the validation that lists every mistake in one message.

The docstring under each field is its entry in the config reference and the schema. tools/config_reference.py reads
them from the source, since pydantic's `use_attribute_docstrings` would add a tenth of a second to every job.
"""

import difflib
import os
import re
import typing
from collections.abc import Iterator, Mapping
from datetime import date
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from worldgauge.errors import UserError, some_of

# Pydantic names the branches of a union in an error's path. Users never typed those.
UNION_BRANCH = r"\[key\]$|function-|constrained-|list\[|literal\[|bool$"


class Section(BaseModel):
    model_config = ConfigDict(defer_build=True, extra="forbid", frozen=True, allow_inf_nan=False)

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
OneOrMore = BeforeValidator(_listed)  # for a list that may be given as its only item
CommaSeparated = BeforeValidator(_split)  # for a list that may be given as `a, b`
Root = TypeVar("Root", bound=Section)


def validated(root: type[Root], config: Mapping[str, Any], source: str) -> Root:
    """`source` names the config in the message."""
    try:
        return root.model_validate(dict(config))
    except ValidationError as error:
        problems = dict.fromkeys(_describe(root, problem) for problem in error.errors())
        raise UserError(f"{source} has mistakes:\n" + "\n".join(f"  {line}" for line in problems)) from None


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings are merged key by key, at every depth, as Snakemake merges configs."""
    result = dict(base)
    for key, value in overrides.items():
        both_nest = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_nest else value
    return result


def sections_in(annotation: object) -> Iterator[type[Section]]:
    """The sections that a field's type mentions."""
    if isinstance(annotation, type) and not typing.get_args(annotation) and issubclass(annotation, Section):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from sections_in(argument)


def _describe(root: type[Section], problem: Mapping[str, Any]) -> str:
    """Values are echoed only where they are one of a few choices: anything else might be a secret."""
    path = [str(part) for part in problem["loc"] if not _names_a_branch(str(part))]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown key." + _suggestion(path[-1], _keys_beside(root, path))
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = f"{problem['input']!r} is not allowed." + _suggestion(str(problem["input"]), choices)
    elif problem["type"] == "string_pattern_mismatch":
        message = f"expected {_section_of(root, path).model_fields[path[-1]].description}"
    elif problem["type"] == "string_type" and isinstance(problem["input"], int | float | date):
        # Turning it back into text would make `2.1` of 2.10, and `False` of no.
        message = "expected text, but YAML read a number, a date or a yes or no; put it in quotes"
    elif problem["type"] == "dict_type":
        message = "expected indented `key: value` lines here"
    elif problem["type"] == "model_type":
        keys = some_of(list(_section_of(root, [*path, ""]).model_fields), 3)
        message = f"expected indented `key: value` lines here, with keys such as {keys}"
    return f"{'.'.join(path)}: {message}" if path else message


def _names_a_branch(part: str) -> bool:
    return bool(re.match(UNION_BRANCH, part)) or any(part == section.__name__ for section in Section.__subclasses__())


def _section_of(root: type[Section], path: list[str]) -> type[Section]:
    """The section that holds the last key of the path."""
    section = root
    for part in path[:-1]:
        if part in section.model_fields:
            section = next(sections_in(section.model_fields[part].annotation), section)
    return section


def _keys_beside(root: type[Section], path: list[str]) -> list[str]:
    """Where a section may be of several kinds, a mistyped key may be the one that tells them apart."""
    sections = [root]
    for part in path[:-1]:
        fields = [section.model_fields[part] for section in sections if part in section.model_fields]
        sections = [inner for field in fields for inner in sections_in(field.annotation)] or sections
    return list(dict.fromkeys(key for section in sections for key in section.model_fields))


def _suggestion(typed: str, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(typed.casefold(), choices, n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else f" Choose from: {', '.join(choices)}."
