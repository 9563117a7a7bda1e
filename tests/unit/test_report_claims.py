"""The report calls a lead real, or a case the best, only where that is so."""

import re
from dataclasses import replace

import numpy as np
import pytest

from scores import computed, entry_of, first_page
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.significance import RankTests, generator_tests
from worldgauge.leaderboard.writing import LeaderboardFiles, write_leaderboard
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.pages import write_generator_page
from worldgauge.report.html.rendering import page_names
from worldgauge.report.html.rows import Rows
from worldgauge.scoring.evaluation import Evaluation, Total
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout, RowStyle

MEMOBENCH = BENCHMARKS["memobench"]
PSNR, VQA = "gt_all_psnr", "physics_adherence"
CLIPS = np.linspace(10, 20, 12)
ZIGZAG = np.resize([1, -0.9], 12)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (computed({PSNR: CLIPS - 1}), "a leads with 0.150 on MemoBench average, and the lead is real"),
        (computed({PSNR: CLIPS - ZIGZAG}), "may be chance: it is not significantly different from b. <"),
        (computed({PSNR: CLIPS}), "Nobody leads: a, b tie"),
        (computed({PSNR: CLIPS[:8] + 0.1}), "a is the only one ranked"),
        (Evaluation(totals={PSNR: Total(9)}), "Nobody is ranked"),
    ],
)
def test_the_sentence_on_who_leads(tmp_path, other, expected):
    assert re.search(expected, page_of_two(tmp_path, computed({PSNR: CLIPS}), other))


def test_a_lead_on_few_items_or_on_totals_is_not_called_real(tmp_path):
    assert re.search(
        "may be chance.* too few", page_of_two(tmp_path, *(computed({PSNR: CLIPS[:3] - n}) for n in (0, 1)))
    )
    assert "cannot be tested" in page_of_two(tmp_path, *(Evaluation(totals={PSNR: Total(n)}) for n in (10, 9)))


@pytest.mark.parametrize(("p", "verdict"), [(0.01, "the lead is real"), (0.5, "the lead may be chance")])
def test_a_rival_without_a_test_is_named_whatever_the_verdict(tmp_path, p, verdict):
    scores = {"a": CLIPS + 2, "b": CLIPS + 1, "c": CLIPS}
    entries = [entry_of(tmp_path, MEMOBENCH.metric_set, name, computed({PSNR: own})) for name, own in scores.items()]
    leaderboard = Leaderboard(MEMOBENCH.metric_set, entries)
    tests = [replace(test, p_holm=p) for test in generator_tests(leaderboard)]
    assert "cannot be tested" not in RankTests(leaderboard, tests).lead_in_words()
    said = RankTests(leaderboard, [test for test in tests if "c" not in (test.first, test.second)]).lead_in_words()
    assert verdict in said and said.endswith("It cannot be tested against c.")


def page_of_two(tmp_path, one, other):
    entries = [entry_of(tmp_path, MEMOBENCH.metric_set, *each) for each in (("a", one), ("b", other))]
    files = LeaderboardFiles(tmp_path / "board.csv", [], tmp_path / "comparisons.csv", tmp_path / "summary.txt")
    write_leaderboard(MEMOBENCH.metric_set, entries, files)
    return first_page(tmp_path, MEMOBENCH, entries, files.comparisons)


@pytest.mark.parametrize(("seed_gap", "expected"), [(0.01, "the lead is real"), (3, "may be chance")])
def test_a_lead_within_the_spread_of_the_seeds_is_not_real(tmp_path, seed_gap, expected):
    entries = [entry_of(tmp_path, MEMOBENCH.metric_set, "b", computed({PSNR: CLIPS}))]
    for seed in range(3):
        evaluation = computed({PSNR: CLIPS + 1 + seed_gap * seed + 0.1 * ZIGZAG})
        entries.append(entry_of(tmp_path, MEMOBENCH.metric_set, f"a{seed}", evaluation, Variant(model="a", seed=seed)))
    files = ModelFiles(
        tmp_path / "models.csv", tmp_path / "comparisons.csv", tmp_path / "models.txt", tmp_path / "steps.csv"
    )
    write_model_scores(MEMOBENCH.metric_set, entries, Layout(), files)
    page = first_page(tmp_path, MEMOBENCH, entries, files.comparisons)
    assert expected in page and ">seed 2</a>" in page and "</span> ± " in page


@pytest.mark.parametrize(
    ("variant", "labels"),
    [
        (None, ["Ours", "Ours"]),
        (Variant(model="a", seed=2), ["Ours", "Ours, seed 2"]),
        (Variant(model="a", step=5, seed=2), ["Ours, step 5", "Ours, step 5, seed 2"]),
        (Variant(model="a"), ["Ours", "Ours, run"]),
    ],
)
def test_a_lone_run_keeps_its_models_label_and_is_one_choice(tmp_path, variant, labels):
    entry = entry_of(tmp_path, MEMOBENCH.metric_set, "run" if variant else "a", computed({PSNR: CLIPS}), variant)
    rows = Rows(MEMOBENCH, [entry], Layout(rows={"a": RowStyle(label="Ours")}))
    assert [row.label for row in [*rows.choices, rows.of_run[entry.name]]] == labels


def test_a_generator_that_another_names_as_its_model_has_pages_and_links_of_its_own(tmp_path):
    variants = {"a": None, "later": Variant(model="a", step=5), "again": Variant(model="a", seed=2), "b": None}
    for names in (["a", "later", "b"], ["a", "again", "b"]):
        entries = [entry_of(tmp_path, MEMOBENCH.metric_set, n, computed({PSNR: CLIPS}), variants[n]) for n in names]
        rows = Rows(MEMOBENCH, entries, Layout())
        pages = {row.page for row in [*rows.checkpoints, *rows.of_run.values()]}
        assert pages == set(page_names("memobench", {name: variants[name] for name in names}))
        assert len({row.key for row in rows.choices}) == len(rows.choices) > 2


def featured(folder, evaluation):
    entry = entry_of(folder, MEMOBENCH.metric_set, "a", evaluation)
    write_generator_page(MEMOBENCH.metric_set, entry, Layout(), PathHider([]), folder / "page.html")
    page = (folder / "page.html").read_text()
    return [
        re.findall(r">(c\d+)</a>", page.split(title)[1].split("</ul>")[0]) for title in ("Best cases", "Worst cases")
    ]


def test_cases_are_ranked_on_the_same_metrics_and_ties_are_neither_best_nor_worst(tmp_path):
    # With its perfect answers in its average, the worst clip would be the best.
    assert featured(tmp_path, computed({PSNR: CLIPS, VQA: [100]})) == [["c11", "c10", "c9"], ["c0", "c1", "c2"]]
    assert "over PSNR alone" in (tmp_path / "page.html").read_text()
    assert featured(tmp_path, computed({PSNR: [10] * 7 + [20]})) == [["c7"], []]


def test_partly_scored_items_are_counted_beside_those_in_full(tmp_path):
    evaluation = computed({PSNR: [10, 12]})
    evaluation.failed = dict.fromkeys(["c0", "c1"], "ors: no subject")
    featured(tmp_path, evaluation)
    assert re.search(r"0 of 2\s*<small>and 2 in part", (tmp_path / "page.html").read_text())
