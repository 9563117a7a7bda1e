"""People's Elo ratings, and what is said when the judge cannot be compared with people."""

import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from scipy.optimize import minimize

from harness import SAMPLES, needs_samples, read_rows
from judging import write_pairs
from scripted_server import RUBRIC
from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience import people as videoscience
from worldgauge.benchmarks.worldreasonbench import people as worldreasonbench
from worldgauge.benchmarks.worldreasonbench.data import Pair
from worldgauge.benchmarks.worldreasonbench.people import DAVIDSON_UNBOUNDED, elo_table, fit_bradley_terry, fit_davidson
from worldgauge.leaderboard.table_writers import as_markdown, write_table
from worldgauge.report.shared_tables import agreement_table
from worldgauge.scoring.human_agreement import PeopleFiles, agreement


def test_davidsons_model_recovers_known_strengths_that_half_wins_shrink():
    strengths = np.array([1.0, 4, 100])
    tie_odds = 1.5 * np.sqrt(np.outer(strengths, strengths))
    games = 100 * (1 - np.eye(3)) / (strengths[:, None] + strengths + tie_odds)
    wins, ties = games * strengths[:, None], games * tie_odds
    assert np.diff(fit_davidson(wins, ties)) == pytest.approx(400 * np.log10([4, 25]))
    assert np.ptp(fit_bradley_terry(wins + ties / 2)) < 600
    assert fit_davidson(wins, 0 * ties) == pytest.approx(fit_bradley_terry(wins))


@needs_samples
def test_davidsons_fit_is_the_likeliest_on_pairs_from_real_ratings():
    ratings, generators, _ = videoscience.complete_ratings(SAMPLES / "videoscience/annotations.json")
    wins, ties = np.zeros((2, len(generators), len(generators)))
    for prompt in ratings.values():
        scores = [fmean(filter(None, prompt["expected_phenomenon"][name])) for name in generators]
        for i, j in permutations(range(len(generators)), 2):
            wins[i, j] += scores[i] > scores[j]
            ties[i, j] += scores[i] == scores[j]

    def surprise(logs):
        own, other = np.exp(logs[:-1, None]), np.exp(logs[None, :-1])
        tie = np.exp(logs[-1]) * np.sqrt(own * other)
        return -(wins * np.log(own / (own + other + tie)) + ties / 2 * np.log(tie / (own + other + tie))).sum()

    best = minimize(surprise, np.zeros(len(generators) + 1)).x[:-1]
    assert ties.sum() > 1000
    assert fit_davidson(wins, ties) == pytest.approx(1000 + 400 * (best - best.mean()) / np.log(10), abs=0.01)


@pytest.mark.parametrize(
    ("kinds", "gap", "note"),
    [
        (["win"] * 4 + ["loss", "tie", "tie"], 400 * np.log10(4), ""),
        (["win", "tie"], 400 * np.log10(3), DAVIDSON_UNBOUNDED),
        (["tie"], 0, DAVIDSON_UNBOUNDED),
    ],
)
def test_pair_type_decides_a_tie_and_a_fit_without_end_is_noted(kinds, gap, note):
    scores = {"win": (4, 2), "loss": (2, 4), "tie": (3.1, 3)}
    first, second = elo_table([Pair("t", ("a", "b"), scores[k], k == "tie", ("", ""), "", "", "") for k in kinds])
    assert first.elo_davidson - second.elo_davidson == pytest.approx(gap, abs=0.02)
    assert (first.note, first.pairs) == (note, len(kinds))


def test_only_a_generator_with_enough_tasks_has_an_interval():
    verdicts = [(4, 2), (4, 2), (2, 4), (3, 3)] * 2
    pairs = [Pair(str(n), ("a", "b"), scores, False, ("", ""), "", "", "") for n, scores in enumerate(verdicts)]
    rows = {row.generator: row for row in elo_table([*pairs, replace(pairs[3], models=("a", "c"))])}
    assert rows["a"].low < rows["a"].elo < rows["a"].high
    assert rows["a"].davidson_low < rows["a"].elo_davidson < rows["a"].davidson_high
    assert (rows["c"].low, rows["c"].davidson_low) == (None, None)


@pytest.fixture
def files(tmp_path):
    return PeopleFiles(tmp_path / "ratings.csv", tmp_path / "agreement.csv", tmp_path / "people.txt")


def assert_says(files, target, reason):
    [row] = read_rows(files.agreement)
    assert (row["kendall"], row["n"]) == ("", "0") and reason in row["note"]
    forms = [files.agreement.with_name(f"table.{suffix}") for suffix in ("csv", "md", "tex")]
    write_table(agreement_table(BENCHMARKS[target].metric_set, files.agreement), forms, "label")
    assert all(reason in path.read_text() for path in [*forms, files.summary])


@pytest.mark.parametrize(
    ("name", "reason"), [("other", "No rated generator was judged"), ("gen", "scored no prompt and run of gen")]
)
def test_videoscience_says_why_there_is_no_agreement(tmp_path, files, name, reason):
    (tmp_path / "people.json").write_text(json.dumps({"1": {key: {"gen": [1, 2, 3]} for key in RUBRIC}}))
    (tmp_path / "samples.jsonl").touch()
    videoscience.write_people(tmp_path / "people.json", {name: tmp_path / "samples.jsonl"}, files)
    assert_says(files, "videoscience", reason)


@pytest.mark.parametrize(
    ("protocol", "has_videos", "reason"),
    [
        ("pairwise", True, "pointwise is not in"),
        ("pointwise", False, "videos was found"),
        ("pointwise", True, "scored none of the rated videos"),
    ],
)
def test_worldreasonbench_says_why_there_is_no_agreement(tmp_path, files, protocol, has_videos, reason):
    pairs = Path(write_pairs(tmp_path, with_videos=False))
    pairs.write_text(json.dumps(json.loads(pairs.read_text())[:1]))
    (tmp_path / "samples.jsonl").touch()
    settings = validate({"worldreasonbench": {"pairs": str(pairs), "protocols": [protocol]}})
    worldreasonbench.write_people(settings, tmp_path / "samples.jsonl" if has_videos else None, files)
    assert_says(files, "worldreasonbench", reason)
    elo = as_markdown(BENCHMARKS["worldreasonbench"].human_ratings.table(files.ratings))
    assert "Davidson Elo" in elo and "1471 to 587" in elo and "tasks are too few" in elo


def test_a_blank_correlation_has_its_reason():
    by_item, by_generator = agreement("m", [("a", 1, 1), ("a", 2, 3)])
    assert (by_item.kendall, by_item.note) == (1, "")
    assert by_generator.kendall is None and "two generators" in by_generator.note
    assert "do not vary" in agreement("m", [("a", 1, 1), ("a", 1, 3)])[0].note
