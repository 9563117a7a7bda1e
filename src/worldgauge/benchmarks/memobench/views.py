"""What MemoBench adds to the tables, the figures and the report, which is mostly its features frame by frame."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from worldgauge.benchmarks.features import read_features
from worldgauge.benchmarks.memobench.data import MemoCase, splits_in
from worldgauge.benchmarks.memobench.metrics import GLOSSARY, METRICS
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.memobench.settings import Selection, own_settings
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.benchmarks.views import Curve, Figures, Phase, ReportViews, Tables, ViewInputs, ViewSpec
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.generators import TRUTH_CONTROL
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.leaderboard.table import Table

PHASE_LABELS = ("visible", "disappeared", "reappear")
# What is measured on every frame against the ground truth: its feature, and what the report calls it.
PAIRED = {
    "PSNR": ("pixel", "PSNR against the ground truth, in dB; higher is better"),
    "SSIM": ("pixel", "SSIM against the ground truth; higher is better"),
    "LPIPS": ("lpips", "LPIPS against the ground truth; lower is better"),
}
# The features of a few frames: the list to show, and what the report calls it.
SAMPLED = {
    "identity": ("mean", "Likeness to the first frame (DINOv2); higher is better"),
    "visibility": ("confidence", "Confidence that the subject is in view"),
    "quality": ("quality", "Image quality (CLIP-IQA+); higher is better"),
}
GROUPS_WITH_CURVES = ("pixel", "lpips", "identity", "ors", "quality")

TIMES = np.linspace(0, 3, 61)  # the figure's time axis, on which each phase of every clip has a length of 1
AXIS_LABELS = {"PSNR": "PSNR (dB) ↑", "SSIM": "SSIM ↑", "LPIPS": "LPIPS ↓"}
PHASES_CAPTION = (
    "Likeness to the ground truth, frame by frame, through the three phases. Each curve is the mean over the clips "
    "and any seeds, with every phase stretched to the same length."
)


class MemoBenchTables(Tables):
    def specs(self, settings: Settings) -> list[ViewSpec]:
        own = own_settings(settings)
        if own.clips:
            captions = {"memobench": "MemoBench's metrics and their average, on your own scenes."}
        else:
            captions = {
                "memobench": "The metrics of the published leaderboard, and their average.",
                "memobench_submission": "The 15 columns that the benchmark's leaderboard takes.",
            }
            for split in splits_in(own.mode):
                captions[f"memobench_{split}"] = f"The leaderboard's metrics on the {split} clips alone."
        if "judged_memory" in Selection(settings).groups:
            captions["memobench_memory"] = (
                "Whether the subject leaves the view, and what the judge finds on its return."
            )
        elif "memory" in Selection(settings).groups or settings.imports_of("memobench"):
            captions["memobench_memory"] = "How often the subject leaves the view, and corrected smoothness."
        if own.controls:
            captions["memobench_controls"] = "What trivial videos score, beside the best generator."
        return [ViewSpec(name, caption) for name, caption in captions.items()]

    def build(self, name: str, inputs: ViewInputs) -> "Table":
        from worldgauge.benchmarks.memobench.tables import build_table

        return build_table(name, inputs.leaderboard)


class MemoBenchFigures(Figures):
    """One figure: how like the ground truth each generator's clips are, through the three phases."""

    def specs(self, settings: Settings) -> list[ViewSpec]:
        backbones = tuple(name for name in ("pixel", "lpips") if name in Selection(settings).groups)
        if not backbones or not (settings.generators_of("memobench") or own_settings(settings).controls):
            return []
        return [ViewSpec("memobench_phases", PHASES_CAPTION, backbones)]

    def data(
        self, name: str, clip_files: Sequence[Path], feature_files: Sequence[Path]
    ) -> dict[str, dict[str, list[float]]]:
        """By quantity and generator: the mean over clips at each of TIMES."""
        features = read_features(feature_files)
        curves: dict[str, dict[str, list[float]]] = {}
        for path in clip_files:
            own = read_generator_clips(path, MemoCase)
            for quantity, (feature, _) in PAIRED.items():
                per_clip = []
                for clip_id, entry in features.get(feature, {}).get(own.generator, {}).items():
                    if entry.values and own.clips[clip_id].ok:
                        truth = own.case(clip_id).phases(own.references[clip_id])
                        phases = truth.scaled_to(own.clips[clip_id].frames)
                        per_clip.append(_at_times(_by_frame(entry.values, quantity, phases, truth), phases))
                if per_clip:
                    curves.setdefault(quantity, {})[own.generator] = np.mean(per_clip, axis=0).tolist()
        return curves

    def draw(self, name: str, inputs: ViewInputs) -> "Figure | None":
        from worldgauge.leaderboard.plotting import is_unranked, legend_entry, look_of, paper_figure

        leaderboard, layout, curves = inputs.leaderboard, inputs.layout.figures, _over_seeds(inputs)
        with_curves = {name for by_generator in curves.values() for name in by_generator}
        # The ground truth's own PSNR of 99 would flatten every other curve.
        entries = [entry for entry in leaderboard.in_order if entry.name in with_curves - {TRUTH_CONTROL}]
        if not entries:
            return None
        metrics = {quantity: METRICS[f"gt_all_{quantity.lower()}"] for quantity in curves}
        looks = {entry: look_of(leaderboard, entry, layout) for entry in entries}
        legend = [legend_entry(leaderboard, entry, list(metrics.values()), looks[entry]) for entry in entries]
        is_stacked = layout.width == "column"
        figure = paper_figure(layout, 0.25 + 0.95 * len(curves) if is_stacked else 1.7, legend)
        rows, columns = (len(curves), 1) if is_stacked else (1, len(curves))
        panels = figure.subplots(rows, columns, sharex=True, squeeze=False).ravel()
        for panel, (quantity, by_generator) in zip(panels, curves.items(), strict=True):
            for number, entry in enumerate(entries):
                if entry.name in by_generator:
                    style = looks[entry].line(not is_unranked(leaderboard, entry, metrics[quantity]))
                    panel.plot(TIMES, by_generator[entry.name], **style, markevery=(2 + 3 * number % 17, 20))
            panel.axvspan(1, 2, color="0.93", zorder=0)
            panel.set_xticks([0.5, 1.5, 2.5], [label.capitalize() for label in PHASE_LABELS])
            panel.tick_params(axis="x", length=0)
            panel.locator_params(axis="y", nbins=4)
            panel.set(xlim=(0, 3), ylabel=AXIS_LABELS[quantity])
        return figure


class MemoBenchReport(ReportViews[MemoCase]):
    facets = {"split": "Split", "scene": "Scene"}
    glossary = GLOSSARY

    def phases(self, case: MemoCase, reference: ProbedClip) -> list[Phase]:
        phases = case.phases(reference)
        shares = [min(1.0, frame / max(1, phases.last)) for frame in phases.boundaries]
        return [Phase(name, *span) for name, span in zip(PHASE_LABELS, pairwise(shares), strict=True)]

    def curve_backbones(self, settings: Settings) -> list[str]:
        selection = Selection(settings)
        groups = [group for group in GROUPS_WITH_CURVES if group in selection.groups]
        return [backbone for group in groups for backbone in selection.backbones_of(group)]

    def curves(
        self, case: MemoCase, clip: ProbedClip, reference: ProbedClip | None, features: Mapping[str, Any]
    ) -> list[Curve]:
        assert reference
        truth = case.phases(reference)
        phases = truth.scaled_to(clip.frames)
        curves = []
        for quantity, (feature, title) in PAIRED.items():
            if feature in features:
                values = _by_frame(features[feature], quantity, phases, truth)
                curves.append(Curve(title, list(range(clip.frames)), values))
        for feature, (key, title) in SAMPLED.items():
            if key in features.get(feature, {}):
                # Only SAM 3 leaves a frame without a value, and that says that it found nothing.
                values = [value or 0.0 for value in features[feature][key]]
                curves.append(Curve(title, features[feature]["frames"], values))
        return curves


def _by_frame(values: Mapping[str, Any], quantity: str, phases: Phases, truth: Phases) -> list[float]:
    """One value for each generated frame, from those for all pairs of frames."""
    by_pair = dict(zip(map(tuple, values["pairs"]), values[quantity], strict=True))
    return [by_pair[pair] for pair in phases.pairs(truth, "ALL")]


def _at_times(by_frame: list[float], phases: Phases) -> np.ndarray:
    return np.interp(np.interp(TIMES, range(4), phases.boundaries), range(phases.frames), by_frame)


def _over_seeds(inputs: ViewInputs) -> dict[str, dict[str, np.ndarray]]:
    curves: dict[str, dict[str, np.ndarray]] = {}
    for quantity, by_generator in inputs.data.items():
        for entry in inputs.leaderboard.entries:
            own = [by_generator[run.name] for run in entry.runs if run.name in by_generator]
            if own:
                curves.setdefault(quantity, {})[entry.name] = np.mean(own, axis=0)
    return curves
