"""The optional abilities of a benchmark, each a small class, with the records that their methods return.

A benchmark subclasses those that it has. Those about tables, figures and the report are in `views.py`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, final

import numpy as np

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.features import FeatureSpec
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.listing import CaseType, Listing
from worldgauge.benchmarks.shards import GeneratorClips, Shard
from worldgauge.benchmarks.views import JudgeComment, ViewSpec
from worldgauge.io.recent import Recent
from worldgauge.judge.prompts import Prompts
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.settings.compared_judges import ComparedJudge
from worldgauge.settings.generators import CONTROL_PREFIX
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.layout import Layout
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.backbones.models import Models
    from worldgauge.judge.client import Judge
    from worldgauge.judge.query import Part
    from worldgauge.leaderboard.table import Table

STILL_FRAMES, STILL_RATE = 81, 16.0  # as most generators make them
STILL_SIDE = 832
BLACK_SHAPE = (480, STILL_SIDE, 3)


@dataclass(frozen=True, kw_only=True)
class VideoToMake:
    """What a generator is given. It must hold no question, key, phase boundary or expected result."""

    id: str
    prompt: str
    first_frame: str = ""  # an image, or a video that starts with it
    poses: str = ""
    intrinsics: str = ""
    output: str  # under the generator's folder


@dataclass(frozen=True)
class VideosToMake:
    videos: list[VideoToMake]
    notes: list[str] = field(default_factory=list)  # on what they lack


class GeneratorInputs(ABC, Generic[CaseType]):
    """Lists the videos to generate, for the targets `inputs`, `plan` and `generate`."""

    @abstractmethod
    def is_enabled(self, settings: Settings) -> bool:
        """Whether the config names the tables of cases. It must not read them."""

    @abstractmethod
    def videos_to_make(self, settings: Settings, listing: Listing[CaseType]) -> VideosToMake: ...

    def missing(
        self, settings: Settings, generator: str, listing: Listing[CaseType], videos: Iterable[VideoToMake]
    ) -> list[VideoToMake]:
        """Those that a generator's folder has under none of their names."""
        found = {slot.id for slot in listing.slots if slot.owner == generator and slot.paths}
        return [video for video in videos if video.id not in found]

    def folders(self, given: Any) -> list[Path]:
        """`given` is a generator's key for this benchmark, of the benchmark's `folder_type`."""
        return [Path(given)]

    def place(self, settings: Settings, given: Any, video: VideoToMake) -> Path:
        """Where a video that the run generates goes."""
        return Path(given, video.output)


@dataclass(frozen=True)
class ControlVideo:
    frames: Iterable[np.ndarray]
    rate: float
    shared_name: str = ""  # for a video that is the same for every case


def held_still(image: np.ndarray) -> ControlVideo:
    return ControlVideo(repeat(image, STILL_FRAMES), STILL_RATE)


def black_video() -> ControlVideo:
    return ControlVideo(repeat(np.zeros(BLACK_SHAPE, np.uint8), STILL_FRAMES), STILL_RATE, shared_name="black")


class Controls(ABC, Generic[CaseType]):
    """A control is a trivial video, such as a black one, that is scored like a generator's.

    Shared rules make the videos. The benchmark's section of the config says which kinds are wanted.
    """

    settings_keys: tuple[str, ...] = ("controls",)  # those of the benchmark's section that the videos depend on

    @abstractmethod
    def kinds(self, settings: Settings) -> Sequence[str]:
        """Those that this config scores."""

    @abstractmethod
    def video(
        self, settings: Settings, kind: str, case: CaseType, reference: ProbedClip | None
    ) -> ControlVideo | ProbedClip:
        """The video to write, or one that exists. Raises ClipError if this case can have none."""

    @final
    def names(self, settings: Settings) -> list[str]:
        return [CONTROL_PREFIX + kind for kind in dict.fromkeys(self.kinds(settings))]


class Features(ABC, Generic[CaseType]):
    """For a benchmark whose rules run backbones on the clips, and keep what they measure in the store."""

    @abstractmethod
    def weights(self, settings: Settings) -> dict[str, Source]:
        """These are checked before any long work, and fetched."""

    @abstractmethod
    def specs(self, settings: Settings, shard: Shard[CaseType], models: "Models") -> Iterable[FeatureSpec]:
        """All that its rules would look for in the store, which pruning spares."""

    def weightless_backbones(self, settings: Settings) -> list[str]:
        """For `doctor`, which otherwise finds backbones by their weights."""
        return []


class Judging(ABC, Generic[CaseType]):
    """For a benchmark that asks a judge. Shared rules run, plan and audit the judging, and compare it with others.

    The benchmark's `settings_type` must derive from `JudgedSection`. Its evaluation reads `<generator>/judge/`.
    """

    temperature: float | None = None  # of its main protocol, which the audit takes too

    def is_enabled(self, settings: Settings) -> bool:
        return True

    @abstractmethod
    def prompts(self, settings: Settings) -> Prompts: ...

    @abstractmethod
    def assignments(
        self, settings: Settings, own: GeneratorClips[CaseType], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        """What to ask about one generator's clips, and how to record the answers."""

    def other_items(self, case: CaseType) -> list[str]:
        """The ids of the assignments about a case that are not those of its clips."""
        return []

    def feature_names(self, settings: Settings) -> list[str]:
        """The features that the judge is told. `assignments` is given their files."""
        return []

    def deviations(self, settings: Settings, model: str) -> Iterable[str]:
        """How this judge departs from the paper's."""
        return []

    def models(self, settings: Settings) -> list[str | None]:
        """The models of the judge's service that give verdicts, each on requests of its own. None is `judge.model`."""
        return [None]

    def as_audited(self, settings: Settings, judge: JudgeSettings, clip: ProbedClip) -> "Part":
        """How the audit sends a clip: like a generated one, but to its end even where the protocol stops short."""
        from worldgauge.judge.attachments import clip_part, frame_cap

        return clip_part(judge, clip, frame_cap(judge), judge.fps)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        """All that is scored, for the comparison with a second judge or a spot check."""
        return []

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        """What the report shows beside a clip."""
        return []


class SpotCheck(ABC, Generic[CaseType]):
    """Lets people answer some of the judge's questions, so that its scores can be corrected."""

    def is_enabled(self, settings: Settings) -> bool:
        return True

    @abstractmethod
    def questions(self, case: CaseType) -> list[SpotQuestion]:
        """Each has the id of one of the judge's `judged_values`."""


class HumanRatings(ABC):
    """People's ratings that come with the benchmark. They need no videos.

    Its own rule writes the `PeopleFiles` into `<target>/`: the table, `human_agreement.csv` and `people.txt`.
    """

    table_name: str  # of the file with the table

    @abstractmethod
    def file(self, settings: Settings) -> str | None:
        """None if the config names none."""

    @abstractmethod
    def table(self, path: Path) -> "Table":
        """Shows the file that `table_name` names."""


class JudgeComparison(ABC, Generic[CaseType]):
    """Compares any number of judges with people, on videos that come with the benchmark. It needs `judging`.

    The benchmark's section names them under `judges`. Its own rules ask them, through `stages/judge_comparison.py`, and
    leave the file of figures that `workflow/comparison_jobs.py` names. The plan, the table and the bundle follow.
    """

    owner: str  # of those videos
    table_spec: ViewSpec
    where_videos_are: str  # advice for a run that finds none

    @abstractmethod
    def judges(self, settings: Settings) -> Mapping[str, ComparedJudge]:
        """By name."""

    @abstractmethod
    def listing(self, settings: Settings) -> Listing[CaseType]: ...

    @abstractmethod
    def assignments(self, settings: Settings, own: GeneratorClips[CaseType], judge: "Judge") -> Iterable[Assignment]:
        """What to ask each judge. The settings are those of `judged_by`."""

    @abstractmethod
    def write_stand_in_figures(self, settings: Settings, output: Path) -> None:
        """With every value that a run could give, so that the layout can be tried before any judge is asked."""

    @abstractmethod
    def table(self, figures: Path, layout: Layout) -> "Table": ...

    @final
    def judged_by(self, settings: Settings, name: str) -> Settings:
        """With that one, which is no reward function, as the only judge."""
        judge = self.judges(settings)[name]
        assert isinstance(judge, JudgeSettings)
        return settings.with_only_judge(judge)


class Scorecards:
    """How a generator's scorecard is put together. By default it is made of that generator's evaluation alone."""

    extra_files: tuple[str, ...] = ()  # beside each scorecard. Its rule file adds them to the rule `scorecard`

    def sources(self, settings: Settings, generator: str) -> list[str]:
        """The clip owners whose evaluations go into it. Those that this config lacks are left out."""
        return [generator]

    def combine(self, settings: Settings, generator: str, evaluations: Mapping[str, Evaluation]) -> Evaluation:
        return evaluations[generator]

    def review(self, evaluation: Evaluation) -> None:
        """Adds what can be said only once imported scores have joined the computed ones."""

    def write_extra_files(self, scorecard: Path, paths: Sequence[Path]) -> None:
        """Writes the `extra_files`, from the finished scorecard."""


@dataclass(frozen=True)
class ClipJob:
    """One usable clip of one case, with the files that the shared rules would have left for it."""

    folder: Path  # for whatever else is written; it is deleted afterwards
    shard: Path
    clips: Path
    check: Path
    models: "Models"  # with the benchmark's weights
    recent: Recent  # for work on a reference clip that a later call may need again
    ask_judge: Callable[[Sequence[Path]], JudgeFolder]  # takes the files of the features that the judge is told


@dataclass(frozen=True)
class SingleClip:
    """One video to score, outside any benchmark's tables."""

    video: Path
    truth: Path | None = None
    exit: int | None = None
    reenter: int | None = None
    subject: str = ""
    prompt: str = ""
    expected: str = ""
    metrics: list[str] = field(default_factory=list)

    @property
    def suffix(self) -> str:
        return "" if self.video.is_dir() else self.video.suffix


@dataclass(frozen=True)
class SingleCase:
    """A benchmark's layout with that video as its only case."""

    section: dict[str, Any]  # of the config
    folder: Path  # the generator's
    notes: list[str] = field(default_factory=list)


def link(path: Path, original: Path) -> None:
    """Puts a user's file into such a layout without copying it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(original.absolute())
