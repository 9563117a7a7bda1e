"""All that shared code asks of a benchmark. Only `listing` and the class attributes have no default.

A benchmark's class is imported while the Snakefile is parsed. So its methods import what is heavy (pandas, OpenCV, an
SDK) when they are called.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import ControlVideo, SingleCase, SingleClip, VideosToMake
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.features import Versions
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.listing import CaseType, Listing
from worldgauge.benchmarks.shards import GeneratorClips, Shard
from worldgauge.benchmarks.views import Curve, JudgeComment, Phase, ViewInputs, ViewSpec
from worldgauge.judge.identity import second_judge_weights
from worldgauge.judge.prompts import Prompts
from worldgauge.media.clip import Caveat, ProbedClip
from worldgauge.scoring.evaluation import Evaluation, PublishedResults
from worldgauge.scoring.importing import raw_values, read_summaries, summary_formats
from worldgauge.scoring.metrics import MetricSet
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings
from worldgauge.settings.section import PathText, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.backbones.models import Models
    from worldgauge.judge.client import Judge
    from worldgauge.judge.query import Part
    from worldgauge.leaderboard.table import Table


class Benchmark(ABC, Generic[CaseType]):
    metric_set: MetricSet
    case_type: type[CaseType]
    settings_type: type[Section]  # its section of the config
    folder_type: Any = PathText  # of its key under each generator
    folder_help = "A folder of videos."
    published: PublishedResults | None = None
    beside_scorecard: tuple[str, ...] = ()  # files that its own rules make from each scorecard
    ratings_table = ""  # the file that its own rule makes from people's ratings
    facets: Mapping[str, str] = {}  # what the report breaks scores down by: fields of its cases, with their titles
    glossary: Mapping[str, str] = {}  # by metric id: what it measures
    judge_temperature: float | None = None  # of its main protocol, which the audit takes too
    control_settings: tuple[str, ...] = ("controls",)  # the keys of its section that its controls depend on
    reference_label = "reference"  # what the report calls the clip that a generated one is compared with
    starts_like_reference = False  # whether generators are given that clip's first frame

    @property
    def target(self) -> str:
        return self.metric_set.target

    # Config

    def check_settings(self, settings: Settings) -> None:
        """Raises ValueError for keys that contradict each other."""
        return

    def works_without_generators(self, settings: Settings) -> bool:
        return bool(self.ratings_file(settings))

    def ratings_file(self, settings: Settings) -> str | None:
        """People's ratings, which need no videos."""
        return None

    # Before any video exists

    def downloads(self, settings: Settings) -> Downloads | None:
        """None if the config names no place for its files."""
        return None

    def has_cases(self, settings: Settings) -> bool:
        """Whether the config names its tables. Only then is `videos_to_make` called."""
        return False

    def videos_to_make(self, settings: Settings, listing: Listing[CaseType]) -> VideosToMake:
        raise NotImplementedError

    def single_case(self, settings: Settings, clip: SingleClip, folder: Path) -> SingleCase | None:
        """For `worldgauge score`. None if it cannot score a clip with what is given."""
        return None

    # Clips

    def clip_owners(self, settings: Settings) -> list[str]:
        """Those whose clips are scored here, as opposed to imported: generators, controls and the unranked."""
        return settings.generators_of(self.target)

    def is_unranked(self, owner: str) -> bool:
        """Whether a clip owner has a scorecard, but is no generator. No generator can take such a name."""
        return False

    @abstractmethod
    def listing(self, settings: Settings) -> Listing[CaseType]:
        """Reads the benchmark's tables, and looks for each clip that they expect."""

    def why_unusable(self, case: CaseType, clip: ProbedClip, reference: ProbedClip | None) -> str | None:
        """Why the protocol cannot use a clip that decodes well."""
        return None

    def caveats(self, case: CaseType, clip: ProbedClip, reference: ProbedClip | None) -> list[Caveat]:
        """What may distort a usable clip's scores under this protocol."""
        return []

    def is_generated(self, case: CaseType) -> bool:
        """Whether generators, and so controls, make a video for it."""
        return True

    def control(
        self, settings: Settings, kind: str, case: CaseType, reference: ProbedClip | None
    ) -> ControlVideo | ProbedClip:
        """For a control among its `clip_owners`: the video to write, or one that exists. May raise ClipError."""
        raise NotImplementedError

    def weights(self, settings: Settings) -> dict[str, Source]:
        """All that its rules load, the embedded judge's included."""
        return {}

    def all_weights(self, settings: Settings) -> dict[str, Source]:
        """With a second judge's. Not meant to be overridden."""
        return self.weights(settings) | (second_judge_weights(settings) if self.is_judged(settings) else {})

    def feature_keys(
        self, settings: Settings, shard: Shard[CaseType], models: "Models", versions: Versions
    ) -> Iterable[str]:
        """Of the stored features that its rules would look for, which pruning spares."""
        return []

    def weightless_backbones(self, settings: Settings) -> list[str]:
        """For `doctor`, which otherwise finds backbones by their weights."""
        return []

    # Judging

    def is_judged(self, settings: Settings) -> bool:
        return False

    def prompts(self, settings: Settings) -> Prompts:
        raise NotImplementedError

    def judge_features(self, settings: Settings) -> list[str]:
        """The backbones whose features the judge is told."""
        return []

    def assignments(
        self, settings: Settings, own: GeneratorClips[CaseType], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        raise NotImplementedError

    def judge_deviations(self, settings: Settings, model: str) -> Iterable[str]:
        return []

    def judging_models(self, settings: Settings) -> list[str | None]:
        """The models of its judge's service that give verdicts, each on requests of its own. None is `judge.model`."""
        return [None]

    def shown(self, settings: Settings, clip: ProbedClip) -> "Part":
        """How the audit sends a clip: like a generated one, but to its end even where the protocol stops short."""
        from worldgauge.judge.attachments import frame_cap, show

        judge = settings.judge_of(self.target)
        return show(judge, clip, frame_cap(judge), judge.fps)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        """All that is scored, for the comparison with a second judge or a spot check."""
        return []

    def has_spot_check(self, settings: Settings) -> bool:
        return False

    def spot_questions(self, case: CaseType) -> list[SpotQuestion]:
        return []

    # Scorecards

    def evaluations_needed(self, settings: Settings, generator: str) -> list[str]:
        """The clip owners whose evaluations go into a generator's scorecard."""
        return [generator] if generator in self.clip_owners(settings) else []

    def combine(self, settings: Settings, generator: str, evaluations: Mapping[str, Evaluation]) -> Evaluation:
        """Joins the evaluations that `evaluations_needed` named."""
        return evaluations[generator]

    def review(self, evaluation: Evaluation) -> None:
        """Adds what can be said only once imported scores have joined the computed ones."""
        return

    def importer(self, settings: Settings) -> Importer:
        """By default only leaderboards, scorecards and lists of metrics can be imported."""
        read = partial(read_summaries, self.metric_set, row_values=partial(raw_values, self.metric_set))
        return Importer(summary_formats(self.metric_set), read)

    # Tables, figures and the report

    def tables(self, settings: Settings) -> list[ViewSpec]:
        return [ViewSpec(self.target, f"Every score of {self.metric_set.name}.")]

    def build_table(self, name: str, inputs: ViewInputs) -> "Table":
        from worldgauge.leaderboard.score_table import metric_table

        return metric_table(inputs.leaderboard, self.metric_set.name, inputs.leaderboard.own_metrics)

    def figures(self, settings: Settings) -> list[ViewSpec]:
        """Besides the figure of all scores, which every benchmark has."""
        return []

    def figure_data(self, name: str, clip_files: Sequence[Path], feature_files: Sequence[Path]) -> Any:
        """For a figure with `backbones`: the little of their features that it shows, as JSON. Bundles carry this."""
        raise NotImplementedError

    def draw_figure(self, name: str, inputs: ViewInputs) -> "Figure":
        raise NotImplementedError

    def people_table(self, ratings_table: Path) -> "Table":
        raise NotImplementedError

    def remarks(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        return []

    def facet_values(self, label: str) -> list[str]:
        """A label may name several."""
        return [label]

    def prompt_of(self, case: CaseType) -> str:
        """What generators were given."""
        return case.prompt

    def expected_result(self, case: CaseType) -> str:
        return ""

    def input_image(self, case: CaseType) -> str:
        return ""

    def phases(self, case: CaseType, reference: ProbedClip) -> list[Phase]:
        return []

    def curve_backbones(self, settings: Settings) -> list[str]:
        """Those whose features `curves` is given."""
        return []

    def curves(
        self, case: CaseType, clip: ProbedClip, reference: ProbedClip | None, features: Mapping[str, Any]
    ) -> list[Curve]:
        return []


AnyBenchmark = Benchmark[Any]
