"""Takes the folders of this machine out of what goes into a bundle."""

import os
import re
from collections.abc import Iterable
from typing import Any

from worldgauge.hashing import digest

# The folders of an absolute path, or of one that leads out of the working folder. A URL's are not.
FOLDERS = re.compile(r"(?<![\w/.:~-])(?:~|\.\.(?:/\.\.)*)?/(?:[^\s/'\"]+/)+")


class PathHider:
    """A folder becomes a short digest, so that paths that differed still do."""

    def __init__(self, known: Iterable[str]) -> None:
        """`known` paths are recognised even if their folders hold spaces."""
        folders = {os.path.dirname(path) + "/" for path in known if os.path.isabs(path)} - {"//"}
        self._with_spaces = sorted((each for each in folders if re.search(r"[\s'\"]", each)), key=len, reverse=True)

    def in_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.in_text(key): self.in_json(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.in_json(inner) for inner in value]
        return self.in_text(value) if isinstance(value, str) else value

    def in_text(self, text: str) -> str:
        for folder in self._with_spaces:
            text = text.replace(folder, f"/{digest(folder)[:8]}/")
        return FOLDERS.sub(lambda found: f"folder-{digest(found[0])[:8]}/", text)


def texts_in(value: Any) -> Iterable[str]:
    if isinstance(value, dict):
        return [text for inner in [*value, *value.values()] for text in texts_in(inner)]
    if isinstance(value, list):
        return [text for inner in value for text in texts_in(inner)]
    return [value] if isinstance(value, str) else []
