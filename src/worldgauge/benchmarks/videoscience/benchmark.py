"""VideoScience-Bench as shared code sees it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import (
    Controls,
    ControlVideo,
    Features,
    GeneratorInputs,
    HumanRatings,
    Judging,
    SingleCase,
    SingleClip,
    SpotCheck,
    VideosToMake,
    black_video,
    link,
)
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.features import FeatureSpec
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder, SpotQuestion
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import GeneratorClips, Shard
from worldgauge.benchmarks.videoscience import records
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.evidence_table import evidence_sources
from worldgauge.benchmarks.videoscience.listing import list_clips, videos_to_make
from worldgauge.benchmarks.videoscience.metrics import GLOSSARY, METRIC_SET, PUBLISHED
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.benchmarks.videoscience.sources import REPOSITORY, downloads
from worldgauge.benchmarks.views import JudgeComment, ReportViews
from worldgauge.io.outputs import write_jsonl
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import authors_wording
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.backbones.models import Models
    from worldgauge.judge.client import Judge
    from worldgauge.judge.query import Part
    from worldgauge.leaderboard.table import Table

TARGET = METRIC_SET.target


class _GeneratorInputs(GeneratorInputs[Experiment]):
    def is_enabled(self, settings: Settings) -> bool:
        return bool(own_settings(settings).experiments)

    def videos_to_make(self, settings: Settings, listing: Listing[Experiment]) -> VideosToMake:
        return videos_to_make(own_settings(settings), listing)


class _Controls(Controls[Experiment]):
    def kinds(self, settings: Settings) -> Sequence[str]:
        return own_settings(settings).controls if settings.generators_of(TARGET) else []

    def video(self, settings: Settings, kind: str, case: Experiment, reference: ProbedClip | None) -> ControlVideo:
        return black_video()


class _Features(Features[Experiment]):
    def weights(self, settings: Settings) -> dict[str, Source]:
        return evidence_sources(settings)

    def specs(self, settings: Settings, shard: Shard[Experiment], models: "Models") -> Iterable[FeatureSpec]:
        from worldgauge.benchmarks.videoscience.evidence import evidence_specs

        return evidence_specs(settings, shard, models)


class _Judging(Judging[Experiment]):
    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, TARGET))

    def feature_names(self, settings: Settings) -> list[str]:
        return ["evidence"] if own_settings(settings).evidence else []

    def assignments(
        self, settings: Settings, own: GeneratorClips[Experiment], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        from worldgauge.benchmarks.videoscience.judge import assignments

        return assignments(settings, own, judge, self.prompts(settings), feature_files)

    def deviations(self, settings: Settings, model: str) -> Iterable[str]:
        from worldgauge.benchmarks.videoscience.judge import deviations

        return deviations(settings, model)

    def as_audited(self, settings: Settings, judge: JudgeSettings, clip: ProbedClip) -> "Part":
        from worldgauge.benchmarks.videoscience.judge import as_audited

        return as_audited(own_settings(settings), judge, clip)

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        return records.judged_values(judge)

    def comments(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        from worldgauge.benchmarks.videoscience.records import remarks

        return remarks(judge, clip_id)


class _SpotCheck(SpotCheck[Experiment]):
    def questions(self, case: Experiment) -> list[SpotQuestion]:
        return records.spot_questions(case)


class _HumanRatings(HumanRatings):
    table_name = "human_means.csv"

    def file(self, settings: Settings) -> str | None:
        return own_settings(settings).human_ratings

    def table(self, path: Path) -> "Table":
        from worldgauge.benchmarks.videoscience.people import people_table

        return people_table(path)


class _ReportViews(ReportViews[Experiment]):
    facets = {"field": "Field"}
    glossary = GLOSSARY

    def facet_values(self, label: str) -> list[str]:
        return [field.strip() for field in label.split(",") if field.strip()]


class VideoScience(Benchmark[Experiment]):
    metric_set = METRIC_SET
    case_type = Experiment
    settings_type = VideoScienceSettings
    folder_help = "A folder of `vid_<id>_run_<k>`, `vid_<id>` or `<id>` videos, at any depth."
    published = PUBLISHED
    generator_inputs = _GeneratorInputs()
    controls = _Controls()
    features = _Features()
    judging = _Judging()
    spot_check = _SpotCheck()
    human_ratings = _HumanRatings()
    report = _ReportViews()

    def downloads(self, settings: Settings) -> Downloads | None:
        return downloads(own_settings(settings))

    def single_case(self, settings: Settings, clip: SingleClip, folder: Path) -> SingleCase | None:
        if not (clip.prompt and clip.expected):
            return None
        table = folder / "experiment.jsonl"
        write_jsonl(table, [{"vid": 1, "prompt": clip.prompt, "expected phenomenon": clip.expected}])
        link(folder / f"videos/vid_1{clip.suffix}", clip.video)
        scripts = own_settings(settings).scripts_root()
        if scripts:  # so that the clip is judged by the same protocol as the config's own
            link(REPOSITORY.place_for_scripts(table), scripts)
        of_other_cases = (
            "human_ratings",
            "reference_videos",
            "checklists",
            "ready_only",
            "authors",
            "runs",
            "controls",
        )
        return SingleCase({"experiments": str(table), **dict.fromkeys(of_other_cases)}, folder / "videos")

    def listing(self, settings: Settings) -> Listing[Experiment]:
        return list_clips(settings)

    def importer(self, settings: Settings) -> Importer:
        from worldgauge.benchmarks.videoscience.importer import FORMATS, read

        return Importer(FORMATS, read)
