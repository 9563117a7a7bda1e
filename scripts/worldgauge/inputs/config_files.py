"""Reads a YAML config, refusing what YAML itself would silently misread."""

from pathlib import Path
from typing import Any

import yaml

from worldgauge.errors import UserError
from worldgauge.inputs.documents import LIMIT_DEPTH, parse_json
from worldgauge.inputs.text import read_text

LIMIT_MB = 1
LIMIT_VALUES = 100_000  # counted with aliases expanded


def read_config(path: Path) -> dict[str, Any]:
    text = read_text(path, LIMIT_MB)
    is_json = path.suffix.lower() == ".json"
    config = parse_json(text, str(path)) if is_json else _parse_yaml(text, path)
    if not isinstance(config, dict):
        raise UserError(f"{path}: expected `key: value` lines, such as `generators:`.")
    return config


def _parse_yaml(text: str, path: Path) -> Any:
    try:
        _refuse_deep(text, path)
        if root := yaml.compose(text, yaml.SafeLoader):
            _refuse_repeats(root, path)
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        raise UserError(f"{path}{line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{path}: not valid YAML: {str(error).splitlines()[0]}.") from None


def _refuse_deep(text: str, path: Path) -> None:
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > LIMIT_DEPTH:
            raise UserError(f"{path}: nested deeper than the limit of {LIMIT_DEPTH} levels.")


def _refuse_repeats(root: yaml.Node, path: Path) -> None:
    waiting = [root]
    for _ in range(LIMIT_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if (name := str(key.value)) in seen and name != "<<":
                    raise UserError(f"{path}, line {key.start_mark.line + 1}: `{name}` is given twice.")
                seen.add(name)
                waiting.append(value)
    raise UserError(f"{path}: expands to more than the limit of {LIMIT_VALUES:,} values.")
