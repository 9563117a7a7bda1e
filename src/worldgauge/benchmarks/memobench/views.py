"""MemoBench's tables, by file name."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from worldgauge.benchmarks.features import FeatureEntry, read_features
from worldgauge.benchmarks.memobench.data import Case
from worldgauge.benchmarks.memobench.metrics import ADDITIONAL, AVERAGE, METRICS, OFFICIAL
from worldgauge.benchmarks.memobench.phases import Phases
from worldgauge.benchmarks.shards import GeneratorClips, read_generator_clips
from worldgauge.benchmarks.views import Curve, ViewInputs
from worldgauge.errors import some_of
from worldgauge.leaderboard.caveats import coverage_notes
from worldgauge.leaderboard.plotting import colour_of, empty_figure, label_of, titled_figure
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import column_of, metric_table, score_table
from worldgauge.leaderboard.table import Column, Table, span_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.checkpoints import interval_within
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.scoring.seeds import Bounds
from worldgauge.settings.generators import CONTROL_PREFIX, TRUTH_CONTROL
from worldgauge.settings.root import RowStyle

LEADERBOARD = [*OFFICIAL, AVERAGE]


def _split_table(split: str, leaderboard: Leaderboard) -> Table:
    rows, counts = {}, []
    for entry in leaderboard.runs:
        samples = [sample for sample in entry.samples if sample.labels.get("split") == split]
        rows[entry.name] = UnitTable.of(leaderboard.metric_set.metrics, samples).overall()
        if count := sum(bool(sample.values) for sample in samples):
            counts.append(count)
    cells = pd.DataFrame.from_dict(rows, orient="index")[[metric.id for metric in LEADERBOARD]]
    # A split lacks some metrics altogether. Its average is over the same others in every row.
    parts = cells[leaderboard.parts_of(AVERAGE)].dropna(axis="columns", how="all")
    cells[AVERAGE.id] = parts.apply(lambda own: METRICS[own.name].normalised(own)).mean(axis="columns", skipna=False)
    columns = [column_of(metric) for metric in LEADERBOARD]

    def interval_of(entry: Entry, metric: str) -> Bounds | None:
        return interval_within(leaderboard.metric_set, entry, leaderboard.metric_set.metrics[metric], "split", split)

    table = score_table(leaderboard, f"MemoBench, {split} clips", cells, columns, interval_of=interval_of)
    if counts:
        text = f"Coverage counts both splits. Of the {split} clips, each row rests on {span_of(counts)}."
        table.notes.append(Note(text))
    return table


def _submission_table(leaderboard: Leaderboard) -> Table:
    """The authors' script crashes on any other column, so only the Markdown and LaTeX forms carry the notes."""
    entries = [entry for entry in leaderboard.rivals if any(entry.raw(metric) is not None for metric in OFFICIAL)]
    rows = [[_submitted(leaderboard, entry, metric) for metric in OFFICIAL] for entry in entries]
    cells = pd.DataFrame(rows, index=[entry.name for entry in entries], columns=range(len(OFFICIAL)), dtype=float)
    notes = coverage_notes(leaderboard, entries, OFFICIAL)
    blank = [
        metric.column for metric in OFFICIAL if any(_submitted(leaderboard, entry, metric) is None for entry in entries)
    ]
    if blank:
        notes.append(Note(f"Blank in some row, as unscored or not by the paper's model: {', '.join(blank)}."))
    unfit = [entry.label for entry in entries if not all(run.card.leaderboard_valid for run in entry.runs)]
    if unfit:
        notes.append(
            Note(f"Incomplete, or not by the published protocol, as their scorecards list: {some_of(unfit, 8)}.")
        )
    columns = [Column.unmarked(metric.column, metric.digits) for metric in OFFICIAL]
    styles = {entry.name: RowStyle(label=entry.label) for entry in entries}
    return Table(
        "MemoBench: a submission to the leaderboard", cells, columns, notes, styles=styles, is_for_a_program=True
    )


def _submitted(leaderboard: Leaderboard, entry: Entry, metric: Metric) -> float | None:
    is_unlike_theirs = leaderboard.is_stand_in(entry, metric) or leaderboard.is_by_smolvlm(entry, metric)
    return None if is_unlike_theirs else entry.raw(metric)


def _controls_table(leaderboard: Leaderboard) -> Table:
    controls = leaderboard.controls
    labels = [control.name.removeprefix(CONTROL_PREFIX) for control in controls]
    labels += ["Best generator", "Beats every generator"]
    rows = {}
    for metric in leaderboard.metrics:
        values = [control.raw(metric) for control in controls]
        if all(value is None for value in values):
            continue
        values.append(leaderboard.best_rival(metric, controls[0]))
        texts = [None if value is None else f"{value:.{metric.digits}f}" for value in values]
        rows[metric.name] = [*texts, ", ".join(leaderboard.trivial_winners(metric))]
    return Table(
        "Trivial videos, beside the generators scored on the same clips",
        pd.DataFrame.from_dict(rows, orient="index", columns=labels),
        [Column.unmarked(label) for label in labels],
        coverage_notes(leaderboard, leaderboard.entries),
        corner="Metric",
    )


TABLES: dict[str, Callable[[Leaderboard], Table]] = {
    "memobench": partial(metric_table, title="MemoBench", metrics=LEADERBOARD),
    "memobench_submission": _submission_table,
    "memobench_synthetic": partial(_split_table, "synthetic"),
    "memobench_real": partial(_split_table, "real"),
    "memobench_memory": partial(
        metric_table, title="Memory, which is not part of the official average", metrics=ADDITIONAL
    ),
    "memobench_controls": _controls_table,
}


# MERGED: One clip's features, frame by frame.
LIKENESS = {"PSNR": "pixel", "SSIM": "pixel", "LPIPS": "lpips"}  # each quantity's feature
MEANINGS = {
    "PSNR": "PSNR against the ground truth, in dB; higher is better",
    "SSIM": "SSIM against the ground truth; higher is better",
    "LPIPS": "LPIPS against the ground truth; lower is better",
}
# By feature: the list to show, and what it is.
SAMPLED = {
    "identity": ("mean", "Likeness to the first frame (DINOv2); higher is better"),
    "visibility": ("confidence", "Confidence that the subject is in view"),
    "quality": ("quality", "Image quality (CLIP-IQA+); higher is better"),
}
CURVE_GROUPS = ("pixel", "lpips", "identity", "ors", "quality")


def likeness_by_frame(values: Mapping[str, Any], quantity: str, phases: Phases, truth: Phases) -> list[float]:
    by_pair = dict(zip(map(tuple, values["pairs"]), values[quantity], strict=True))
    return [by_pair[pair] for pair in phases.pairs(truth, "ALL")]


def curves(features: Mapping[str, Any], phases: Phases, truth: Phases) -> list[Curve]:
    found = []
    for quantity, feature in LIKENESS.items():
        if feature in features:
            values = likeness_by_frame(features[feature], quantity, phases, truth)
            found.append(Curve(MEANINGS[quantity], list(range(phases.frames)), values))
    for feature, (key, meaning) in SAMPLED.items():
        if key in features.get(feature, {}):
            # Only SAM 3 leaves a frame without a value, and that says that it found nothing.
            found.append(
                Curve(meaning, features[feature]["frames"], [value or 0.0 for value in features[feature][key]])
            )
    return found


# MERGED: Per-frame likeness to the ground truth, on one time axis on which each phase has the same length in every clip.
TIMES = np.linspace(0, 3, 61)
AXIS_LABELS = {"PSNR": "PSNR (dB) ↑", "SSIM": "SSIM ↑", "LPIPS": "LPIPS ↓"}
CONTROL_DASHES = (":", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))
TITLE = "likeness to the ground truth, frame by frame"


def phases_figure(inputs: ViewInputs) -> Figure:
    leaderboard, curves = inputs.leaderboard, _over_seeds(inputs)
    with_curves = {name for by_generator in curves.values() for name in by_generator}
    # The ground truth's own PSNR of 99 would flatten every other curve.
    entries = [entry for entry in leaderboard.in_order if entry.name in with_curves - {TRUTH_CONTROL}]
    if not entries:
        return empty_figure(leaderboard, TITLE)
    figure = titled_figure(leaderboard, entries, 2 + 4 * len(curves), 3.6, TITLE, metrics=())
    panels = figure.subplots(1, len(curves), squeeze=False)[0]
    controls = [entry for entry in entries if entry.is_control]
    lines = {}
    for panel, (quantity, by_generator) in zip(panels, curves.items(), strict=True):
        for entry in entries:
            if entry.name in by_generator:
                dashes = CONTROL_DASHES[controls.index(entry) % len(CONTROL_DASHES)] if entry.is_control else "-"
                colour = colour_of(leaderboard, entry)
                [lines[entry]] = panel.plot(TIMES, by_generator[entry.name], color=colour, linestyle=dashes)
        panel.axvspan(1, 2, color="0.93", zorder=0)
        panel.set_xticks([0.5, 1.5, 2.5], ["Visible", "Disappeared", "Reappear"])
        panel.tick_params(axis="x", length=0)
        panel.set(xlim=(0, 3), ylabel=AXIS_LABELS[quantity])
    figure.legend(
        lines.values(), [label_of(leaderboard, entry) for entry in lines], loc="outside right center", frameon=False
    )
    return figure


def _over_seeds(inputs: ViewInputs) -> dict[str, dict[str, np.ndarray]]:
    curves: dict[str, dict[str, np.ndarray]] = {}
    for quantity, by_generator in inputs.data.items():
        for entry in inputs.leaderboard.entries:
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
