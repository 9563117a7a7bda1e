"""WorldReasonBench as shared code sees it: the class that brings the files of this package together."""

from collections.abc import Sequence

from worldgauge.benchmarks.abilities import STILL_SIDE, ClipJob, Controls, ControlVideo, black_video, held_still
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.worldreasonbench.comparison import WorldRewardComparison
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, ReasonCase
from worldgauge.benchmarks.worldreasonbench.judge import WorldReasonJudging, WorldReasonSpotCheck
from worldgauge.benchmarks.worldreasonbench.listing import WorldReasonInputs, is_level_owner, level_owners, list_clips
from worldgauge.benchmarks.worldreasonbench.methods import WorldReasonMethods
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_SET, PUBLISHED
from worldgauge.benchmarks.worldreasonbench.pair_listing import judges_pairs
from worldgauge.benchmarks.worldreasonbench.people import WorldReasonRatings
from worldgauge.benchmarks.worldreasonbench.scorecards import WorldReasonScorecards
from worldgauge.benchmarks.worldreasonbench.settings import WorldReasonBenchSettings, own_settings
from worldgauge.benchmarks.worldreasonbench.sources import downloads
from worldgauge.benchmarks.worldreasonbench.views import WorldReasonFigures, WorldReasonReport, WorldReasonTables
from worldgauge.errors import ClipError, UserError
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings


class _Controls(Controls[ReasonCase]):
    def kinds(self, settings: Settings) -> Sequence[str]:
        own = own_settings(settings)
        return own.controls if own.judges_own_videos and settings.generators_of("worldreasonbench") else []

    def video(self, settings: Settings, kind: str, case: ReasonCase, reference: ProbedClip | None) -> ControlVideo:
        if kind == "black":
            return black_video()
        from worldgauge.media.images import read_input_image

        if not case.image:
            raise ClipError("its input image was not found, so there is none to hold still (worldreasonbench.images)")
        return held_still(read_input_image(case.image, STILL_SIDE))


class WorldReasonBench(Benchmark[ReasonCase]):
    metric_set = METRIC_SET
    case_type = ReasonCase
    settings_type = WorldReasonBenchSettings
    folder_help = "A folder of `<id>` videos, flat or in category folders."
    published = PUBLISHED
    generator_inputs = WorldReasonInputs()
    controls: _Controls = _Controls()
    judging = WorldReasonJudging()
    spot_check = WorldReasonSpotCheck()
    human_ratings = WorldReasonRatings()
    judge_comparison = WorldRewardComparison()
    scorecards = WorldReasonScorecards()
    tables = WorldReasonTables()
    figures = WorldReasonFigures()
    methods = WorldReasonMethods()
    report = WorldReasonReport()

    def check_settings(self, settings: Settings) -> None:
        own = own_settings(settings)
        if own.judges and not own.pairs:
            raise ValueError("worldreasonbench.judges are compared on WorldRewardBench, so set worldreasonbench.pairs")
        has_cap = settings.judge.max_cost is not None or settings.judge.max_requests is not None
        if own.judges and has_cap and not (settings.generators or settings.judge_of(self.target).provider):
            raise ValueError("the caps under `judge` do not hold for worldreasonbench.judges; give each its own")
        if own.pairs:  # its videos are judged even where there is no generator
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

    def listing(self, settings: Settings) -> Listing[ReasonCase]:
        return list_clips(settings)

    def evaluate_clip(self, settings: Settings, job: ClipJob) -> Evaluation:
        from worldgauge.benchmarks.worldreasonbench.evaluate import evaluate_clip

        return evaluate_clip(settings, job)

    def importer(self, settings: Settings) -> Importer:
        from worldgauge.benchmarks.worldreasonbench.importer import FORMATS, read_results

        return Importer(FORMATS, read_results)
