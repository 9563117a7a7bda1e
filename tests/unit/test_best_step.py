"""`table_step: best`: which step it picks, and that everything which shows the row says so."""

import zipfile

import numpy as np
import pytest
import yaml

from figure_checks import words
from harness import read_rows
from scores import computed, entry_of
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.metrics import RATED
from worldgauge.errors import UserError
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.report.bundle import open_bundle, write_bundle, write_bundle_tables
from worldgauge.report.contents import BenchmarkResults, contents_of
from worldgauge.report.figures import scores_figure
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.index import write_index
from worldgauge.report.shared_tables import view_inputs
from worldgauge.scoring.checkpoints import models_of
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout

SCIENCE, REASONING = BENCHMARKS["videoscience"], BENCHMARKS["worldreasonbench"]
BEST = Layout(rows={"m": {"table_step": "best"}})
SPREAD = np.linspace(-0.5, 0.5, 20)
SAID = "For m, step 2 was chosen on these cases, as the best of 3"


@pytest.fixture
def run(tmp_path):
    def make(step, ratings, seed=None, model="m", refused=None, judge="judge", metrics=RATED, benchmark=SCIENCE):
        evaluation = computed(dict.fromkeys(metrics, ratings), expected=20)
        evaluation.provenance.judge = JudgeIdentity(provider="openai", model=judge)
        if refused is not None:
            evaluation.fail(evaluation.samples.pop(refused).id, "refused", by_judge=True)
        variant = Variant(model=model, step=step, seed=seed)
        return entry_of(tmp_path, benchmark.metric_set, f"{model}-{step}-{seed}", evaluation, variant)

    return make


def choice(runs, benchmark=SCIENCE):
    [model] = models_of(benchmark.metric_set, runs, BEST)
    [note] = [note.text for note in model.in_tables.notes if note.kind == "chosen_step"]
    return model.in_tables.card.variant.step, note


@pytest.mark.parametrize("seed", range(5))
def test_it_is_the_step_with_the_best_mean_over_seeds(run, seed):
    ratings = np.random.default_rng(seed).uniform(1, 4, (4, 2, 20))
    runs = [run(step, ratings[step, own], own) for step in range(4) for own in range(2)]
    assert choice(runs)[0] == ratings.mean(axis=(1, 2)).argmax()


def test_steps_are_tested_against_the_one_before_and_against_the_last(run, tmp_path):
    noise, levels = np.random.default_rng(0).normal(0, 0.01, (5, 3, 20)), [2, 3, 3, 2.5, 2.5]
    runs = [run(step, levels[step] + SPREAD + noise[step, seed], seed) for step in range(4) for seed in range(3)]
    runs += [run(4, 3.4 + SPREAD, seed, judge="kind") for seed in range(3)]
    files = ModelFiles(*(tmp_path / name for name in ("models.csv", "pairs.csv", "models.txt", "steps.csv")))

    def tested(entries):
        write_model_scores(SCIENCE.metric_set, entries, Layout(), files)
        rows = [row for row in read_rows(files.step_comparisons) if row["metric"] == "prompt_consistency"]
        return {(row["step"], row["earlier_step"]): (round(float(row["difference"]), 1), row["apart"]) for row in rows}

    assert not any("4" in pair for pair in tested(runs))  # it had another judge
    assert tested(runs[:12]) == {
        ("1", "0"): (1, "True"),
        ("2", "1"): (0, "False"),
        ("3", "2"): (-0.5, "True"),
        ("3", "0"): (0.5, "True"),
        ("3", "1"): (-0.5, "True"),
    }
    for said in ("significantly better than step 0", "not significantly different from step 1", "worse than step 2"):
        assert said in files.summary.read_text()


def test_a_tie_goes_to_the_earliest(run):
    step, note = choice([run(1, 2 + SPREAD), run(2, 3 + SPREAD), run(3, 3 - SPREAD)])
    assert step == 2 and "It ties with step 3" in note


def test_losing_a_clip_a_seed_or_the_judge_never_helps_a_step(run):
    sound = [run(step, 2 + step / 10 + SPREAD, seed) for step in (1, 2) for seed in (1, 2)]
    high = 3 - SPREAD
    assert choice([*sound, run(3, high, 1), run(3, high, 2)])[0] == 3
    for third, why in {
        (run(3, high, 1), run(3, high[:19], 2)): "it lacks 1 of the 20 cases",
        (run(3, high, 1),): "it has 1 of 2 seeds",
        (run(3, high, 1, judge="kind"), run(3, high, 2, judge="kind")): "it had another judge or protocol",
    }.items():
        step, note = choice([*sound, *third])
        assert step == 2 and "best of 2" in note and f"Passed over: step 3 ({why})" in note
    assert choice([*sound, run(3, high[:5], 1), run(3, high[:5], 2)])[0] == 2


def test_a_refused_case_counts_for_no_step(run):
    better, worse = [1, *[3.02] * 19], [1, *[3] * 19]
    first, second = run(1, np.add(better, SPREAD**2)), run(2, np.add(worse, SPREAD**2), refused=0)
    overall = SCIENCE.metric_set.metrics[SCIENCE.metric_set.primary]
    assert second.raw(overall) > first.raw(overall) and choice([first, second])[0] == 1


def test_without_the_primary_score_the_one_that_ranks_decides_and_without_any_the_last_is_shown(run):
    def steps(metrics, **more):
        return [run(step, level + SPREAD / 5, metrics=metrics, **more) for step, level in ((1, 0.8), (2, 0.4))]

    step, note = choice(steps(["qa_accuracy"], benchmark=REASONING), REASONING)
    assert step == 1 and REASONING.metric_set.metrics["qa_accuracy"].name in note
    step, note = choice([run(1, 3 + SPREAD, metrics=RATED[:1]), run(2, 2 + SPREAD, metrics=RATED[:1])])
    assert step == 2 and "no best step can be chosen (it has no " in note and "chosen on these cases" not in note


def test_the_config_takes_a_step_or_best():
    assert validate({"generators": {"m": {"table_step": "best"}}}).layout().rows == BEST.rows
    with pytest.raises(UserError, match="Did you mean `best`"):
        validate({"generators": {"m": {"table_step": "Best"}}})


def test_everything_that_shows_the_row_says_how_its_step_was_chosen(run, tmp_path):
    entries = [run(1, 2 + SPREAD), run(2, 3 + SPREAD), run(3, 2.5 + SPREAD), run(1, 2 - SPREAD, model="base")]
    own = {"videoscience": "videos", "model": "m", "step": 1, "table_step": "best"}
    settings = validate({"generators": {"m1": own}, "tables": {"ablation": "m"}})
    contents = contents_of(SCIENCE, settings, ["m1", "other"], False)
    contents.ranked[:] = [entry.name for entry in entries]
    files = ModelFiles(*(tmp_path / name for name in ("models.csv", "pairs.csv", "models.txt", "steps.csv")))
    cards, samples = ([tmp_path / entry.name / name for entry in entries] for name in ("card.json", "items.jsonl"))
    results = BenchmarkResults(SCIENCE, contents, cards, samples, model_comparisons=[files.comparisons])

    write_model_scores(SCIENCE.metric_set, entries, BEST, files)
    assert {(row["model"], row["step"]) for row in read_rows(files.scores) if SAID in row["warning"]} == {("m", "2")}
    assert all(SAID in row["warning"] and row["first_step"] == "2" for row in read_rows(files.comparisons))
    assert SAID in files.summary.read_text()

    write_index([results], [], BEST, PathHider([]), tmp_path / "report")
    page = (tmp_path / "report/index.html").read_text()
    assert page.count(SAID) == 1 and "which the test does not allow for" in page
    inputs = view_inputs(SCIENCE, entries, BEST)
    assert "m (best step)" in words(scores_figure(inputs)) and "base" in words(scores_figure(inputs))

    write_bundle([results], settings, tmp_path / "bundle.zip")
    layout = yaml.safe_load(zipfile.ZipFile(tmp_path / "bundle.zip").read("layout.yaml"))
    assert layout["rows"]["m"]["table_step"] == "best"
    with open_bundle(tmp_path / "bundle.zip") as bundle:
        write_bundle_tables(bundle, tmp_path / "tables")
    tables = [path for suffix in ("csv", "md", "tex") for path in (tmp_path / "tables").glob(f"*.{suffix}")]
    assert "so the scores are optimistic" in (tmp_path / "tables/methods.tex").read_text()
    tables = [path for path in tables if not path.name.endswith(".body.tex") and path.stem != "methods"]
    said = {".csv": SAID, ".md": SAID, ".tex": "Step chosen on these cases."}
    assert len(tables) >= 9 and [path.name for path in tables if said[path.suffix] not in path.read_text()] == []
