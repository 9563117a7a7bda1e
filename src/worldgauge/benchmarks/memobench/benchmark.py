"""MemoBench as shared code sees it."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import (
    Controls,
    ControlVideo,
    Features,
    GeneratorInputs,
    Judging,
    Scorecards,
    SingleCase,
    SingleClip,
    VideosToMake,
)
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.features import FeatureSpec
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench import importer
from worldgauge.benchmarks.memobench.data import Case, data_folder, videos_to_make
from worldgauge.benchmarks.memobench.extraction import feature_specs
from worldgauge.benchmarks.memobench.judge import PAPER_JUDGE, PAPER_READING, assignments, judged_values, remarks
from worldgauge.benchmarks.memobench.listing import list_clips
from worldgauge.benchmarks.memobench.metrics import METRIC_SET, OFFICIAL, PUBLISHED
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings, Selection, SplitFolders, own_settings
from worldgauge.benchmarks.memobench.sources import downloads
from worldgauge.benchmarks.memobench.views import MemoBenchFigures, MemoBenchReport, MemoBenchTables
from worldgauge.benchmarks.shards import GeneratorClips, Shard
from worldgauge.benchmarks.views import JudgeComment
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import authors_wording, judge_deviations
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings
from worldgauge.settings.section import PathText

if TYPE_CHECKING:
    from worldgauge.backbones.models import Models
    from worldgauge.judge.client import Judge

TARGET = METRIC_SET.target


class _GeneratorInputs(GeneratorInputs[Case]):
    def is_enabled(self, settings: Settings) -> bool:
        return bool(own_settings(settings).data)

    def videos_to_make(self, settings: Settings, listing: Listing[Case]) -> VideosToMake:
        return videos_to_make(data_folder(own_settings(settings).data or ""), listing)


class _Controls(Controls[Case]):
    settings_keys = ("controls", "max_side")

    def kinds(self, settings: Settings) -> Sequence[str]:
        return own_settings(settings).controls

    def video(
        self, settings: Settings, kind: str, case: Case, reference: ProbedClip | None
    ) -> ControlVideo | ProbedClip:
        from worldgauge.benchmarks.memobench.controls import control_frames

        assert reference
        if kind == "ground_truth" or case.why_unusable(reference, reference):
            return reference
        frames = control_frames(
            kind, reference, case.phases(reference), own_settings(settings).max_side, settings.media
        )
        return ControlVideo(frames, reference.rate)


class _Features(Features[Case]):
    def weights(self, settings: Settings) -> dict[str, Source]:
        return Selection(settings).weights

    def specs(self, settings: Settings, shard: Shard[Case], models: "Models") -> Iterable[FeatureSpec]:
        return feature_specs(settings, shard, models)

    def weightless_backbones(self, settings: Settings) -> list[str]:
        return [extractor.backbone for extractor in Selection(settings).extractors if not extractor.weights]


class _Judging(Judging[Case]):
    def is_enabled(self, settings: Settings) -> bool:
        return "vqa" in Selection(settings).groups

    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, TARGET))

    def assignments(
        self, settings: Settings, own: GeneratorClips[Case], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        return assignments(own, judge, self.prompts(settings))

    def deviations(self, settings: Settings, model: str) -> Iterable[str]:
        return judge_deviations(settings, TARGET, model, PAPER_JUDGE, {PAPER_READING.tries})

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        return judged_values(judge)

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        return remarks(judge, clip_id)


class _Scorecards(Scorecards):
    def review(self, evaluation: Evaluation) -> None:
        count = len(evaluation.metrics & {metric.id for metric in OFFICIAL})
        if count < len(OFFICIAL):
            evaluation.deviations.append(f"memobench_average is over {count} of the {len(OFFICIAL)} metrics.")


class MemoBench(Benchmark[Case]):
    metric_set = METRIC_SET
    case_type = Case
    settings_type = MemoBenchSettings
    folder_type = PathText | SplitFolders
    folder_help = "A folder that holds `Synthetic/` and/or `Real/`, or `{synthetic: ..., real: ...}`."
    published = PUBLISHED
    generator_inputs = _GeneratorInputs()
    controls = _Controls()
    features = _Features()
    judging = _Judging()
    scorecards = _Scorecards()
    tables = MemoBenchTables()
    figures = MemoBenchFigures()
    report = MemoBenchReport()

    def downloads(self, settings: Settings) -> Downloads | None:
        return downloads(own_settings(settings))

    def single_case(self, settings: Settings, clip: SingleClip, folder: Path) -> SingleCase | None:
        from worldgauge.benchmarks.memobench.single_clip import lay_out

        return lay_out(settings, clip, clip.truth, folder) if clip.truth else None

    def listing(self, settings: Settings) -> Listing[Case]:
        return list_clips(settings)

    def importer(self, settings: Settings) -> Importer:
        return Importer(importer.FORMATS, partial(importer.read, own_settings(settings).mode))
