"""MemoBench as shared code sees it: the class that brings the files of this package together."""

from functools import partial
from pathlib import Path

from worldgauge.benchmarks.abilities import ClipJob, Scorecards, SingleCase, SingleClip, link
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench.controls import MemoBenchControls
from worldgauge.benchmarks.memobench.data import PHASE_TABLES, README_FOLDERS, MemoCase
from worldgauge.benchmarks.memobench.extraction import MemoBenchFeatures
from worldgauge.benchmarks.memobench.importer import FORMATS, read_results
from worldgauge.benchmarks.memobench.judge import MemoBenchJudging, MemoBenchSpotCheck
from worldgauge.benchmarks.memobench.listing import MemoBenchInputs, list_clips
from worldgauge.benchmarks.memobench.methods import MemoBenchMethods
from worldgauge.benchmarks.memobench.metrics import METRIC_SET, OFFICIAL, PUBLISHED
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings, SplitFolders, default_groups, own_settings
from worldgauge.benchmarks.memobench.sources import downloads
from worldgauge.benchmarks.memobench.views import MemoBenchFigures, MemoBenchReport, MemoBenchTables
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_csv
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings
from worldgauge.settings.section import PathText


class _Scorecards(Scorecards):
    def review(self, evaluation: Evaluation) -> None:
        count = len(evaluation.metrics & {metric.id for metric in OFFICIAL})
        if count < len(OFFICIAL):
            evaluation.deviations.append(f"memobench_average is over {count} of the {len(OFFICIAL)} metrics.")


class MemoBench(Benchmark[MemoCase]):
    metric_set = METRIC_SET
    case_type = MemoCase
    settings_type = MemoBenchSettings
    folder_type = PathText | SplitFolders
    folder_help = (
        "A folder that holds `Synthetic/` and/or `Real/`, or `{synthetic: ..., real: ...}`. "
        "For own scenes, a folder of `<id>` videos."
    )
    published = PUBLISHED
    generator_inputs = MemoBenchInputs()
    controls = MemoBenchControls()
    features = MemoBenchFeatures()
    judging = MemoBenchJudging()
    spot_check = MemoBenchSpotCheck()
    scorecards = _Scorecards()
    tables = MemoBenchTables()
    figures = MemoBenchFigures()
    methods = MemoBenchMethods()
    report = MemoBenchReport()

    def check_settings(self, settings: Settings) -> None:
        own = own_settings(settings)
        if own.questions and not own.clips:
            raise ValueError("memobench.questions is for your own scenes, so it needs memobench.clips")
        if own.clips and own.protocol == "paper" and not own.data:
            raise ValueError("memobench.protocol: `paper` takes its wording from the scripts with memobench.data")
        for generator in settings.generators_of(self.target) if own.clips else []:
            if isinstance(settings.folder_of(generator, self.target), SplitFolders):
                raise ValueError(f"generators.{generator}.memobench: own scenes have no splits, so give one folder")

    def downloads(self, settings: Settings) -> Downloads | None:
        return downloads(own_settings(settings))

    def single_case(self, settings: Settings, clip: SingleClip, folder: Path) -> SingleCase | None:
        return _lay_out_single_clip(settings, clip, clip.truth, folder) if clip.truth else None

    def listing(self, settings: Settings) -> Listing[MemoCase]:
        return list_clips(settings)

    def evaluate_clip(self, settings: Settings, job: ClipJob) -> Evaluation:
        from worldgauge.benchmarks.memobench.evaluate import evaluate_clip

        return evaluate_clip(settings, job)

    def importer(self, settings: Settings) -> Importer:
        return Importer(FORMATS, partial(read_results, own_settings(settings).mode))


def _lay_out_single_clip(settings: Settings, clip: SingleClip, truth: Path, folder: Path) -> SingleCase:
    """Makes a data/ folder whose only clip, a real one, has this ground truth."""
    from worldgauge.media.probe import probe

    data, notes = folder / "data", []
    real = data / README_FOLDERS["real"]
    # The layout knows one name for a file, and decoders go by its content.
    link(real / "001" / ("FRAMES" if truth.is_dir() else "001.mp4"), truth)
    link(folder / "videos/Real" / f"001{clip.suffix}", clip.video)
    probed = probe(str(truth), settings.media, settings.store())
    if not probed.ok:
        raise UserError(f"{truth}: {probed.reason}.")
    leaves, returns = clip.exit, clip.reenter
    if leaves is None or returns is None:
        leaves, returns = probed.frames // 3, 2 * probed.frames // 3
        notes.append(f"The phases are the ground truth's thirds, as with --exit {leaves} --reenter {returns}.")
    elif not 0 <= leaves <= returns <= probed.frames:
        raise UserError(f"--exit and --reenter must be frames of {truth}, in this order. It has {probed.frames}.")
    write_csv(real / f"{PHASE_TABLES['real']}.csv", [{"id": 1, "exit": leaves, "reenter": returns}])
    metadata = data / "sam3_metadata/real_metadata.csv"
    write_csv(metadata, [{"video_id": 1, "subject": clip.subject, "prompt": clip.prompt}])
    section = {
        "data": str(data),
        "mode": "real",
        "metrics": _single_clip_groups(settings, clip),
        "controls": [],
        "limit": None,
        "ids": None,
        "clips": None,
        "questions": None,
    }
    return SingleCase(section | {"real_prompts": str(metadata) if clip.prompt else None}, folder / "videos", notes)


def _single_clip_groups(settings: Settings, clip: SingleClip) -> list[str]:
    lacking = {"vqa": "a question bank"}
    if not clip.subject:
        lacking["ors"] = "--subject"
    if not clip.prompt:
        lacking["reward"] = "--prompt"
    for group in clip.metrics:
        if group in lacking:
            raise UserError(f"The {group} group needs {lacking[group]}.")
    return clip.metrics or [group for group in default_groups(settings.backbones.preset) if group not in lacking]
