"""What `load` gives beyond the scores."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

import worldgauge
from harness import ROOT
from scores import computed
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.metrics import RATED
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.leaderboard.writing import LeaderboardFiles, write_leaderboard
from worldgauge.ownership.unfinished import mark_unfinished
from worldgauge.report.bundle import write_bundle
from worldgauge.report.contents import BenchmarkContents, BenchmarkResults
from worldgauge.scoring.aggregate import write_scorecard
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.scoring.scorecard import ScorecardFiles, Variant

SCIENCE = BENCHMARKS["videoscience"]
FRAMES = ("scores", "items", "models", "comparisons", "model_comparisons", "unscored", "unscored_metrics", "answers")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Two models with steps and seeds, of which one is shown at its first step; and a third with gaps."""
    results, files = tmp_path_factory.mktemp("results"), {}
    folder = results / "videoscience"
    variants = [Variant(model=model, step=step, seed=seed) for model in "ab" for step in (1, 2) for seed in (1, 2)]
    for number, variant in enumerate([*variants, None]):
        name = f"{variant.model}-step{variant.step}-seed{variant.seed}" if variant else "gappy"
        ratings = np.random.default_rng(number).uniform(1, 4, 12 if variant else 9)
        evaluation = computed(dict.fromkeys(RATED if variant else RATED[1:], ratings), expected=12)
        evaluation.provenance.judge = JudgeIdentity(provider="openai", model="judge")
        if not variant:
            evaluation.missing = ["c9"]
            evaluation.fail("c10", "it is cut short")
            evaluation.fail("c11", "the judge refused", by_judge=True)
        names = ("scorecard.json", "raw_metric_table.jsonl", "per_sample_scores.jsonl")
        files[name] = ScorecardFiles(*(folder / name / each for each in names))
        write_scorecard(SCIENCE.metric_set, name, evaluation, files[name], strict=False, started_at="", variant=variant)
    cards, samples = [each.scorecard for each in files.values()], [each.samples for each in files.values()]
    own = BenchmarkResults(SCIENCE, BenchmarkContents(list(files)), cards, samples)
    settings = validate({"generators": {"a": {"table_step": 1}}})
    board = LeaderboardFiles(folder / "leaderboard.csv", [], folder / "comparisons.csv", folder / "summary.txt")
    write_leaderboard(SCIENCE.metric_set, own.ranked, board)
    models = ModelFiles(
        folder / "models.csv", folder / "model_comparisons.csv", folder / "models.txt", folder / "step_comparisons.csv"
    )
    write_model_scores(SCIENCE.metric_set, own.ranked, settings.layout(), models)
    write_bundle([own], settings, results / "bundle.zip")
    (results / "receipts/leaderboard").mkdir(parents=True)
    receipt = {"params": {"rows": settings.layout().model_dump()["rows"]}, "inputs": {}, "outputs": {}}
    (results / "receipts/leaderboard/videoscience.json").write_text(json.dumps(receipt))
    return results


@pytest.mark.parametrize("source", [".", "bundle.zip"])
@pytest.mark.parametrize("name", ["models", "comparisons", "model_comparisons", "step_comparisons"])
def test_a_frame_has_the_rows_of_its_csv_file(results, source, name):
    frame = getattr(worldgauge.load(results / source), name)
    assert len(frame) > 5 and set(frame.pop("benchmark")) == {"videoscience"}
    saved = pd.read_csv(results / f"videoscience/{name}.csv", dtype=frame.dtypes.to_dict())
    frame, saved = (each.sort_values(list(each)[:3], ignore_index=True) for each in (frame, saved))
    pd.testing.assert_frame_equal(frame, saved)
    if name == "model_comparisons":
        assert {*frame.first_step, *frame.second_step} == {1, 2}


@pytest.mark.parametrize("source", [".", "bundle.zip"])
def test_what_is_unscored_is_listed_with_its_reason(results, source):
    loaded = worldgauge.load(results / source)
    assert loaded.unscored[["generator", "item", "kind", "reason"]].values.tolist() == [
        ["gappy", "c9", "missing", "the clip is missing"],
        ["gappy", "c10", "failed", "it is cut short"],
        ["gappy", "c11", "unjudged", "the judge refused"],
    ]
    lacking = loaded.unscored_metrics.set_index(["generator", "metric"]).reason
    assert lacking["gappy", RATED[0]] == "no item could be scored" and ("a-step1-seed1", RATED[0]) not in lacking


def test_a_bundle_says_that_it_lacks_the_judges_words(results):
    with pytest.warns(UserWarning, match="not the judge's words"):
        answers = worldgauge.load(results / "bundle.zip").answers
    assert answers.empty and "reasoning" in answers


def test_answers_are_the_judges_words_and_join_the_items(tmp_path):
    folder = shutil.copytree(ROOT / "tests/frozen/format-1", tmp_path / "results")
    loaded, late = worldgauge.load(folder), worldgauge.load(folder)
    assert all(list(getattr(loaded, name))[0] == "benchmark" for name in FRAMES)
    answers = loaded.answers
    assert (
        set(answers.benchmark) == set(answers.merge(loaded.items, on=["benchmark", "item"]).benchmark) == {*BENCHMARKS}
    )
    [record] = folder.glob("memobench/gen/judge/vqa/*.json")
    said = [[each["Question"], each["Answer"], each["Reasoning"]] for each in json.loads(record.read_text())["answers"]]
    own = answers.query("benchmark == 'memobench'")[["asked", "answer", "reasoning"]]
    assert own.fillna("").values.tolist() == said

    shutil.rmtree(folder / "memobench/gen/judge")
    with pytest.raises(worldgauge.UserError, match="has changed since its scores were loaded"):
        _ = late.answers


def test_a_step_that_a_failed_run_finished_is_loaded_though_the_leaderboard_lacks_it(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy") / "videoscience"
    lines = (folder / "leaderboard.csv").read_text().splitlines(keepends=True)
    (folder / "leaderboard.csv").write_text("".join(line for line in lines if "step2" not in line.split(",")[0]))
    later = (folder / "leaderboard.csv").stat().st_mtime + 1
    for scorecard in folder.glob("b-step2-*/scorecard.json"):  # those of `a` pass for an earlier config's
        os.utime(scorecard, (later, later))

    def steps():
        with pytest.warns(UserWarning):
            scores = worldgauge.load(folder.parent).scores.dropna(subset="step")
        return set(zip(scores.model, scores.step, strict=True))

    assert steps() == {("a", 1), ("b", 1)}
    mark_unfinished(folder.parent)
    assert steps() == {("a", 1), ("b", 1), ("b", 2)}
