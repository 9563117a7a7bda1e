"""Takes the folders of this machine out of what goes into a bundle or the report."""

import os
import re
from collections.abc import Iterable
from typing import Any

from worldgauge.io.hashing import digest
from worldgauge.settings.root import Settings

# The folders of an absolute path, or of one that leads out of the working folder. A URL's are not.
FOLDERS = re.compile(r"(?<![\w/.:~-])(?:~|\.\.(?:/\.\.)*)?/(?:[^\s/'\"]+/)+")


class PathHider:
    def __init__(self, known: Iterable[str], stand_in: str = "…/") -> None:
        """Each path's folders become `stand_in`.

        With {} in it, for a digest of the folder, paths that differed still do. The `known` paths are recognised even
        if their folders hold spaces.
        """
        self._stand_in = stand_in
        paths = [path for path in known if os.path.isabs(path)]
        folders = {os.path.join(folder, "") for path in paths for folder in (path, os.path.dirname(path))}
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
        return FOLDERS.sub(lambda found: self._stand_in.format(digest(found[0])[:8]), text)


def hider_for(settings: Settings, stand_in: str = "…/") -> PathHider:
    folders = [os.path.join(os.path.abspath(folder), "") for folder in (".", settings.results)]
    return PathHider([*folders, *_texts_in(settings.model_dump(mode="json"))], stand_in)


def _texts_in(value: Any) -> Iterable[str]:
    if isinstance(value, dict):
        return [text for inner in [*value, *value.values()] for text in _texts_in(inner)]
    if isinstance(value, list):
        return [text for inner in value for text in _texts_in(inner)]
    return [value] if isinstance(value, str) else []
