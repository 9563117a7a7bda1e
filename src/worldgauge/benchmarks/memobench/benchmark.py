"""MemoBench as shared code sees it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.abilities import ControlVideo, SingleCase, SingleClip, VideosToMake, control_names
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.downloads import Downloads
from worldgauge.benchmarks.features import Versions
from worldgauge.benchmarks.judge_records import Assignment, JudgedValue, JudgeFolder
from worldgauge.benchmarks.listing import Listing
from worldgauge.benchmarks.memobench import importer
from worldgauge.benchmarks.memobench.data import SPLIT_FOLDERS, Case, data_folder, videos_to_make
from worldgauge.benchmarks.memobench.judge import PAPER_JUDGE, PAPER_READING, assignments, judged_values, remarks
from worldgauge.benchmarks.memobench.listing import list_clips
from worldgauge.benchmarks.memobench.metrics import GLOSSARY, METRIC_SET, OFFICIAL, PUBLISHED
from worldgauge.benchmarks.memobench.phases import MIN_FRAMES, mismatches
from worldgauge.benchmarks.memobench.settings import MemoBenchSettings, Selection, SplitFolders, own_settings
from worldgauge.benchmarks.memobench.sources import downloads
from worldgauge.benchmarks.shards import GeneratorClips, Shard
from worldgauge.benchmarks.views import Curve, JudgeComment, Phase, ViewInputs, ViewSpec
from worldgauge.judge.identity import judge_weights
from worldgauge.judge.prompts import Prompts
from worldgauge.judge.protocol import authors_wording, judge_deviations
from worldgauge.media.clip import Caveat, ProbedClip
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.result_formats import Importer
from worldgauge.settings.root import Settings
from worldgauge.settings.section import PathText

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.backbones.models import Models
    from worldgauge.judge.client import Judge
    from worldgauge.leaderboard.table import Table

PHASE_LABELS = ("visible", "disappeared", "reappear")


class MemoBench(Benchmark[Case]):
    metric_set = METRIC_SET
    case_type = Case
    settings_type = MemoBenchSettings
    folder_type = PathText | SplitFolders
    folder_help = "A folder that holds `Synthetic/` and/or `Real/`, or `{synthetic: ..., real: ...}`."
    control_settings = ("controls", "max_side")
    reference_label = "ground truth"
    starts_like_reference = True
    facets = {"split": "Split", "scene": "Scene"}
    glossary = GLOSSARY
    published = PUBLISHED

    def works_without_generators(self, settings: Settings) -> bool:
        return bool(own_settings(settings).controls)

    def downloads(self, settings: Settings) -> Downloads | None:
        return downloads(own_settings(settings))

    def has_cases(self, settings: Settings) -> bool:
        return bool(own_settings(settings).data)

    def videos_to_make(self, settings: Settings, listing: Listing[Case]) -> VideosToMake:
        return videos_to_make(data_folder(own_settings(settings).data or ""), listing)

    def single_case(self, settings: Settings, clip: SingleClip, folder: Path) -> SingleCase | None:
        from worldgauge.benchmarks.memobench.single_clip import lay_out

        return lay_out(settings, clip, clip.truth, folder) if clip.truth else None

    def clip_owners(self, settings: Settings) -> list[str]:
        return settings.generators_of(self.target) + control_names(own_settings(settings).controls)

    def control(
        self, settings: Settings, kind: str, case: Case, reference: ProbedClip | None
    ) -> ControlVideo | ProbedClip:
        from worldgauge.benchmarks.memobench.controls import control_frames

        assert reference
        if kind == "ground_truth" or self.why_unusable(case, reference, reference):
            return reference
        frames = control_frames(
            kind, reference, case.phases(reference), own_settings(settings).max_side, settings.media
        )
        return ControlVideo(frames, reference.rate)

    def listing(self, settings: Settings) -> Listing[Case]:
        return list_clips(settings)

    def why_unusable(self, case: Case, clip: ProbedClip, reference: ProbedClip | None) -> str | None:
        assert reference
        if not reference.ok:
            return f"its ground truth is unusable: {reference.path or case.id}: {reference.reason}"
        if case.reenter > reference.frames:
            return (
                f"the phase table has it re-enter at frame {case.reenter}, but its ground truth has {reference.frames}"
            )
        if clip.ok and clip.frames < MIN_FRAMES:
            return f"it has {clip.frames} frame(s), and three phases need at least {MIN_FRAMES}"
        return None

    def caveats(self, case: Case, clip: ProbedClip, reference: ProbedClip | None) -> list[Caveat]:
        assert reference
        return list(mismatches(clip, reference))

    def weights(self, settings: Settings) -> dict[str, Source]:
        for_judge = judge_weights(settings, self.target) if self.is_judged(settings) else {}
        return for_judge | Selection(settings).weights

    def feature_keys(
        self, settings: Settings, shard: Shard[Case], models: "Models", versions: Versions
    ) -> Iterable[str]:
        from worldgauge.benchmarks.memobench.extraction import feature_keys

        return feature_keys(settings, shard, models, versions)

    def weightless_backbones(self, settings: Settings) -> list[str]:
        return [extractor.backbone for extractor in Selection(settings).extractors if not extractor.weights]

    def is_judged(self, settings: Settings) -> bool:
        return "vqa" in Selection(settings).groups

    def prompts(self, settings: Settings) -> Prompts:
        folder = Path(__file__).parent / "prompts"
        return Prompts(folder, own_settings(settings).prompts, authors_wording(settings, self.target))

    def assignments(
        self, settings: Settings, own: GeneratorClips[Case], judge: "Judge", feature_files: Sequence[Path]
    ) -> Iterable[Assignment]:
        return assignments(own, judge, self.prompts(settings))

    def judge_deviations(self, settings: Settings, model: str) -> Iterable[str]:
        return judge_deviations(settings, self.target, model, PAPER_JUDGE, {PAPER_READING.tries})

    def judged_values(self, judge: JudgeFolder) -> list[JudgedValue]:
        return judged_values(judge)

    def review(self, evaluation: Evaluation) -> None:
        count = len(evaluation.metrics & {metric.id for metric in OFFICIAL})
        if count < len(OFFICIAL):
            evaluation.deviations.append(f"memobench_average is over {count} of the {len(OFFICIAL)} metrics.")

    def importer(self, settings: Settings) -> Importer:
        return Importer(importer.FORMATS, partial(importer.read, own_settings(settings).mode))

    def tables(self, settings: Settings) -> list[ViewSpec]:
        own = own_settings(settings)
        tables = [ViewSpec("memobench", "The metrics of the published leaderboard, and their average.")]
        tables.append(ViewSpec("memobench_submission", "The 15 columns that the benchmark's leaderboard takes."))
        for split in SPLIT_FOLDERS:
            if own.mode in ("both", split):
                tables.append(ViewSpec(f"memobench_{split}", f"The leaderboard's metrics on the {split} clips alone."))
        if "memory" in Selection(settings).groups or settings.imports_of(self.target):
            tables.append(
                ViewSpec("memobench_memory", "How often the subject leaves the view, and corrected smoothness.")
            )
        if own.controls:
            tables.append(ViewSpec("memobench_controls", "What trivial videos score, beside the best generator."))
        return tables

    def build_table(self, name: str, inputs: ViewInputs) -> "Table":
        from worldgauge.benchmarks.memobench.views import TABLES

        return TABLES[name](inputs.leaderboard)

    def figures(self, settings: Settings) -> list[ViewSpec]:
        backbones = tuple(name for name in ("pixel", "lpips") if name in Selection(settings).groups)
        if not backbones or not self.clip_owners(settings):
            return []
        return [ViewSpec("memobench_phases", "Likeness to the ground truth, through the three phases.", backbones)]

    def figure_data(self, name: str, clip_files: Sequence[Path], feature_files: Sequence[Path]) -> Any:
        from worldgauge.benchmarks.memobench.views import mean_curves

        return mean_curves(clip_files, feature_files)

    def draw_figure(self, name: str, inputs: ViewInputs) -> "Figure":
        from worldgauge.benchmarks.memobench.views import phases_figure

        return phases_figure(inputs)

    def remarks(self, judge: JudgeFolder, clip_id: str) -> list[JudgeComment]:
        return remarks(judge, clip_id)

    def prompt_of(self, case: Case) -> str:
        return case.prompt or case.given_prompt

    def phases(self, case: Case, reference: ProbedClip) -> list[Phase]:
        phases = case.phases(reference)
        shares = [min(1.0, frame / max(1, phases.last)) for frame in phases.boundaries]
        return [Phase(name, *span) for name, span in zip(PHASE_LABELS, pairwise(shares), strict=True)]

    def curve_backbones(self, settings: Settings) -> list[str]:
        from worldgauge.benchmarks.memobench.views import CURVE_GROUPS

        selection = Selection(settings)
        return [name for group in CURVE_GROUPS if group in selection.groups for name in selection.backbones_of(group)]

    def curves(
        self, case: Case, clip: ProbedClip, reference: ProbedClip | None, features: Mapping[str, Any]
    ) -> list[Curve]:
        from worldgauge.benchmarks.memobench.views import curves

        assert reference
        truth = case.phases(reference)
        return curves(features, truth.scaled_to(clip.frames), truth)
