"""No table, figure, interval or ranking claims more than was measured."""

import re

import numpy as np
import pytest

from harness import read_rows
from scores import computed, entry_of, first_page
from worldgauge.benchmarks.memobench.tables import build_table
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ViewInputs
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import metric_table
from worldgauge.leaderboard.table_writers import as_markdown, write_table
from worldgauge.leaderboard.writing import LeaderboardFiles, write_leaderboard
from worldgauge.notes import Note
from worldgauge.report.consensus import consensus_table
from worldgauge.report.hidden_paths import PathHider
from worldgauge.report.html.pages import write_generator_page
from worldgauge.scoring.evaluation import Evaluation, Sample, Total
from worldgauge.scoring.metrics import Metric, MetricSet, PluginMetric
from worldgauge.scoring.provenance import Provenance
from worldgauge.settings.layout import Layout

MEMOBENCH, REASONING = BENCHMARKS["memobench"], BENCHMARKS["worldreasonbench"]
PSNR, SSIM, AVERAGE = "gt_all_psnr", "gt_all_ssim", "memobench_average"
QA = ("qa_accuracy", "state_score", "process_score", "fidelity_score", "mechanism_score")


def published(values):
    return Evaluation(totals={m: Total(v) for m, v in values.items()}, imported=dict.fromkeys(values, "paper.csv"))


def around(level, count):
    return level * np.linspace(0.95, 1.05, count)


@pytest.fixture
def leaderboard_of(tmp_path):
    def make(metric_set, evaluations):
        return Leaderboard(
            metric_set, [entry_of(tmp_path, metric_set, name, each) for name, each in evaluations.items()]
        )

    return make


def forms(table, folder):
    paths = [folder / f"table.{suffix}" for suffix in ("csv", "md", "tex")]
    write_table(table, paths, "label")
    return [path.read_text() for path in paths]


def publish(benchmark, leaderboard, folder):
    """The leaderboard's files and the report's first page."""
    for_reading = [folder / "board.md", folder / "board.tex"]
    files = LeaderboardFiles(folder / "board.csv", for_reading, folder / "comparisons.csv", folder / "summary.txt")
    write_leaderboard(benchmark.metric_set, leaderboard.entries, files)
    first_page(folder, benchmark, leaderboard.entries, files.comparisons)
    return {path.name: path.read_text() for path in [files.csv, *for_reading, folder / "index.html"]}


@pytest.mark.parametrize("rival", ["imported", "as incomplete", "full"])
def test_coverage_is_in_every_form_of_every_table(leaderboard_of, tmp_path, rival):
    def scored(level, count):
        return computed({**dict.fromkeys(QA, around(level, count)), "pointwise_score": around(4 * level, count)}, 428)

    rivals = {"imported": published(dict.fromkeys(QA, 0.4) | {"pointwise_score": 2}), "as incomplete": scored(0.4, 6)}
    leaderboard = leaderboard_of(
        REASONING.metric_set, {"ours": scored(0.9, 6), "rival": rivals.get(rival) or scored(0.4, 428)}
    )
    names = ["worldreasonbench", "worldreasonbench_pointwise", "worldreasonbench_diagnostics"]
    tables = [REASONING.tables.build(name, ViewInputs(leaderboard)) for name in names]
    texts = [text for table in [*tables, consensus_table([leaderboard])] for text in forms(table, tmp_path)]
    pages = publish(REASONING, leaderboard, tmp_path)
    texts += pages.values()
    assert all("ours 6 of 428" in text or ("tabular" in text and "6 of 428" in text) for text in texts)
    for table in tables:
        assert table.rows["ours"][-1].text == "6 of 428"
        assert table.rows["ours"][0].place == (1 if rival == "as incomplete" else None)
    assert ('class="place-1"' in pages["index.html"]) == (rival == "as incomplete")


def test_full_rows_are_marked_and_need_no_column_of_coverage(leaderboard_of, tmp_path):
    scores = {"a": computed({PSNR: around(30, 20)}), "b": computed({PSNR: around(20, 20)})}
    csv, markdown, _ = forms(build_table("memobench", leaderboard_of(MEMOBENCH.metric_set, scores)), tmp_path)
    assert csv.splitlines()[0] == "Model,PSNR,Average"
    assert "| a | **30" in markdown and "Coverage of every row: 20 of 20 items." in markdown


@pytest.mark.parametrize("count", [6, 360])
def test_a_run_is_not_marked_against_a_papers_row_although_it_lacks_nothing(leaderboard_of, count):
    scores = {"ours": computed({PSNR: around(30, count)}), "paper": published({PSNR: 20})}
    table = build_table("memobench", leaderboard_of(MEMOBENCH.metric_set, scores))
    assert table.rows["ours"][0].place is None and list(table.unranked) == ["ours", "paper"]
    assert ("The whole benchmark has 360 items." in as_markdown(table)) == (count < 360)


def test_the_split_and_control_tables_have_coverage_and_name_the_rows_that_they_lack(leaderboard_of, tmp_path):
    scores = {"ours": computed({PSNR: around(30, 6)}, 40), "paper": published({PSNR: 20})}
    leaderboard = leaderboard_of(MEMOBENCH.metric_set, scores | {"control-frozen": computed({PSNR: around(10, 40)})})
    for name in ("memobench_real", "memobench_controls"):
        *in_full, latex = forms(build_table(name, leaderboard), tmp_path)
        assert all("ours 6 of 40" in text for text in in_full) and re.search("Scored on 6( to 40)? of 360", latex)
    assert "Not shown, for lack of these scores: paper." in as_markdown(build_table("memobench_real", leaderboard))


def test_a_row_with_one_thin_metric_takes_no_mark(leaderboard_of):
    def scored(level, with_ssim):
        return computed({PSNR: around(30 * level, 20), SSIM: around(level, with_ssim)})

    scores = {"thin": scored(0.9, 1), "second": scored(0.8, 20), "third": scored(0.7, 20)}
    table = build_table("memobench", leaderboard_of(MEMOBENCH.metric_set, scores))
    assert [[cell.place for cell in table.rows[name]] for name in ("thin", "second")] == [[None, None, None], [1, 1, 1]]
    assert "SSIM (as few as 1)" in as_markdown(table)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({PSNR: around(30, 8), SSIM: around(0.5, 8)}, None),
        ({PSNR: around(30, 7)}, "too few: 7, where"),
        ({PSNR: around(30, 40), SSIM: [0.5]}, "too few: 1 behind one part"),
        ({PSNR: [30, 30]}, "too few: 2, where"),
        ({PSNR: [30.1] * 12}, "score alike"),
    ],
)
def test_too_few_items_give_a_sentence_in_place_of_an_interval(leaderboard_of, tmp_path, columns, reason):
    leaderboard = leaderboard_of(MEMOBENCH.metric_set, {"gen": computed(columns)})
    card, pages = leaderboard.entries[0].card, publish(MEMOBENCH, leaderboard, tmp_path)
    score = card.metrics.per_metric[AVERAGE]
    texts = [" ".join(card.notes), *pages.values()]
    assert ["too few" in text for text in texts] == [bool(reason)] * len(texts)
    if reason:
        assert score.interval is None and reason in score.interval_reason
    else:
        [row] = read_rows(tmp_path / "board.csv")
        assert float(row["interval_low"]) < float(row[AVERAGE]) < float(row["interval_high"])


@pytest.mark.parametrize(
    ("count", "bounds", "is_kept"), [(30, (0.1, 0.5), True), (3, (0.1, 0.5), False), (30, (1, 1), False)]
)
def test_an_interval_that_a_benchmark_made_itself_is_held_to_the_same_rule(leaderboard_of, count, bounds, is_kept):
    evaluation = Evaluation(totals={"pointwise_spearman": Total(bounds[1], count, bounds)}, folder="videos")
    [entry] = leaderboard_of(REASONING.metric_set, {"gen": evaluation}).entries
    assert bool(entry.card.metrics.per_metric["pointwise_spearman"].interval) == is_kept


@pytest.mark.parametrize(("count", "is_hopeless"), [(3, True), (12, False)])
def test_a_leaderboard_says_when_the_test_could_not_have_found_anything(leaderboard_of, tmp_path, count, is_hopeless):
    leaderboard = leaderboard_of(MEMOBENCH.metric_set, {name: computed({PSNR: around(30, count)}) for name in "ab"})
    assert ("too few for the test" in publish(MEMOBENCH, leaderboard, tmp_path)["board.md"]) == is_hopeless


def test_an_average_with_an_imported_total_in_it_is_not_tested(leaderboard_of, tmp_path):
    scores = {"a": computed({PSNR: around(30, 20)}), "b": computed({PSNR: around(20, 20)})}
    scores["b"].totals[SSIM] = Total(0.1)
    publish(MEMOBENCH, leaderboard_of(MEMOBENCH.metric_set, scores), tmp_path)
    assert [row["metric"] for row in read_rows(tmp_path / "comparisons.csv")] == [PSNR]


@pytest.mark.parametrize(("higher_is_better", "order"), [(True, ["high", "low"]), (False, ["low", "high"])])
def test_every_order_follows_the_metrics_direction(leaderboard_of, tmp_path, monkeypatch, higher_is_better, order):
    metric = Metric("error", "Error", "all", high=100, higher_is_better=higher_is_better)
    metric_set = MetricSet("memobench", "memobench", "Toy", {"error": metric}, "error")
    monkeypatch.setattr(MEMOBENCH, "metric_set", metric_set)
    levels = {"low": 10, "high": 20, "control-black": 5, "control-frozen": 30}
    scores = {name: computed({"error": around(level, 12)}) for name, level in levels.items()}
    leaderboard = leaderboard_of(metric_set, scores)
    page = publish(MEMOBENCH, leaderboard, tmp_path)["index.html"]
    board = read_rows(tmp_path / "board.csv")
    assert [(row["Model"], row["rank"], row["warning"]) for row in board[:2]] == [
        (order[0], "1", ""),
        (order[1], "2", ""),
    ]
    assert list(consensus_table([leaderboard]).rows) == order
    assert metric_table(leaderboard, "", [metric]).rows[order[0]][0].place == 1
    assert leaderboard.trivial_winners(metric) == ["frozen" if higher_is_better else "black"]
    assert ('data-key="error" data-ascending' in page) != higher_is_better

    write_generator_page(metric_set, leaderboard.entries[0], Layout(), PathHider([]), tmp_path / "page.html")
    best = re.search(r">(c\d+)</a>", (tmp_path / "page.html").read_text().partition("Best cases")[2])[1]
    assert best == ("c11" if higher_is_better else "c0")

    # The row that looks better on all of its items is the worse one on those that both have.
    looks_better = [10] * 12 if higher_is_better else [20] * 12
    is_better = [15] * 12 + [0 if higher_is_better else 90] * 12
    scores = {"easy": computed({"error": looks_better}), "full": computed({"error": is_better})}
    publish(MEMOBENCH, leaderboard_of(metric_set, scores), tmp_path)
    assert [(row["Model"], row["rank"]) for row in read_rows(tmp_path / "board.csv")] == [("full", "1"), ("easy", "")]


def test_a_plugin_gets_an_interval_and_is_marked_in_its_own_direction(leaderboard_of):
    scores = {name: computed({"flicker": around(level, 12)}) for name, level in {"calm": 1, "wild": 9}.items()}
    for evaluation in scores.values():
        evaluation.provenance = Provenance(plugins=[PluginMetric("flicker", False, 3, "mine.py", "")])
    leaderboard = leaderboard_of(MEMOBENCH.metric_set, scores)
    low, high = leaderboard.entries[0].interval(leaderboard.metrics[0])
    assert low < 1 < high and metric_table(leaderboard, "", leaderboard.metrics).rows["calm"][0].place == 1


def test_an_inexact_consensus_says_so_in_every_form(leaderboard_of, tmp_path):
    random = np.random.default_rng(0)
    benchmarks = [
        leaderboard_of(MEMOBENCH.metric_set, {f"g{n}": published({PSNR: 10 + 20 * random.random()}) for n in range(30)})
        for _ in range(3)
    ]
    assert all("not exact" in text for text in forms(consensus_table(benchmarks), tmp_path))
    assert not any("not exact" in text for text in forms(consensus_table(benchmarks[:2]), tmp_path))


@pytest.mark.parametrize("notes", [[], [Note("No memory score: the judge failed its controls.", "judge")]])
def test_a_score_that_its_judge_was_not_trusted_with_gets_one_line(leaderboard_of, tmp_path, notes):
    nothing = Evaluation([Sample("a", "a", {})], expected=1, notes=notes)
    publish(MEMOBENCH, leaderboard_of(MEMOBENCH.metric_set, {"gen": nothing}), tmp_path)
    summary = (tmp_path / "summary.txt").read_text()
    assert summary == f"MemoBench\n  {notes[0].text}\n" if notes else "NOTHING could be scored" in summary
