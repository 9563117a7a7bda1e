"""VideoScience-Bench as shared code sees it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.judge_records import Assignment, JudgeFolder
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.videoscience.evidence_table import evidence_sources
from worldgauge.benchmarks.videoscience.experiments import Experiment
from worldgauge.benchmarks.videoscience.listing import list_clips
from worldgauge.benchmarks.videoscience.metrics import SCHEME
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.benchmarks.views import Remark
from worldgauge.importing.formats import Importer
from worldgauge.judge.description import judge_weights
from worldgauge.judge.prompts import Prompts
from worldgauge.media.clip import Clip
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.display.table import Table
    from worldgauge.judge.wrapper import Judge


class VideoScience(Benchmark[Experiment]):
    scheme = SCHEME
    case_type = Experiment
    settings_type = VideoScienceSettings
    folder_help = "A folder of `vid_<id>_run_<k>`, `vid_<id>` or `<id>` videos, at any depth."
    ratings_table = "human_means.csv"

    def check_settings(self, settings: Settings) -> None:
        if own_settings(settings).checklist_model and settings.judge_of(self.target).provider == "embedded":
            raise ValueError("videoscience.checklist_model needs a judge service; the embedded judge has one model")

    def ratings_file(self, settings: Settings) -> str | None:
        return own_settings(settings).human_ratings

    def listing(self, settings: Settings) -> Listing[Experiment]:
        return list_clips(settings)

    def why_unusable(self, case: Experiment, clip: Clip, reference: Clip | None) -> str | None:
        if reference and not reference.ok:
            return f"its reference is unusable: {reference.path}: {reference.reason}"
        return None

    def weights(self, settings: Settings) -> dict[str, Source]:
        return judge_weights(settings, self.target) | evidence_sources(settings)

    def is_judged(self, settings: Settings) -> bool:
        return True

    def prompts(self, settings: Settings) -> Prompts:
        return Prompts(Path(__file__).parent / "prompts", own_settings(settings).prompts)

    def judge_features(self, settings: Settings) -> list[str]:
        return ["evidence"] if own_settings(settings).evidence else []

    def assignments(
        self, settings: Settings, own: GeneratorClips[Experiment], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        from worldgauge.benchmarks.videoscience.judging import assignments

        return assignments(settings, own, judge, self.prompts(settings), feature_files)

    def judge_deviations(self, settings: Settings, model: str) -> Iterable[str]:
        from worldgauge.benchmarks.videoscience.judging import deviations

        return deviations(settings, model)

    def importer(self, settings: Settings) -> Importer:
        from worldgauge.benchmarks.videoscience.importer import FORMATS, read

        return Importer(FORMATS, read)

    def people_table(self, ratings_table: Path) -> "Table":
        from worldgauge.benchmarks.videoscience.tables import people_table

        return people_table(ratings_table)

    def remarks(self, judge: JudgeFolder, clip_id: str) -> list[Remark]:
        from worldgauge.benchmarks.videoscience.records import remarks

        return remarks(judge, clip_id)
