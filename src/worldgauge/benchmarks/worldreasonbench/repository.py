"""The authors' repository: the pinned scripts that hold the judge's wording, and where its data files lie.

A path in a QA or pairs file may start at the repository's root or at the file's own folder. A file that was copied to
another depth keeps a `../../` that leads out of the repository. So each path is tried from several roots.
"""

import os
from pathlib import Path

from worldgauge.benchmarks.locating import Locator
from worldgauge.settings.repository import Passage, Repository

QA_SCRIPT = "evaluation/eval_qa.py"
RATING_SCRIPT = "evaluation/reward_bench/mllm_tools/qwen3_5_eval.py"
POINTWISE_TEMPLATE = "evaluation/reward_bench/templates/video_generation/viescore.txt"
PAIRWISE_TEMPLATE = "evaluation/reward_bench/templates/video_generation/pairwise.txt"
REPOSITORY = Repository(
    "UniX-AI-Lab/WorldReasonBench",
    "4dbc6ab91f8eac7db597a3db2824469f96c9a033",
    scripts={
        QA_SCRIPT: "a2ed7daa8aa3969bfd1775c8537852e57dfc56017a8f46c363d166886b39e2e7",
        RATING_SCRIPT: "3a110c6b7002345d36afd8819f3d309e0a4ecae6c4707dff0df331a329229556",
        POINTWISE_TEMPLATE: "0ba37105129673383a0a9ab56476a77ddbd12d81940b2680f9805cc040409563",
        PAIRWISE_TEMPLATE: "34d1af2420d4be255275dcc93edc98612abc5ba4440f386706bc56bc0e9f545e",
    },
    # A comment names the values that are filled into its passage.
    passages={
        "answer_system": Passage(QA_SCRIPT, 664),
        "answer_binary": Passage(QA_SCRIPT, 558),  # the case
        "answer_open": Passage(QA_SCRIPT, 571),  # the case
        "grade_system": Passage(QA_SCRIPT, 757),
        "grade_factual": Passage(QA_SCRIPT, 601),
        "grade_detail": Passage(QA_SCRIPT, 602),
        "grade_temporal": Passage(QA_SCRIPT, 603),
        "grade_reasoning": Passage(QA_SCRIPT, 604),
        "grade": Passage(QA_SCRIPT, 608),  # type, its rule, question, answer, ground truth, criteria, difficulty
        "rating_system": Passage(RATING_SCRIPT, 56),
        "pointwise": Passage(POINTWISE_TEMPLATE),
        "pairwise": Passage(PAIRWISE_TEMPLATE),
    },
)
# Of the published cases as they are read, to tell whether a run's cases are the paper's.
CASE_CHECKSUMS = {"cases": "b059549f0a772fb9", "questions": "def2c80e46b39289", "pairs": "688979d4120f5bd4"}
DATA_FOLDER = "data"
QA_FOLDER = "data_with_qa_gemini"  # inside DATA_FOLDER
QA_FILES = "qa_*.json"
PROMPT_FILES = "*_with_prompts.json"


def roots_around(file: Path) -> list[Path]:
    """The file's folder and the two above it: the repository's root is one of them."""
    roots = [Path(os.path.normpath(file.parent / steps)) for steps in ("..", "../..")]
    return [file.parent, *roots]


def stated_path(text: str) -> Path:
    """A path as a file states it, which may be in Windows' notation."""
    return Path(text.replace("\\", "/"))


class ImageFinder:
    """Lists the places where the input images of one QA or pairs file may lie, and picks the first that exists."""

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
