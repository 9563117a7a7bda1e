"""The class that a benchmark implements, and through which all shared code sees it."""

from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar, final

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import (
    ClipJob,
    Controls,
    Features,
    GeneratorInputs,
    HumanRatings,
    JudgeComparison,
    Judging,
    Scorecards,
    SingleCase,
    SingleClip,
    SpotCheck,
)
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.listing import CaseType, Listing
from worldgauge.benchmarks.methods import Methods
from worldgauge.benchmarks.views import Figures, ReportViews, Tables
from worldgauge.errors import UserError
from worldgauge.judge.model_identity import judge_weights, second_judge_weights
from worldgauge.scoring.evaluation import Evaluation, PublishedResults
from worldgauge.scoring.importing import raw_values, read_summaries, summary_formats
from worldgauge.scoring.metrics import MetricSet
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings
from worldgauge.settings.section import PathText, Section

Ability = TypeVar("Ability")


class Benchmark(ABC, Generic[CaseType]):
    """A benchmark is the package `benchmarks/<target>/` and the rule file `rules/<target>.smk`.

    The package's `benchmark.py` holds one subclass of this class, which must have four things:

    - `metric_set`: its names, among them the target, and its metrics.
    - `settings_type`: the `Section` that is its part of the config. The key `ids` is added to it.
    - `case_type`: a frozen dataclass, derived from `BaseCase`, for one thing that generators are asked to make.
    - `listing`: reads the cases from its tables, and finds each generator's clips, as `list_clips_by_id` does.
      One with a layout of its own passes its cases through `chosen_by_ids` and `sampled`.

    Shared rules then check the clips, and write `<target>/<generator>/.clips.json`. From that, the rule file must make
    `<target>/<generator>/.evaluation.json`: a job calls `read_generator_clips` and `begin_evaluation`, and adds a
    `Sample` for each usable clip. Scorecards, the leaderboard, a table, a figure and the report follow, and so do the
    targets `<target>` and `<target>_score`. `tests/support/toy_benchmark` is a whole example.

    All else is optional. To give it an ability, set that attribute to an instance of your subclass of the ability.
    They are in `abilities.py`, `views.py` and `methods.py`: the target `inputs` needs `generator_inputs`, a judge needs
    `judging`, the report breaks scores down by the fields that `report` names, and the methods text cites the paper
    that `methods` names. `Scorer` needs `evaluate_clip`.

    `benchmark.py` is imported whenever the Snakefile is parsed, and by every job. So it imports what is heavy (pandas,
    OpenCV, an SDK) inside the method that needs it.
    """

    metric_set: MetricSet
    settings_type: type[Section]
    case_type: type[CaseType]

    folder_type: Any = PathText  # of its key under each generator in the config
    folder_help = "A folder of videos."
    published: PublishedResults | None = None  # the paper's scores, which tables show beside the user's

    # Abilities that it may lack.
    generator_inputs: GeneratorInputs[CaseType] | None = None
    controls: Controls[CaseType] | None = None
    features: Features[CaseType] | None = None
    judging: Judging[CaseType] | None = None
    spot_check: SpotCheck[CaseType] | None = None  # needs `judging`
    human_ratings: HumanRatings | None = None
    judge_comparison: JudgeComparison[CaseType] | None = None  # needs `judging`
    tables: Tables | None = None  # without any of its own, it gets one table of all scores
    figures: Figures | None = None

    # Abilities whose defaults suit a plain benchmark.
    scorecards = Scorecards()
    methods = Methods()
    report: ReportViews[CaseType] = ReportViews()

    @abstractmethod
    def listing(self, settings: Settings) -> Listing[CaseType]:
        """Reads the benchmark's tables, and looks for each clip that they expect."""

    def check_settings(self, settings: Settings) -> None:
        """Raises ValueError for keys that contradict each other."""
        return

    def downloads(self, settings: Settings) -> Downloads | None:
        """What the target `data` fetches. None if the config names no place for its files."""
        return None

    def importer(self, settings: Settings) -> Importer:
        """Reads results made elsewhere. By default those are leaderboards, scorecards and lists of metrics."""
        read = partial(read_summaries, self.metric_set, row_values=partial(raw_values, self.metric_set))
        return Importer(summary_formats(self.metric_set), read)

    def single_case(self, settings: Settings, clip: SingleClip, folder: Path) -> SingleCase | None:
        """Lays one video out in `folder`, for `worldgauge score`. None if it cannot be scored with what is given."""
        return None

    def evaluate_clip(self, settings: Settings, job: ClipJob) -> Evaluation:
        """For `Scorer`: calls what the scripts of its rule file call, one after the other."""
        raise UserError(f"A Scorer cannot score {self.target}. Save the videos, and run the workflow.")

    def clip_owners(self, settings: Settings) -> list[str]:
        """The names under which clips are scored here, each with a folder of results: generators and controls.

        A benchmark may add unranked ones. A generator whose scores are all imported is none.
        """
        return settings.generators_of(self.target) + (self.controls.names(settings) if self.controls else [])

    def is_unranked(self, owner: str) -> bool:
        """Whether a clip owner has a scorecard, but is no generator. No generator can take such a name."""
        return False

    # The rest follows from the above.

    @final
    @property
    def target(self) -> str:
        return self.metric_set.target

    @final
    def is_judged(self, settings: Settings) -> bool:
        return self.judging is not None and self.judging.is_enabled(settings)

    @final
    def compares_judges(self, settings: Settings) -> bool:
        return self.judge_comparison is not None and bool(self.judge_comparison.judges(settings))

    @final
    def weights(self, settings: Settings) -> dict[str, Source]:
        """All that its own rules load, the embedded judge's included."""
        of_judge = judge_weights(settings, self.target) if self.is_judged(settings) else {}
        return of_judge | (self.features.weights(settings) if self.features else {})

    @final
    def all_weights(self, settings: Settings) -> dict[str, Source]:
        """With a second judge's."""
        return self.weights(settings) | (second_judge_weights(settings) if self.is_judged(settings) else {})

    @final
    def evaluations_needed(self, settings: Settings, generator: str) -> list[str]:
        """The clip owners whose evaluations go into a generator's scorecard. It has none if all is imported."""
        wanted = self.scorecards.sources(settings, generator)
        return [owner for owner in self.clip_owners(settings) if owner in wanted]


AnyBenchmark = Benchmark[Any]


def required(ability: Ability | None) -> Ability:
    """For the jobs that are planned only for a benchmark that has this ability."""
    if ability is None:
        raise TypeError("A job needs an ability that its benchmark lacks.")
    return ability
