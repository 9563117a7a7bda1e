"""Reads WorldRewardBench: pairs of videos that people scored."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from worldgauge.benchmarks.worldreasonbench.categories import category_in
from worldgauge.errors import UserError
from worldgauge.io.documents import read_records
from worldgauge.io.rows import Row, column_key

# Stands in for a generator as the owner of the pairs' videos, whoever made them.
PAIRS_OWNER = "worldrewardbench"


@dataclass(frozen=True)
class Pair:
    task: str
    models: tuple[str, str]
    scores: tuple[float, float]
    is_tie: bool
    videos: tuple[str, str]  # these paths, and the image's, are as the file states them
    image: str
    prompt: str
    category: str

    @property
    def id(self) -> str:
        return "::".join([self.task, *self.models])

    @property
    def video_ids(self) -> list[str]:
        return [f"{self.task}::{model}" for model in self.models]

    @property
    def expected_verdict(self) -> str:
        first, second = self.scores
        if self.is_tie or first == second:
            return "A=B"
        return "A>B" if first > second else "B>A"


def model_named(generator: str, models: Collection[str]) -> str | None:
    """The pairs' model that a generator's name stands for, which may differ from it in case and punctuation."""
    if generator in models:
        return generator
    alike = {model for model in models if column_key(model) == column_key(generator)}
    return alike.pop() if len(alike) == 1 else None


def read_pairs(path: Path) -> list[Pair]:
    pairs: dict[str, Pair] = {}
    for row in read_records(path, ["task_id", "model_1", "model_2", "score_1", "score_2"]):
        pair = _pair(row)
        if pairs.setdefault(pair.id, pair) != pair:
            raise row.error(f"pair {pair.id} is listed twice, with different values.")
    if not pairs:
        raise UserError(f"{path}: lists no pairs.")
    return list(pairs.values())


def _pair(row: Row) -> Pair:
    image = row.text("input_image_path")
    videos = row.text("model_1_video_path"), row.text("model_2_video_path")
    label = row.text("category")
    kind = column_key(row.text("pair_type"))
    if kind not in ("", "gap", "tie"):
        raise row.error(f"`pair_type` should be gap or tie, not {kind[:40]!r}.")
    if row.required("model_1") == row.required("model_2"):
        raise row.error("`model_1` and `model_2` are the same.")
    return Pair(
        task=row.required("task_id"),
        models=(row.text("model_1"), row.text("model_2")),
        scores=(row.required_number("score_1", low=1, high=5), row.required_number("score_2", low=1, high=5)),
        is_tie=kind == "tie",
        videos=videos,
        image=image,
        prompt=row.text("prompt", "video_prompt"),
        category=category_in(label) or label or category_in(image) or category_in(videos[0]),
    )
