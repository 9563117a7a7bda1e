"""What a benchmark contributes to the tables, the figures and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from worldgauge.leaderboard.ranking import Leaderboard
    from worldgauge.scoring.checkpoints import Model
    from worldgauge.scoring.entries import Entry


@dataclass(frozen=True)
class ViewSpec:
    """A table or a figure. The config alone decides whether it exists, so that a rule can declare it."""

    name: str  # of its files, without the suffix
    caption: str  # in Snakemake's own report
    backbones: tuple[str, ...] = ()  # whose per-frame features it shows
    others: tuple[str, ...] = ()  # the unranked owners whose scorecards it needs


@dataclass(frozen=True)
class ViewInputs:
    leaderboard: "Leaderboard"  # of the models, each at the step that stands for it
    models: Sequence["Model"] = ()
    others: Sequence["Entry"] = ()
    data: Any = None  # what `figure_data` made of the features


@dataclass(frozen=True)
class PeopleFiles:
    """What a benchmark's rule makes from people's ratings."""

    ratings: Path
    agreement: Path  # of the judge with them
    summary: Path  # for the end of a run


@dataclass(frozen=True)
class JudgeComment:
    """One thing that the judge said about a clip."""

    question: str
    answer: str
    outcome: Literal["right", "wrong", "unscored", ""]  # a rating has none
    reasoning: str
    key: str = ""
    type: str = ""
    difficulty: str = ""


@dataclass(frozen=True)
class Curve:
    """Something that was measured frame by frame."""

    name: str
    frames: list[int]
    values: list[float]


@dataclass(frozen=True)
class Phase:
    """A part of a clip, by shares of its length."""

    name: str  # also its CSS class
    start: float
    end: float
