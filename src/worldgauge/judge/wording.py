"""The authors' own wording, taken from the strings in their scripts. The scripts are parsed, and never run."""

import ast
from collections.abc import Iterator
from pathlib import Path

from worldgauge.settings.repository import Repository

String = ast.Constant | ast.JoinedStr


class Wording:
    def __init__(self, repository: Repository, root: Path) -> None:
        """Raises UserError unless every script is there, and is that of the pinned commit."""
        self.checksums = dict(repository.scripts)
        sources = {script: repository.read(root, script) for script in repository.scripts}
        strings = {script: _strings_by_line(text) for script, text in sources.items() if script.endswith(".py")}
        self._templates: dict[str, str] = {}
        for name, passage in repository.passages.items():
            if passage.line is None:
                self._templates[name] = _escaped(sources[passage.script])
            else:
                self._templates[name] = _template(strings[passage.script][passage.line])

    def text(self, name: str, *values: object) -> str:
        """The values take the places of an f-string's expressions, in order, and keep their formats."""
        return self._templates[name].format(*values)


def _strings_by_line(source: str) -> dict[int, String]:
    """Of several that start on one line, such as a key and its value, the longest."""
    strings = sorted(_strings(ast.parse(source)), key=lambda string: len(_template(string)))
    return {string.lineno: string for string in strings}


def _strings(node: ast.AST) -> Iterator[String]:
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        yield node
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _template(node: ast.expr) -> str:
    """For `str.format`. An expression becomes an empty field, so that none is ever evaluated."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_template(part) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        return "{:" + _template(node.format_spec) + "}" if node.format_spec else "{}"
    assert isinstance(node, ast.Constant)
    return _escaped(str(node.value))


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
