"""Turns a merged config into settings, or into one message that lists every mistake."""

import difflib
import re
import typing
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from worldgauge.errors import UserError, some_of
from worldgauge.settings.section import Section

UNION_BRANCH = r"\[key\]$|function-|constrained-|list\[|literal\[|bool$"
Root = TypeVar("Root", bound=Section)


def validated(root: type[Root], config: Mapping[str, Any], source: str) -> Root:
    try:
        return root.model_validate(dict(config))
    except ValidationError as error:
        problems = dict.fromkeys(_describe(root, problem) for problem in error.errors())
        raise UserError(f"{source} has mistakes:\n" + "\n".join(f"  {line}" for line in problems)) from None


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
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
    # Pydantic names the branches of a union in the path; users never typed those.
    path = [str(part) for part in problem["loc"] if not _names_a_branch(str(part))]
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        message = "unknown key." + _suggestion(path[-1], _keys_beside(root, path))
    elif problem["type"] == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = f"{problem['input']!r} is not allowed." + _suggestion(str(problem["input"]), choices)
    elif problem["type"] == "string_pattern_mismatch":
        message = f"expected {_section_of(root, path).model_fields[path[-1]].description}"
    elif problem["type"] == "dict_type":
        message = "expected indented `key: value` lines here"
    elif problem["type"] == "model_type":
        keys = some_of(_keys_beside(root, [*path, ""]), 3)
        message = f"expected indented `key: value` lines here, with keys such as {keys}"
    return f"{'.'.join(path)}: {message}" if path else message


def _names_a_branch(part: str) -> bool:
    return bool(re.match(UNION_BRANCH, part)) or any(part == section.__name__ for section in Section.__subclasses__())


def _keys_beside(root: type[Section], path: list[str]) -> list[str]:
    return list(_section_of(root, path).model_fields)


def _section_of(root: type[Section], path: list[str]) -> type[Section]:
    section = root
    for part in path[:-1]:
        if part in section.model_fields:
            section = next(sections_in(section.model_fields[part].annotation), section)
    return section


def _suggestion(typed: str, choices: list[str]) -> str:
    nearest = difflib.get_close_matches(typed.casefold(), choices, n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else f" Choose from: {', '.join(choices)}."
