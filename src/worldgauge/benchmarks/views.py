"""What a benchmark contributes to the tables, the figures and the report."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal

from worldgauge.benchmarks.listing import CaseType
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.layout import Layout
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.leaderboard.ranking import Leaderboard
    from worldgauge.leaderboard.table import Table
    from worldgauge.scoring.checkpoints import Model
    from worldgauge.scoring.entries import Entry

TABLE_FORMS = ("csv", "md", "tex", "body.tex")  # the endings of a table's files


@dataclass(frozen=True)
class ViewSpec:
    """A table or a figure. The config alone decides whether it exists, so that a rule can declare it."""

    name: str  # of its files, without the suffix
    caption: str  # in Snakemake's own report. A figure's says what its marks mean
    backbones: tuple[str, ...] = ()  # whose per-frame features it shows
    others: tuple[str, ...] = ()  # the unranked owners whose scorecards it needs


@dataclass(frozen=True)
class ViewInputs:
    leaderboard: "Leaderboard"  # of the models, each at the step that stands for it
    models: Sequence["Model"] = ()
    others: Sequence["Entry"] = ()
    data: Any = None  # what `Figures.data` made of the features
    layout: Layout = field(default_factory=Layout)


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
    id: str = ""  # of the question, as in the per-sample scores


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


@dataclass(frozen=True)
class Preview:
    """The report's small copy of a clip or an image."""

    file: str = ""  # from the report's folder; empty if there is an error
    frames: int = 0  # evenly spread over the clip's
    fps: float = 0.0
    error: str = ""


@dataclass(frozen=True)
class ShardPreviews:
    videos: dict[str, Preview]  # by the clip's digest
    images: dict[str, Preview]  # by path


class Tables(ABC):
    """A benchmark's own tables. A bundle builds them again by name, without a config."""

    @abstractmethod
    def specs(self, settings: Settings) -> list[ViewSpec]: ...

    @abstractmethod
    def build(self, name: str, inputs: ViewInputs) -> "Table": ...


class Figures(ABC):
    """A benchmark's own figures, besides that of all scores. A bundle draws them again by name, without a config."""

    @abstractmethod
    def specs(self, settings: Settings) -> list[ViewSpec]: ...

    @abstractmethod
    def draw(self, name: str, inputs: ViewInputs) -> "Figure | None":
        """On a `paper_figure` of `leaderboard/plotting.py`. None if no generator has what it would show."""

    def data(self, name: str, clip_files: Sequence[Path], feature_files: Sequence[Path]) -> Any:
        """For a figure with `backbones`: the little of their features that it shows, as JSON. Bundles carry this."""
        return None


class ReportViews(Generic[CaseType]):
    """What the report's pages show of a benchmark, besides its scores and clips. By default, nothing."""

    glossary: Mapping[str, str] = {}  # by metric id: what it measures
    facets: Mapping[str, str] = {}  # what scores are broken down by: fields of its cases, with their titles

    def facet_values(self, label: str) -> list[str]:
        """A label may name several."""
        return [label]

    def phases(self, case: CaseType, reference: ProbedClip) -> list[Phase]:
        return []

    def curve_backbones(self, settings: Settings) -> list[str]:
        """Those whose features `curves` is given."""
        return []

    def curves(
        self, case: CaseType, clip: ProbedClip, reference: ProbedClip | None, features: Mapping[str, Any]
    ) -> list[Curve]:
        return []
