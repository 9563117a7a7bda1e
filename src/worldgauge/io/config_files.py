"""Reads a config file, in YAML or JSON.

Snakemake reads the same file with PyYAML, so a value cannot be read in a better way here. What PyYAML would silently
misread is refused instead: a repeated key, and a number such as 010 or 1:30. The settings do the rest, by refusing a
number, a date or `no` where they expect text.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from worldgauge.errors import UserError
from worldgauge.io import limits
from worldgauge.io.documents import parse_json
from worldgauge.io.limits import require_at_most
from worldgauge.io.text import read_text

NUMBER_TAGS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float")
OCTAL_OR_BASE_60 = re.compile(r"[-+]?0[0-9_]+|.*:.*")


def read_config(path: Path) -> dict[str, Any]:
    text = read_text(path, limits.CONFIG_MB)
    config = parse_json(text, str(path)) if path.suffix.lower() == ".json" else _parse_yaml(text, path)
    if not isinstance(config, dict):
        raise UserError(f"{path}: expected `key: value` lines, such as `generators:`.")
    require_small(config, path)
    return config


def plain_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """One that a program gives, as a file would hold it: with dicts for all mappings, and text for paths."""
    return json.loads(
        json.dumps(config, default=lambda value: dict(value) if isinstance(value, Mapping) else str(value))
    )


def require_small(config: object, where: object) -> None:
    """An alias counts as all that it stands for, since every job gets the config spelt out."""
    level, values, characters = [config], 1, 0
    for _ in range(limits.DEPTH + 1):
        inner: list[object] = []
        for value in level:
            if isinstance(value, str | bytes):
                characters += len(value)
            elif isinstance(value, dict | list | tuple | set):
                values += len(value)
                _require_few_values(values, where)
                inner += [*value, *value.values()] if isinstance(value, dict) else value
        require_at_most(limits.CONFIG_MB * 2**20, characters, "characters, with aliases expanded", where)
        if not inner:
            return
        level = inner
    raise limits.too_deep(where)


class _CheckingLoader(yaml.CSafeLoader):
    """PyYAML calls the first two methods around each node that it parses, so a huge file is stopped early."""

    def __init__(self, text: str, path: Path) -> None:
        super().__init__(text)
        self._path, self._nodes, self._depth = path, 0, 0

    def descend_resolver(self, current_node: object, current_index: object) -> None:
        self._nodes += 1
        _require_few_values(self._nodes // 2, self._path)  # each value may have a key
        if self._depth > limits.DEPTH:
            raise limits.too_deep(self._path)
        self._depth += 1

    def ascend_resolver(self) -> None:
        self._depth -= 1

    def construct_document(self, node: yaml.Node) -> Any:
        _check_nodes(node, self._path)
        return super().construct_document(node)


def _parse_yaml(text: str, path: Path) -> Any:
    try:
        return _CheckingLoader(text, path).get_single_data()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, path) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0][:200]}.") from None
    except (LookupError, AttributeError):  # PyYAML's answer to `!!bool maybe`
        raise UserError(f"{path}: not valid YAML: a value does not fit the `!!` tag before it.") from None
    except RecursionError:
        raise limits.too_deep(path) from None


def _check_nodes(root: yaml.Node, path: Path) -> None:
    """Runs before any value is built, because building is what expands `<<` and drops a repeated key."""
    waiting, values = [root], 1
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            _check_number(node, path)
            continue
        values += len(node.value)
        _require_few_values(values, path)
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
            continue
        seen = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{_line_of(key, path)}: a key should be plain text, not a list or a mapping.")
            if key.value in seen and key.value != "<<":
                raise UserError(f"{_line_of(key, path)}: `{key.value[:200]}` is given twice.")
            seen.add(key.value)
            waiting += [key, value]


def _check_number(node: yaml.ScalarNode, path: Path) -> None:
    if node.tag not in NUMBER_TAGS:
        return
    require_at_most(limits.NAME_CHARACTERS, len(node.value), "digits in a number", path)
    if OCTAL_OR_BASE_60.fullmatch(node.value):
        raise UserError(
            f"{_line_of(node, path)}: YAML reads {node.value} as a number in base {60 if ':' in node.value else 8}. "
            "Put quotes around text, and write a number without leading zeros or colons."
        )


def _require_few_values(count: int, where: object) -> None:
    require_at_most(limits.CONFIG_VALUES, count, "values, with aliases expanded", where)


def _line_of(node: yaml.Node, path: Path) -> str:
    return f"{path}, line {node.start_mark.line + 1}"


def _syntax_error(error: yaml.MarkedYAMLError, text: str, path: Path) -> UserError:
    if not error.problem_mark:
        return UserError(f"{path}: not valid YAML: {error.problem}.")
    number = error.problem_mark.line + 1
    line = "".join(text.split("\n")[number - 1 : number])  # empty past the end of the file
    message = f"{path}, line {number}: not valid YAML: {error.problem}."
    if re.match(r" *\t", line):
        message += " Indent with spaces, not tabs."
    if "\u00a0" in text:
        message += " The file holds no-break spaces, as text from a web page can; type them again as plain spaces."
    if re.search(r"\{(seed|step|id|prompt|run)\}", line):
        message += " Put quotes around a value that holds braces."
    return UserError(message)
