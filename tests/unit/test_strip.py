"""The strip shows the right frames of the right clips, and says which are missing."""

from dataclasses import replace

import pytest
from PIL import Image

from clips import index_of, numbered, panning, video
from figure_checks import embeds_its_fonts, misplaced, pdf_font_sizes, pdf_inches, words
from scores import computed, entry_of
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.listing import BaseCase
from worldgauge.benchmarks.memobench.data import MemoCase
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import GeneratorClips
from worldgauge.benchmarks.worldreasonbench.data import ReasonCase
from worldgauge.errors import UserError
from worldgauge.leaderboard.plotting import save_figure
from worldgauge.media.clip import ProbedClip
from worldgauge.media.clip_files import clip_signature
from worldgauge.report.contents import BenchmarkContents, BenchmarkResults, cases_called
from worldgauge.report.strip_figure import strip_figure
from worldgauge.report.strip_frames import strip_of
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import FigureLayout

MISSING, BROKEN = ProbedClip(status="missing"), ProbedClip(status="failed", reason="no video stream")
LONG = "Ours (14B, with a long-horizon memory bank)"


def clip(path, count):
    video(path, numbered(count))
    return ProbedClip(str(path), signature=clip_signature(str(path)), frames=count, width=64, height=48, fps=8)


def strip_from(folder, target, case, runs, reference=None, **config):
    """`runs` are by generator: its variant, its score, and its clips of the case."""
    benchmark = BENCHMARKS[target]
    metric = next(name for name, each in benchmark.metric_set.metrics.items() if not each.parts)
    for name, (variant, score, clips) in runs.items():
        entry_of(folder, benchmark.metric_set, name, computed({metric: [score]}), variant)
        references = {case.id: reference} if reference else {}
        own = GeneratorClips(name, clips, dict.fromkeys(clips, case.id), {case.id: case}, references)
        own.write(folder / name / "clips.json")
    cards, samples, clips = (
        [folder / name / file for name in runs] for file in ("card.json", "items.jsonl", "clips.json")
    )
    results = BenchmarkResults(benchmark, BenchmarkContents(list(runs)), cards, samples, clips=clips)
    return strip_of(results, validate({"figures": {"cases": {target: [case.id]}}} | config))


def indices(frames):
    return [index_of(picture) for picture in frames.pictures]


@pytest.fixture(scope="module")
def strip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strip")
    short, long = clip(folder / "short.mp4", 11), clip(folder / "long.mp4", 21)
    runs = {
        "o12": (Variant(model="ours", step=1, seed=2), 90, {"007": long}),
        "o11": (Variant(model="ours", step=1, seed=1), 90, {"007": short}),
        "o21": (Variant(model="ours", step=2, seed=1), 10, {"007": long}),
        "absent": (None, 50, {"007": MISSING}),
        "broken": (None, 50, {"007": BROKEN}),
    }
    generators = {"o11": {"model": "ours", "step": 1, "seed": 1, "table_step": 1, "label": LONG}}
    return strip_from(folder, "memobench", MemoCase("007", "s", "real", 8, 12), runs, long, generators=generators)


def test_a_model_is_its_tables_step_and_first_seed_at_the_truths_moments(strip):
    [case] = strip.cases
    assert [moment.phase for moment in case.moments] == ["visible", "visible", "disappeared", "reappear", "reappear"]
    assert indices(case.given["Ground truth"]) == [0, 6, 10, 14, 20]
    assert indices(case.generated["ours"]) == [0, 3, 5, 7, 10]
    assert [frames.absence for frames in case.generated.values()] == ["", "missing", "unusable"]


@pytest.mark.parametrize(("width", "inches", "cases"), [("column", 3.25, 1), ("column", 3.25, 2), ("page", 6.875, 5)])
def test_it_fits_the_page_with_its_rows_under_the_ground_truth(strip, tmp_path, width, inches, cases):
    layout, pdf = FigureLayout(width=width), tmp_path / "strip.pdf"
    figure = strip_figure(replace(strip, cases=strip.cases * cases), layout)
    save_figure(figure, layout, [pdf])
    assert pdf_inches(pdf)[0] == pytest.approx(inches) and pdf_inches(pdf)[1] * max(1, 5.5 / inches) <= 8.2
    assert embeds_its_fonts(pdf) and pdf_font_sizes(pdf) == {9} and misplaced(figure) == []
    rows = ["Ground truth", LONG, "absent", "broken"]
    assert [text for text in words(figure) if text in rows][:4] == rows
    assert words(figure).count("missing") == words(figure).count("unusable") == cases and len(figure.axes) == 10 * cases


@pytest.mark.parametrize("has_image", [True, False])
def test_without_a_ground_truth_the_input_image_or_nothing_stands_on_top(tmp_path, has_image):
    Image.fromarray(panning()[0]).save(tmp_path / "start.png")
    case = ReasonCase("fill-1", "World-Knowledge", image=str(tmp_path / "start.png") if has_image else "")
    whole = clip(tmp_path / "a.mp4", 9)
    runs = {"a": (None, 0.5, {"run_2": MISSING, "run_1": whole}), "b": (None, 0.5, {"run_1": MISSING, "run_2": whole})}
    strip = strip_from(tmp_path, "worldreasonbench", case, runs)
    assert (
        indices(strip.cases[0].generated["a"]) == [0, 2, 4, 6, 8] and strip.cases[0].generated["b"].absence == "missing"
    )
    figure = strip_figure(strip, FigureLayout())
    assert ("Input image" in words(figure), len(figure.axes)) == (has_image, 5 + has_image) and "50%" in words(figure)


def test_cases_are_named_by_key_or_id_and_a_wrong_one_is_refused():
    cases = {"007": BaseCase("007"), "x/same": BaseCase("same"), "y/same": BaseCase("same"), "y/own": BaseCase("own")}
    names = validate({"figures": {"cases": {"memobench": [7, "own", "x/same"]}}}).figures.cases["memobench"]
    assert cases_called("memobench", cases, names) == ["007", "y/own", "x/same"]
    with pytest.raises(UserError, match="figures.cases.memobench: this run scores no case '8'. It scores 007"):
        cases_called("memobench", cases, ["8"])
    with pytest.raises(UserError, match="Name one of x/same, y/same"):
        cases_called("memobench", cases, ["same"])
