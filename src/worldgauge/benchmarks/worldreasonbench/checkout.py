"""Where the files that a QA or pairs file names lie.

In the authors' repository a path may start at its root or at the file's own folder, and a file that was copied to
another depth keeps a `../../` that leads out of the repository.
"""

import os
from pathlib import Path

from worldgauge.benchmarks.locating import Locator

DATA_FOLDER = "data"
QA_FOLDER = "data_with_qa_gemini"  # in it
QA_FILES = "qa_*.json"
PROMPT_FILES = "*_with_prompts.json"


def roots_around(file: Path) -> list[Path]:
    """The file's folder and the two above it: the repository's root is one of them."""
    roots = [Path(os.path.normpath(file.parent / steps)) for steps in ("..", "../..")]
    return [file.parent, *roots]


def stated_path(text: str) -> Path:
    return Path(text.replace("\\", "/"))


class Images:
    """The input images of the cases or pairs in one file."""

    def __init__(self, file: Path, images_root: str | None, paths_root: Path | None = None) -> None:
        """`paths_root` is where the file's paths start, if not at its own folder."""
        self._locator = Locator()
        self._given = [Path(images_root)] if images_root else []
        self._start = paths_root or file.parent
        self._roots = list(dict.fromkeys([*self._given, self._start, *roots_around(file)]))

    def by_id(self, category: str, case_id: str) -> list[Path]:
        """Under the root that the config names."""
        return [root / category / f"{case_id}.png" for root in self._given]

    def as_stated(self, text: str) -> list[Path]:
        if not text:
            return []
        stated = stated_path(text)
        choices = [root / stated for root in [self._start, *self._given]]
        inner = [part for part in stated.parts if part != ".."]
        # A bare name is not looked for further up, where it could be any picture's.
        if len(inner) > 1:
            choices += [root.joinpath(*inner) for root in self._roots]
        return choices

    def in_usual_place(self, category: str, case_id: str) -> list[Path]:
        if not category:
            return []
        return [folder / category / f"{case_id}.png" for root in self._roots for folder in (root, root / DATA_FOLDER)]

    def first_of(self, *kinds: list[Path]) -> str:
        """Empty if none exists."""
        return str(self._locator.picture([choice for choices in kinds for choice in choices]) or "")
