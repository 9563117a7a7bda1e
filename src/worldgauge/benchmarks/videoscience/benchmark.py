"""VideoScience-Bench as shared code sees it: the class that brings the files of this package together."""

from collections.abc import Sequence
from pathlib import Path

from worldgauge.benchmarks.abilities import ClipJob, Controls, ControlVideo, SingleCase, SingleClip, black_video, link
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.videoscience.data import Experiment
from worldgauge.benchmarks.videoscience.evidence import VideoScienceFeatures
from worldgauge.benchmarks.videoscience.judge import VideoScienceJudging, VideoScienceSpotCheck
from worldgauge.benchmarks.videoscience.listing import VideoScienceInputs, list_clips
from worldgauge.benchmarks.videoscience.methods import VideoScienceMethods
from worldgauge.benchmarks.videoscience.metrics import GLOSSARY, METRIC_SET, PUBLISHED, field_labels
from worldgauge.benchmarks.videoscience.people import VideoScienceRatings
from worldgauge.benchmarks.videoscience.settings import VideoScienceSettings, own_settings
from worldgauge.benchmarks.videoscience.sources import REPOSITORY, downloads
from worldgauge.benchmarks.views import ReportViews
from worldgauge.io.outputs import write_jsonl
from worldgauge.media.clip import ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings

# These settings are about the config's own table, and do not apply to a single clip.
_KEYS_OF_OTHER_CASES = (
    "human_ratings",
    "reference_videos",
    "checklists",
    "ready_only",
    "authors",
    "runs",
    "controls",
    "ids",
)


class _Controls(Controls[Experiment]):
    def kinds(self, settings: Settings) -> Sequence[str]:
        return own_settings(settings).controls if settings.generators_of("videoscience") else []

    def video(self, settings: Settings, kind: str, case: Experiment, reference: ProbedClip | None) -> ControlVideo:
        return black_video()


class _ReportViews(ReportViews[Experiment]):
    facets = {"field": "Field"}
    glossary = GLOSSARY

    def facet_values(self, label: str) -> list[str]:
        return field_labels(label)


class VideoScience(Benchmark[Experiment]):
    metric_set = METRIC_SET
    case_type = Experiment
    settings_type = VideoScienceSettings
    folder_help = "A folder of `vid_<id>_run_<k>`, `vid_<id>` or `<id>` videos, at any depth."
    published = PUBLISHED
    generator_inputs = VideoScienceInputs()
    controls = _Controls()
    features = VideoScienceFeatures()
    judging = VideoScienceJudging()
    spot_check = VideoScienceSpotCheck()
    human_ratings = VideoScienceRatings()
    methods = VideoScienceMethods()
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
        return SingleCase({"experiments": str(table), **dict.fromkeys(_KEYS_OF_OTHER_CASES)}, folder / "videos")

    def listing(self, settings: Settings) -> Listing[Experiment]:
        return list_clips(settings)

    def evaluate_clip(self, settings: Settings, job: ClipJob) -> Evaluation:
        from worldgauge.benchmarks.videoscience.evaluate import evaluate_clip

        return evaluate_clip(settings, job)

    def importer(self, settings: Settings) -> Importer:
        from worldgauge.benchmarks.videoscience.importer import FORMATS, read_results

        return Importer(FORMATS, read_results)
