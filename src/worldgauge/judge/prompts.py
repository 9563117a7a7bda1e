"""A benchmark's prompts: the authors' wording, or templates whose slots are marked <like_this>."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.text import read_text
from worldgauge.judge.query import Part
from worldgauge.settings.repository import Repository

LIMIT_MB = 1
# Without these a judge would still give scores, about nothing.
ESSENTIAL_SLOTS = {
    "prompt",
    "expected_phenomenon",
    "claim",
    "subject",
    "question",
    "questions",
    "answer",
    "ground_truth",
}
String = ast.Constant | ast.JoinedStr


class Wording:
    """The authors' own wording, taken from the strings in their scripts. The scripts are parsed, and never run."""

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


class Prompts:
    """A user's file wins over the authors' wording, and that over the built-in template."""

    def __init__(self, folder: Path, replacements: Mapping[Any, str], authors: Wording | None = None) -> None:
        self.authors = authors  # None under the built-in protocol
        self.replaced = {str(name): path for name, path in replacements.items()}
        self.files = {path.stem: path for path in sorted(folder.glob("*.txt"))}
        self.files |= {name: Path(path) for name, path in self.replaced.items()}
        self._templates = {name: read_text(path, LIMIT_MB).strip() for name, path in self.files.items()}
        for name, path in self.replaced.items():
            built_in = folder / f"{name}.txt"
            if built_in.exists():  # no system message is built in
                _require_essential_slots(self._templates[name], path, built_in)

    @property
    def hashes(self) -> dict[str, str]:
        hashes = {name: digest(template) for name, template in self._templates.items()}
        if self.authors is None:
            return hashes
        return self.authors.checksums | {name: hashes[name] for name in self.replaced}

    def authors_for(self, name: str) -> Wording | None:
        """Their wording, if this prompt is to have it. A reply is read by the rules of whoever worded the prompt."""
        return None if name in self.replaced else self.authors

    def parts(self, name: str, **slots: str | Sequence[Part]) -> list[Part]:
        return fill_slots(self._templates[name], **slots)

    def system_message(self, name: str) -> str:
        """It has no slots. None is built in."""
        authors = self.authors_for(name)
        return authors.text(name) if authors else self._templates.get(name, "")

    def text(self, name: str, **slots: str) -> str:
        return "".join(map(str, self.parts(name, **slots)))


def fill_slots(template: str, **slots: str | Sequence[Part]) -> list[Part]:
    """Fills all slots in one pass, so that nothing inside a value is ever taken for a slot.

    Lists for which the template has no slot come first, where servers can cache them across questions.
    """
    pieces = re.split(f"<({'|'.join(slots)})>", template)
    unplaced = [value for slot, value in slots.items() if not isinstance(value, str) and slot not in pieces[1::2]]
    values = [slots[piece] if index % 2 else piece for index, piece in enumerate(pieces)]
    parts: list[Part] = []
    for part in (part for value in unplaced + values for part in ([value] if isinstance(value, str) else value)):
        if isinstance(part, str) and parts and isinstance(parts[-1], str):
            parts[-1] += part
        else:
            parts.append(part)
    return [part for part in parts if not isinstance(part, str) or part.strip()]


def _require_essential_slots(template: str, path: str, built_in: Path) -> None:
    slots = re.findall(r"<(\w+)>", read_text(built_in, LIMIT_MB))
    # A QA judge can answer without the generator's prompt.
    needed = ESSENTIAL_SLOTS - {"prompt"} if "question" in slots else ESSENTIAL_SLOTS
    if lacking := [f"<{slot}>" for slot in slots if slot in needed and f"<{slot}>" not in template]:
        listed = ", ".join(f"<{slot}>" for slot in slots)
        raise UserError(f"{path}: the {built_in.stem} prompt lacks {' and '.join(lacking)}. Its slots are {listed}.")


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
