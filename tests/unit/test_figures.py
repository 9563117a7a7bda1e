"""Figures go into a paper as they are, and claim no more than the tables."""

import math
import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb

from figure_checks import embeds_its_fonts, misplaced, pdf_colours, pdf_font_sizes, pdf_inches, points, words
from harness import ROOT
from scores import computed
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.cli.main import main
from worldgauge.errors import UserError
from worldgauge.leaderboard.plotting import COLOURS, look_of, save_figure, width_of, wrapped
from worldgauge.report.contents import check_layout, contents_of
from worldgauge.report.figures import scores_figure, steps_figure, write_figure
from worldgauge.report.shared_tables import view_inputs
from worldgauge.scoring.aggregate import scorecard_of
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.provenance import JudgeIdentity, Provenance
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout

MEMOBENCH, SCIENCE, REASONING = (BENCHMARKS[name] for name in ("memobench", "videoscience", "worldreasonbench"))
LONG = "Ours (14B, with a long-horizon memory bank) & $more$"
BLUE, VERMILION, GREEN = "#0072b2", "#d55e00", "#009e73"


def row(benchmark, name, share, variant=None, count=12, only=None, spread=0.1, **provenance):
    """A generator whose every score is about this share of the way up its range."""
    columns = {}
    for metric in benchmark.metric_set.metrics.values():
        if not (metric.parts or metric.describes_judge) and metric.id in (only or [metric.id]):
            low, high = (0, 30) if metric.high == math.inf else (max(metric.low, 0), metric.high)
            columns[metric.id] = low + (high - low) * (share + np.linspace(-spread, spread, count))
    evaluation = replace(computed(columns, 12), provenance=Provenance(**provenance))
    card = scorecard_of(benchmark.metric_set, name, evaluation)
    card.variant = variant
    return Entry(card, evaluation.samples)


def trained(benchmark, shares=(0.3, 0.5), seeds=(1, 2)):
    return [
        row(benchmark, f"ours-{step}-{seed}", share + seed / 100, Variant(model="ours", step=step, seed=seed))
        for step, share in zip((5000, 100_000, 200_000), shares, strict=False)
        for seed in seeds
    ]


def inputs_of(benchmark, entries, metrics=None, width="page", **layout):
    figures = {"width": width, "metrics": {benchmark.target: metrics} if metrics else {}}
    inputs = view_inputs(benchmark, entries, Layout(**{"figures": figures} | layout))
    curves = {entry.name: np.linspace(10, 20 + number, 61).tolist() for number, entry in enumerate(entries)}
    return replace(inputs, data={"PSNR": curves, "SSIM": curves, "LPIPS": curves})


def draw(benchmark, kind, inputs):
    shared = {"scores": scores_figure, "steps": steps_figure}
    return shared[kind](inputs) if kind in shared else benchmark.figures.draw(f"{benchmark.target}_{kind}", inputs)


EVERY_KIND = [(MEMOBENCH, "scores"), (SCIENCE, "steps"), (MEMOBENCH, "phases"), (REASONING, "static_dynamic")]
every_kind = pytest.mark.parametrize(("benchmark", "kind"), EVERY_KIND, ids=[kind for _, kind in EVERY_KIND])


@every_kind
@pytest.mark.parametrize(("width", "inches", "scaled_to"), [("column", 3.25, 3.25), ("page", 6.875, 5.5)])
def test_a_figure_fits_both_page_layouts_with_legible_embedded_text(
    tmp_path, benchmark, kind, width, inches, scaled_to
):
    rows = [*trained(benchmark), row(benchmark, "base", 0.4), row(benchmark, "partial", 0.6, count=9)]
    inputs = inputs_of(benchmark, rows, width=width, baselines="published", rows={"ours": {"label": LONG}})
    figure, pdf = draw(benchmark, kind, inputs), tmp_path / "figure.pdf"
    save_figure(figure, inputs.layout.figures, [pdf])
    assert pdf_inches(pdf)[0] == pytest.approx(inches)
    assert pdf_inches(pdf)[1] * max(1, 5.5 / inches) <= 8.2  # in either layout, with room for a caption
    assert embeds_its_fonts(pdf) and b"/Subtype /Image" not in pdf.read_bytes()
    assert min(pdf_font_sizes(pdf)) * scaled_to / inches >= 7
    assert pdf_colours(pdf) == {BLUE, VERMILION, GREEN}
    assert misplaced(figure) == []
    subset = {"scores": " (12 of 360)", "steps": " (12 of 160)"}.get(kind, "")  # these two show published scores
    assert {LONG + subset, "base" + subset, "partial (not ranked, 9 of 12)"} <= set(words(figure))
    assert not figure.texts and not any(panel.get_title() for panel in figure.axes)


@pytest.mark.parametrize("width", ["column", "page"])
@pytest.mark.parametrize("share", [0, 0.75, 1])
def test_ticks_of_equal_scores_stay_apart_and_within_the_metrics_range(tmp_path, width, share):
    rows = [row(REASONING, name, share, count=1, spread=0) for name in ("a", "b")]
    inputs = inputs_of(
        REASONING, rows, ["State", "Process", "Fidelity", "Mechanism", "Score PR"], width, rows={"a": {"label": LONG}}
    )
    figure = scores_figure(inputs)
    save_figure(figure, inputs.layout.figures, [tmp_path / "figure.pdf"])
    assert misplaced(figure) == []
    assert all(0 <= min(panel.get_xticks()) <= max(panel.get_xticks()) <= 1 for panel in figure.axes)


def test_chosen_metrics_are_the_panels_and_the_rest_are_named(caplog):
    rows = [row(MEMOBENCH, "a", 0.5), row(MEMOBENCH, "b", 0.4)]
    figure = scores_figure(inputs_of(MEMOBENCH, rows, ["psnr", "object_revisit_score", "LPIPS"], "column"))
    labels = [" ".join(panel.get_xlabel().split()) for panel in figure.axes]
    assert labels == ["PSNR (dB) ↑", "ORS ↑", "LPIPS (distance) ↓"]
    assert points(figure.axes[0]) == {"a": (pytest.approx(15), BLUE, True), "b": (pytest.approx(12), VERMILION, True)}
    assert not caplog.text
    figure = scores_figure(inputs_of(MEMOBENCH, rows, width="column"))
    assert figure.axes[0].get_xlabel().startswith("Average") and "has no room for" in caplog.text


def test_with_nothing_to_show_the_files_are_blank_and_the_author_is_told(tmp_path, caplog):
    inputs = inputs_of(MEMOBENCH, [row(MEMOBENCH, "a", 0.5, only=["gt_all_psnr"])], ["ORS"])
    write_figure(MEMOBENCH, "memobench_scores", inputs, [tmp_path / "memobench_scores.pdf"])
    assert not pdf_font_sizes(tmp_path / "memobench_scores.pdf")
    assert "for lack of scores" in caplog.text and "Leave the figure memobench_scores out" in caplog.text


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({"memobench": ["PSNR", "PNSR"]}, "figures.metrics.memobench: there is no metric 'PNSR'. There are: .*PSNR"),
        ({"videoscience": ["Overall"]}, "'videoscience' is no benchmark with figures here. Those are: memobench"),
    ],
)
def test_a_wrong_metric_is_named_from_the_config_alone(metrics, message):
    settings = validate({"generators": {"a": {"memobench": "videos"}}})
    contents = {"memobench": contents_of(MEMOBENCH, settings, ["a"], False)}
    check_layout(contents, Layout(figures={"metrics": {"memobench": "PSNR, ORS"}}))
    with pytest.raises(UserError, match=message):
        check_layout(contents, Layout(figures={"metrics": metrics}))


# Colours


@every_kind
def test_a_model_keeps_its_colour_whoever_else_is_shown(tmp_path, benchmark, kind):
    generators = {"first": {}, "second": {}, "ours-1": {"model": "ours", "seed": 1}}
    layout = validate({"generators": generators}).layout()
    inputs = replace(inputs_of(benchmark, trained(benchmark)), layout=layout)
    write_figure(benchmark, f"{benchmark.target}_{kind}", inputs, [tmp_path / "figure.pdf"])
    assert pdf_colours(tmp_path / "figure.pdf") == {GREEN}


def test_past_the_palette_markers_and_dashes_tell_models_apart():
    inputs = inputs_of(SCIENCE, [row(SCIENCE, f"m{number}", 0.5) for number in range(20)])
    looks = [look_of(inputs.leaderboard, entry, inputs.layout.figures) for entry in inputs.leaderboard.entries]
    assert (
        len({(look.colour, look.marker) for look in looks}) == len({(look.colour, look.dashes) for look in looks}) == 20
    )


def test_the_colours_stay_apart_without_red_or_green_cones():
    """Each matrix projects linear RGB onto the colours that such an eye tells apart."""
    protanope = [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]]
    deuteranope = [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]]

    def least_distance(colours):
        linear = np.array([to_rgb(colour) for colour in colours]) ** 2.2
        views = [np.clip(linear @ np.transpose(view), 0, 1) ** (1 / 2.2) for view in (protanope, deuteranope)]
        return min(np.linalg.norm(one - other) for view in views for one, other in combinations(view, 2))

    assert least_distance(COLOURS) > 0.1 > least_distance([f"C{number}" for number in range(7)])  # the default ones


def test_an_old_bundle_takes_the_figures_keys(tmp_path):
    shutil.unpack_archive(ROOT / "tests/frozen/bundle-1.zip", tmp_path / "bundle")
    with open(tmp_path / "bundle/layout.yaml", "a") as layout:
        layout.write("figures: {width: column, metrics: {memobench: [PSNR]}}\n")
    assert main(["tables", str(tmp_path / "bundle"), "--output", str(tmp_path / "tables")]) == 0
    figures = list(tmp_path.glob("tables/figures/*.pdf"))
    assert len(figures) == 3 and all(pdf_inches(path)[0] == 3.25 and BLUE in pdf_colours(path) for path in figures)


# What a reader must know


@pytest.mark.parametrize(
    ("provenance", "with_published"),
    [
        ({}, {"PSNR", "ORS", "VQA-PA"}),
        ({"preset": "portable"}, {"PSNR", "VQA-PA"}),
        ({"judge": JudgeIdentity(provider="embedded", model="SmolVLM")}, {"PSNR", "ORS"}),
        ({"own_cases": "mine"}, set()),
    ],
)
def test_published_rows_appear_where_they_are_comparable(provenance, with_published):
    names = ["PSNR", "ORS", "VQA-PA"]
    rows = [row(MEMOBENCH, "a", 0.5, Variant(model="a", step=1), **provenance)]
    inputs = inputs_of(MEMOBENCH, rows, names, baselines="published")
    shown = dict(zip(names, map(points, scores_figure(inputs).axes), strict=True))
    assert {name for name in names if "SVC" in shown[name]} == with_published
    levels = dict(
        zip(
            names,
            ([line.get_ydata()[0] for line in panel.lines[1:]] for panel in steps_figure(inputs).axes),
            strict=True,
        )
    )
    best = {"PSNR": 15.36, "ORS": 38.1, "VQA-PA": 63.5}
    assert levels == {name: [best[name]] if name in with_published else [] for name in names}


@pytest.mark.parametrize(
    ("count", "baselines", "label"), [(12, "published", "a (12 of 360)"), (360, "published", "a"), (12, None, "a")]
)
def test_a_subset_is_marked_beside_published_rows(count, baselines, label):
    evaluation = computed({"gt_all_psnr": np.linspace(10, 20, count)})
    rows = [Entry(scorecard_of(MEMOBENCH.metric_set, "a", evaluation), evaluation.samples)]
    assert label in words(scores_figure(inputs_of(MEMOBENCH, rows, ["PSNR"], baselines=baselines)))


def test_a_score_is_hollow_only_where_it_takes_no_rank():
    weak = JudgeIdentity(provider="embedded", model="SmolVLM")
    rows = [row(MEMOBENCH, "a", 0.5, judge=weak), row(MEMOBENCH, "b", 0.4, judge=weak)]
    figure = scores_figure(inputs_of(MEMOBENCH, rows, ["PSNR", "VQA-PA"]))
    assert [[is_filled for _, _, is_filled in points(panel).values()] for panel in figure.axes] == [
        [True] * 2,
        [False] * 2,
    ]
    assert "Hollow: not ranked" in words(figure)
    assert "a (not ranked)" in words(scores_figure(inputs_of(MEMOBENCH, rows, ["VQA-PA"])))
    assert "not ranked" not in " ".join(words(scores_figure(inputs_of(MEMOBENCH, rows, ["PSNR"]))))


def test_a_row_that_another_judge_scored_is_not_ranked():
    judges = {"odd": "other", "a": "judge", "b": "judge"}
    rows = [
        row(SCIENCE, name, 0.5, judge=JudgeIdentity(provider="openai", model=each)) for name, each in judges.items()
    ]
    shown = points(scores_figure(inputs_of(SCIENCE, rows, ["Overall"])).axes[0])
    assert {label: point[2] for label, point in shown.items()} == {"a": True, "b": True, "odd (not ranked)": False}


@pytest.mark.parametrize(("count", "has_interval"), [(12, True), (7, False)])
def test_a_bar_is_the_scorecards_interval_and_too_few_cases_give_none(count, has_interval):
    entry = row(MEMOBENCH, "a", 0.5, count=count)
    figure = scores_figure(inputs_of(MEMOBENCH, [entry], ["PSNR"]))
    bars = [list(line.get_xdata()) for line in figure.axes[0].lines if len(line.get_xdata()) == 2]
    assert bars == ([entry.interval(MEMOBENCH.metric_set.metrics["gt_all_psnr"])] if has_interval else [])
    assert ("95% interval" in words(figure)) == has_interval


def test_a_curve_is_the_mean_of_the_seeds_without_an_unfinished_step():
    unfinished = row(MEMOBENCH, "late", 0.9, Variant(model="ours", step=200_000, seed=1), count=2)
    figure = steps_figure(inputs_of(MEMOBENCH, [*trained(MEMOBENCH), unfinished], ["PSNR"]))
    [curve] = figure.axes[0].lines
    assert list(curve.get_xdata()) == [5000, 100_000] and list(curve.get_ydata()) == pytest.approx([9.45, 15.45])
    assert to_hex(curve.get_color()) == BLUE and "± 1 s.d. between seeds" in words(figure)


def test_labels_are_never_cut_and_never_alike():
    name = "checkpoint_" + "x" * 60 + "_final"
    assert wrapped(name, 1).replace("\n", "") == name and width_of(wrapped(name, 1)) <= 1
    assert wrapped("é水α", 3) == "é[U+6C34]α"
    rows = [row(SCIENCE, "a", 0.5), row(SCIENCE, "b", 0.4)]
    inputs = inputs_of(SCIENCE, rows, ["Overall"], rows=dict.fromkeys("ab", {"label": "Ours"}))
    assert list(points(scores_figure(inputs).axes[0])) == ["Ours [a]", "Ours [b]"]
