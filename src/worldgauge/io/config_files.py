"""Reads a YAML config, refusing what YAML itself would silently misread."""

import re
from pathlib import Path
from typing import Any

import yaml

from worldgauge.errors import UserError
from worldgauge.io.documents import parse_json
from worldgauge.io.limits import DEPTH, NAME_CHARACTERS, require_at_most, too_deep
from worldgauge.io.text import read_text

LIMIT_MB = 1
LIMIT_VALUES = 100_000  # counted with aliases expanded
LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader  # the first is ten times quicker
NUMBER_LIKE = re.compile(r"[-+0-9a-fA-Fxo_:.]++")


def read_config(path: Path) -> dict[str, Any]:
    text = read_text(path, LIMIT_MB)
    is_json = path.suffix.lower() == ".json"
    config = parse_json(text, str(path)) if is_json else _parse_yaml(text, path)
    if not isinstance(config, dict):
        raise UserError(f"{path}: expected `key: value` lines, such as `generators:`.")
    require_small(config, path)
    return config


def require_small(config: object, where: object) -> None:
    """An alias counts as all that it stands for, since every job gets the config spelt out."""
    level, values, characters = [config], 1, 0
    for _ in range(DEPTH + 1):
        inner: list[object] = []
        for value in level:
            if isinstance(value, str | bytes):
                characters += len(value)
            elif isinstance(value, dict | list | tuple | set):
                values += len(value)
                if values > LIMIT_VALUES:
                    raise _too_many_values(where)
                inner += [*value, *value.values()] if isinstance(value, dict) else value
        require_at_most(LIMIT_MB * 2**20, characters, "characters, with aliases expanded", where)
        if not inner:
            return
        level = inner
    raise too_deep(where)


def _parse_yaml(text: str, path: Path) -> Any:
    try:
        _refuse_large(text, path)
        if root := yaml.compose(text, LOADER):
            _refuse_repeats(root, path)
        return yaml.load(text, LOADER)
    except yaml.MarkedYAMLError as error:
        if not error.problem_mark:
            raise UserError(f"{path}: not valid YAML: {error.problem}.") from None
        line = error.problem_mark.line
        is_tabbed = re.match(r" *\t", "".join(text.split("\n")[line : line + 1]))
        hint = " Indent with spaces, not tabs." if is_tabbed else ""
        if re.search(r"\{(seed|step|id|prompt|run)\}", "".join(text.split("\n")[line : line + 1])):
            hint += " Put quotes around a value that holds braces."
        raise UserError(f"{path}, line {line + 1}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0][:200]}.") from None
    except (LookupError, AttributeError):  # PyYAML's answer to `!!bool maybe`
        raise UserError(f"{path}: not valid YAML: a value does not fit the `!!` tag before it.") from None
    except RecursionError:
        raise too_deep(path) from None


def _refuse_large(text: str, path: Path) -> None:
    """From the parser's events, before any value is built."""
    depth = nodes = 0
    for event in yaml.parse(text, LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        nodes += isinstance(event, yaml.NodeEvent)
        if depth > DEPTH:
            raise too_deep(path)
        if nodes > 2 * LIMIT_VALUES:  # each value may have a key
            raise _too_many_values(path)
        # YAML reads 1:2:3 as a number in base 60, in quadratic time.
        if isinstance(event, yaml.ScalarEvent) and NUMBER_LIKE.fullmatch(event.value):
            require_at_most(NAME_CHARACTERS, len(event.value), "digits in a number", path)


def _refuse_repeats(root: yaml.Node, path: Path) -> None:
    waiting, values = [root], 1
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.ScalarNode):
            continue
        values += len(node.value)
        if values > LIMIT_VALUES:
            raise _too_many_values(path)
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
            continue
        seen = set()
        for key, value in node.value:
            where = f"{path}, line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise UserError(f"{where}: a key should be plain text, not a list or a mapping.")
            if key.value in seen and key.value != "<<":
                raise UserError(f"{where}: `{key.value[:200]}` is given twice.")
            seen.add(key.value)
            waiting.append(value)


def _too_many_values(where: object) -> UserError:
    return UserError(f"{where}: expands to more than the limit of {LIMIT_VALUES:,} values.")
