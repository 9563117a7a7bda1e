"""Per-frame likeness to the ground truth, on one time axis on which each phase has the same length in every clip."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from worldgauge.benchmarks.feature_files import FeatureEntry, read_features
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.curves import LIKENESS, likeness_by_frame
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.benchmarks.views import ViewInputs
from worldgauge.leaderboard.plotting import colour_of, empty_figure, label_of, titled_figure
from worldgauge.settings.generators import TRUTH_CONTROL

TIMES = np.linspace(0, 3, 61)
AXIS_LABELS = {"PSNR": "PSNR (dB) ↑", "SSIM": "SSIM ↑", "LPIPS": "LPIPS ↓"}
CONTROL_DASHES = (":", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
TITLE = "likeness to the ground truth, frame by frame"


def phases_figure(inputs: ViewInputs) -> Figure:
    standings, curves = inputs.standings, _over_seeds(inputs)
    with_curves = {name for by_generator in curves.values() for name in by_generator}
    # The ground truth's own PSNR of 99 would flatten every other curve.
    entries = [entry for entry in standings.in_order if entry.name in with_curves - {TRUTH_CONTROL}]
    if not entries:
        return empty_figure(standings, TITLE)
    figure = titled_figure(standings, entries, 2 + 4 * len(curves), 3.6, TITLE, metrics=())
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    controls = [entry for entry in entries if entry.is_control]
    lines = {}
    for panel, (quantity, by_generator) in zip(panels, curves.items(), strict=True):
        for entry in entries:
            if entry.name in by_generator:
                dashes = CONTROL_DASHES[controls.index(entry) % len(CONTROL_DASHES)] if entry.is_control else "-"
                colour = colour_of(standings, entry)
                [lines[entry]] = panel.plot(TIMES, by_generator[entry.name], color=colour, linestyle=dashes)
        panel.axvspan(1, 2, color="0.93", zorder=0)
        panel.set_xticks([0.5, 1.5, 2.5], ["Visible", "Disappeared", "Reappear"])
        panel.tick_params(axis="x", length=0)
        panel.set(xlim=(0, 3), ylabel=AXIS_LABELS[quantity])
    figure.legend(
        lines.values(), [label_of(standings, entry) for entry in lines], loc="outside right center", frameon=False
    )
    return figure


def _over_seeds(inputs: ViewInputs) -> dict[str, dict[str, np.ndarray]]:
    curves: dict[str, dict[str, np.ndarray]] = {}
    for quantity, by_generator in inputs.data.items():
        for entry in inputs.standings.entries:
            own = [by_generator[run.name] for run in entry.runs if run.name in by_generator]
            if own:
                curves.setdefault(quantity, {})[entry.name] = np.mean(own, axis=0)
    return curves


def mean_curves(clip_files: Sequence[Path], feature_files: Sequence[Path]) -> dict[str, dict[str, list[float]]]:
    """By quantity and generator: the mean over clips at each of TIMES."""
    features = read_features(feature_files)
    curves: dict[str, dict[str, list[float]]] = {}
    for path in clip_files:
        own = read_generator_clips(path, Case)
        for quantity, feature in LIKENESS.items():
            entries = features.get(feature, {}).get(own.generator, {})
            usable = {name: entry for name, entry in entries.items() if entry.values and own.clips[name].ok}
            per_clip = [_curve(own, name, entry, quantity) for name, entry in usable.items()]
            if per_clip:
                curves.setdefault(quantity, {})[own.generator] = np.mean(per_clip, axis=0).tolist()
    return curves


def _curve(own: GeneratorClips[Case], name: str, entry: FeatureEntry, quantity: str) -> np.ndarray:
    truth = own.case(name).phases(own.references[name])
    phases = truth.scaled_to(own.clips[name].frames)
    per_frame = likeness_by_frame(entry.values, quantity, phases, truth)
    return np.interp(np.interp(TIMES, range(4), phases.boundaries), range(phases.frames), per_frame)
