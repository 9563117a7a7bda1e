"""WorldReasonBench as shared code sees it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.benchmarks.abilities import (
    STILL_SIDE,
    Controls,
    ControlVideo,
    GeneratorInputs,
    HumanRatings,
    Judging,
    Scorecards,
    SpotCheck,
    VideosToMake,
    black_video,
    held_still,
)
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.views import Figures, JudgeComment, ReportViews, Tables, ViewInputs, ViewSpec
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, Case
from worldgauge.benchmarks.worldreasonbench.listing import is_level_owner, level_owners, list_clips, videos_to_make
from worldgauge.benchmarks.worldreasonbench.metrics import GLOSSARY, METRIC_SET, PUBLISHED
from worldgauge.benchmarks.worldreasonbench.pair_listing import judges_pairs
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.benchmarks.worldreasonbench.sources import downloads
from worldgauge.errors import ClipError, UserError
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import authors_wording
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.judge.client import Judge
    from worldgauge.judge.query import Part
    from worldgauge.leaderboard.table import Table

TARGET = METRIC_SET.target


class _GeneratorInputs(GeneratorInputs[Case]):
    def is_enabled(self, settings: Settings) -> bool:
        return own_settings(settings).judges_own_videos

    def videos_to_make(self, settings: Settings, listing: Listing[Case]) -> VideosToMake:
        return videos_to_make(own_settings(settings), listing)


class _Controls(Controls[Case]):
    def kinds(self, settings: Settings) -> Sequence[str]:
        own = own_settings(settings)
        return own.controls if own.judges_own_videos and settings.generators_of(TARGET) else []

    def video(self, settings: Settings, kind: str, case: Case, reference: ProbedClip | None) -> ControlVideo:
        if kind == "black":
            return black_video()
        from worldgauge.media.images import read_input_image

        if not case.image:
            raise ClipError("its input image was not found, so there is none to hold still (worldreasonbench.images)")
        return held_still(read_input_image(case.image, STILL_SIDE))


class _Judging(Judging[Case]):
    temperature = 0

    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, TARGET))

    def assignments(
        self, settings: Settings, own: GeneratorClips[Case], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        from worldgauge.benchmarks.worldreasonbench.judge import assignments

        return assignments(settings, own, judge, self.prompts(settings))

    def deviations(self, settings: Settings, model: str) -> Iterable[str]:
        from worldgauge.benchmarks.worldreasonbench.judge import deviations

        return deviations(settings, model)

    def models(self, settings: Settings) -> list[str | None]:
        own = own_settings(settings)
        models = {None if protocol == "qa" else own.rating_model for protocol in own.protocols}
        return sorted(models, key=bool)

    def as_audited(self, settings: Settings, judge: JudgeSettings, clip: ProbedClip) -> "Part":
        from worldgauge.benchmarks.worldreasonbench.judge import video_part

        return video_part(judge, clip)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        from worldgauge.benchmarks.worldreasonbench.records import judged_values

        return judged_values(judge)

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        from worldgauge.benchmarks.worldreasonbench.records import judge_comments

        return judge_comments(judge, clip_id)


class _SpotCheck(SpotCheck[Case]):
    def is_enabled(self, settings: Settings) -> bool:
        return "qa" in own_settings(settings).protocols

    def questions(self, case: Case) -> list[SpotQuestion]:
        return [SpotQuestion(each.id, each.question, each.ground_truth, "qa_accuracy") for each in case.questions]


class _HumanRatings(HumanRatings):
    table_name = "human_elo.csv"

    def file(self, settings: Settings) -> str | None:
        return own_settings(settings).pairs

    def table(self, path: Path) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.views import people_table

        return people_table(path)


class _Scorecards(Scorecards):
    extra_files = ("protocol_results.json",)

    def sources(self, settings: Settings, generator: str) -> list[str]:
        """Every generator with a folder is told how far the judge agrees with people on the pairs."""
        return [generator, PAIRS_OWNER] if generator in settings.generators_of(TARGET) else [generator]

    def combine(self, settings: Settings, generator: str, evaluations: Mapping[str, Evaluation]) -> Evaluation:
        from worldgauge.benchmarks.worldreasonbench.protocols import combine

        return combine(own_settings(settings).protocols, generator, evaluations)

    def write_extra_files(self, scorecard: Path, paths: Sequence[Path]) -> None:
        from worldgauge.benchmarks.worldreasonbench.protocols import write_protocol_results

        write_protocol_results(scorecard, *paths)


class _Tables(Tables):
    def specs(self, settings: Settings) -> list[ViewSpec]:
        tables = []
        if _may_have(settings, "qa"):
            tables.append(ViewSpec("worldreasonbench", "Score PR, overall and by category."))
            tables.append(ViewSpec("worldreasonbench_diagnostics", "QA accuracy, and its share by kind of question."))
        if _may_have(settings, "pointwise"):
            tables.append(ViewSpec("worldreasonbench_pointwise", "The point-wise score, on the paper's scale."))
        levels = tuple(level_owners(settings))
        if levels:
            tables.append(ViewSpec("worldreasonbench_delta_rg", "What the hints in a prompt are worth.", others=levels))
        if judges_pairs(settings):
            caption = "How far the judge agrees with people, by category."
            tables.append(ViewSpec("worldreasonbench_judge", caption, others=(PAIRS_OWNER,)))
        return tables

    def build(self, name: str, inputs: ViewInputs) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.views import build_table

        return build_table(name, inputs)


class _Figures(Figures):
    def specs(self, settings: Settings) -> list[ViewSpec]:
        if not _may_have(settings, "qa"):
            return []
        return [ViewSpec("worldreasonbench_static_dynamic", "Right outcomes against right processes.")]

    def draw(self, name: str, inputs: ViewInputs) -> "Figure":
        from worldgauge.benchmarks.worldreasonbench.views import reasoning_figure

        return reasoning_figure(inputs.leaderboard)


class _ReportViews(ReportViews[Case]):
    facets = {"category": "Category", "sub_category_v2": "Sub-category"}
    glossary = GLOSSARY


class WorldReasonBench(Benchmark[Case]):
    metric_set = METRIC_SET
    case_type = Case
    settings_type = WorldReasonBenchSettings
    folder_help = "A folder of `<id>` videos, flat or in category folders."
    published = PUBLISHED
    generator_inputs = _GeneratorInputs()
    controls: _Controls = _Controls()
    judging = _Judging()
    spot_check = _SpotCheck()
    human_ratings = _HumanRatings()
    scorecards = _Scorecards()
    tables = _Tables()
    figures = _Figures()
    report = _ReportViews()

    def check_settings(self, settings: Settings) -> None:
        if own_settings(settings).pairs:  # its videos are judged even where there is no generator
            settings.check_judge(self.target)

    def downloads(self, settings: Settings) -> Downloads | None:
        return downloads(own_settings(settings))

    def is_unranked(self, owner: str) -> bool:
        return owner == PAIRS_OWNER or is_level_owner(owner)

    def clip_owners(self, settings: Settings) -> list[str]:
        generators = settings.generators_of(self.target) if own_settings(settings).judges_own_videos else []
        owners = [*generators, *self.controls.names(settings), *level_owners(settings)]
        if judges_pairs(settings):
            owners.append(PAIRS_OWNER)
        if settings.generators_of(self.target) and not owners:
            raise UserError("A generator has WorldReasonBench videos, so worldreasonbench.qa must name the QA files.")
        return owners

    def listing(self, settings: Settings) -> Listing[Case]:
        return list_clips(settings)

    def importer(self, settings: Settings) -> Importer:
        from worldgauge.benchmarks.worldreasonbench.importer import FORMATS, read

        return Importer(FORMATS, read)


def _may_have(settings: Settings, protocol: str) -> bool:
    """What an imported file holds is known only once it has been read."""
    return protocol in own_settings(settings).protocols or bool(settings.imports_of(TARGET))
