"""Every number of the report's breakdowns and comparisons, read in a browser, against the CSV files.

The scores are made up, and the files are written by the code that the rules call.
"""

import re
from itertools import chain, permutations, product
from statistics import fmean, stdev
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

from browser import chromium, go_to, watched_page
from harness import read_rows
from scores import entry_of
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ViewSpec
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES, QUESTION_TYPES
from worldgauge.benchmarks.worldreasonbench.metrics import METRIC_OF_QUESTION_TYPE
from worldgauge.benchmarks.worldreasonbench.qa_scores import ScoredQuestion, add_qa, video_scores
from worldgauge.leaderboard.model_scores import ModelFiles, write_model_scores
from worldgauge.leaderboard.table import Column
from worldgauge.leaderboard.writing import LeaderboardFiles, write_leaderboard
from worldgauge.report.contents import BenchmarkContents, BenchmarkResults
from worldgauge.report.html.pages import write_report
from worldgauge.report.html.rendering import page_names
from worldgauge.report.tables_folder import write_benchmark_tables
from worldgauge.scoring.evaluation import Evaluation, QuestionOutcome, Sample
from worldgauge.scoring.scorecard import Variant, read_samples
from worldgauge.settings.root import Settings

REASON, MEMO = BENCHMARKS["worldreasonbench"], BENCHMARKS["memobench"]
QA = [metric for metric in REASON.metric_set.metrics.values() if metric.group == "qa"]
CASES = 24
DIFFICULTIES = ("easy", "medium", "hard")
# Step 300 is unfinished, so step 200 stands for `ours`.
VARIANTS = {
    f"ours-{step}-{seed}": Variant(model="ours", step=step, seed=seed) for step in (100, 200) for seed in (1, 2)
}
VARIANTS |= {"ours-300-1": Variant(model="ours", step=300, seed=1), "plain": None}
VARIANTS |= {f"rival-{seed}": Variant(model="rival", seed=seed) for seed in (1, 2, 3)}
LABELS = {"ours": "ours, step 200", "plain": "plain", "rival": "rival"}
# By table: its rows, each a list of cells, each a list of lines.
TABLES = """() => Object.fromEntries([...document.querySelectorAll("table[id]")].map((table) => [table.id,
    [...table.rows].map((row) => [...row.cells].map((cell) => {
        const notes = [...cell.querySelectorAll("small")].map((each) => each.textContent);
        return [cell.textContent.slice(0, cell.textContent.length - notes.join("").length).trim(), ...notes];
    }))]))"""


def answered(seed, cases=CASES, unjudged=()):
    """Cases differ in their number of questions, so a share of all questions is not the mean of the cases' shares."""
    random, videos, outcomes = np.random.default_rng(seed), [], []
    for number in range(cases):
        kinds = [*QUESTION_TYPES, *QUESTION_TYPES[: number % 4]]
        asked = [
            ScoredQuestion(kind, DIFFICULTIES[(number + n) % 3], int(random.random() < 0.4 + 0.03 * seed))
            for n, kind in enumerate(kinds)
        ]
        videos.append({"id": f"c{number}", "category": CATEGORIES[number // 6], **video_scores(asked)})
        outcomes.append(
            [QuestionOutcome(str(n), each.question_type, each.difficulty, each.score) for n, each in enumerate(asked)]
        )
    evaluation = Evaluation(expected=CASES, missing=[f"c{n}" for n in range(cases, CASES)], folder="videos")
    add_qa(evaluation, videos)
    for sample, own in zip(evaluation.samples, outcomes, strict=True):
        sample.add_questions(own)
    for case in unjudged:
        evaluation.fail(case, "qa: 1 of 5 questions unscored", by_judge=True)
    return evaluation


def measured(seed):
    """Only the synthetic clips have VQA."""
    random, samples = np.random.default_rng(seed), []
    for number in range(CASES):
        values = {"gt_all_psnr": random.uniform(10, 30) + 3 * seed, "gt_all_lpips": random.random()}
        values |= {"physics_adherence": random.uniform(0, 100)} if number % 2 else {}
        samples.append(Sample(f"c{number}", f"c{number}", values, {"split": "synthetic" if number % 2 else "real"}))
    return Evaluation(samples, expected=CASES, folder="videos")


def scored(folder, benchmark, evaluations, tables):
    own, layout = folder / benchmark.target, Settings().layout()
    entries = [
        entry_of(own, benchmark.metric_set, name, each, VARIANTS.get(name)) for name, each in evaluations.items()
    ]
    board = LeaderboardFiles(own / "leaderboard.csv", [], own / "comparisons.csv", own / "summary.txt")
    write_leaderboard(benchmark.metric_set, entries, board)
    names = ("models.csv", "model_comparisons.csv", "models.txt", "step_comparisons.csv")
    models = ModelFiles(*(own / name for name in names))
    write_model_scores(benchmark.metric_set, entries, layout, models)
    results = BenchmarkResults(
        benchmark,
        BenchmarkContents(list(evaluations), [ViewSpec(name, "") for name in tables]),
        *([own / name / file for name in evaluations] for file in ("card.json", "items.jsonl")),
        comparisons=[board.comparisons],
        model_comparisons=[models.comparisons, models.step_comparisons],
    )
    write_benchmark_tables(results, layout, folder / "tables")
    return results


def made(folder, unjudged=(), with_memobench=False):
    answers = {name: answered(seed) for seed, name in enumerate(VARIANTS)}
    answers |= {"ours-300-1": answered(12, cases=3), "plain": answered(15, unjudged=unjudged)}
    results = [scored(folder, REASON, answers, ["worldreasonbench", "worldreasonbench_diagnostics"])]
    if with_memobench:
        clips = {"a": measured(0), "b": measured(1), "c": measured(2)}
        results.append(scored(folder, MEMO, clips, ["memobench", "memobench_real", "memobench_synthetic"]))
    write_report(results, [], Settings(), folder / "report")
    return SimpleNamespace(
        folder=folder,
        answers=answers,
        rows=lambda name: read_rows(folder / name),
        table=lambda name: {row["Model"]: row for row in read_rows(folder / f"tables/{name}.csv")},
    )


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return made(tmp_path_factory.mktemp("whole"), with_memobench=True)


@pytest.fixture(scope="module")
def with_a_case_set_aside(tmp_path_factory):
    return made(tmp_path_factory.mktemp("aside"), unjudged=["c1"])


@pytest.fixture(params=["whole", "with_a_case_set_aside"])
def results(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def page():
    with chromium() as browser, watched_page(browser) as opened:
        yield opened


def tables_at(page, results, target, **address):
    go_to(page, results.folder / f"report/{target}.html", **address)
    return page.evaluate(TABLES)


def by_row_and_column(table):
    header, *rows = table
    return {row[0][0]: {name[0]: cell for name, cell in zip(header[1:], row[1:], strict=True)} for row in rows}


def as_printed(row, column, factor=1, digits=3):
    """A table's cell with its spread, on the report's scale."""
    numbers = [row[key] for key in (column, f"{column} sd") if row.get(key)]
    return " ± ".join(f"{float(number) / factor:.{digits}f}" for number in numbers)


def signed(text, metric, sign=1):
    printed = Column("", metric.digits).text_of(sign * float(text))
    return f"+{printed}" if float(printed) > 0 else printed


def test_score_pr_by_category_is_the_tables_and_names_its_winners(page, results):
    table = results.table("worldreasonbench")
    shown = by_row_and_column(tables_at(page, results, "worldreasonbench", view="breakdowns")["by-category"])
    columns = {category: category for category in CATEGORIES} | {"All cases": "Overall"}
    assert {name: {label: cell[0] for label, cell in row.items()} for name, row in shown.items()} == {
        name: {label: as_printed(table[model], column, 100) for model, label in LABELS.items()}
        for name, column in columns.items()
    }
    assert " ± " in shown["All cases"]["rival"][0]
    aside = len(results.answers["plain"].failed)
    assert [shown[name]["plain"][1] for name in columns] == [f"n = {n}" for n in (6 - aside, 6, 6, 6, CASES - aside)]
    for name, column in columns.items():
        best = page.locator("#by-category tr", has_text=name).locator(".place-1 > span").all_inner_texts()
        assert best == [f"{max(float(row[column]) for row in table.values()) / 100:.3f}"]


def test_the_mean_of_single_cases_would_be_another_number(page, whole):
    _, *rows = tables_at(page, whole, "worldreasonbench", view="cases", generator="ours")["cases"]
    naive = fmean(float(row[1][0]) for row in rows)
    assert abs(100 * naive - float(whole.table("worldreasonbench")["ours"]["Overall"])) > 2
    assert all(float(row[1][0]) == pytest.approx(fmean(float(cell[0]) for cell in row[2:]), abs=1e-3) for row in rows)


def test_every_metric_and_every_question_type_is_the_tables(page, results):
    table = results.table("worldreasonbench_diagnostics")
    for metric in QA:
        tables = tables_at(page, results, "worldreasonbench", view="breakdowns", metric=metric.id)
        shown = by_row_and_column(tables["by-category"])["All cases"]
        assert {label: cell[0] for label, cell in shown.items()} == {
            label: as_printed(table[model], metric.name) for model, label in LABELS.items()
        }
    by_type = by_row_and_column(tables["by-type"])
    assert by_type.keys() == METRIC_OF_QUESTION_TYPE.keys()
    for kind, metric in METRIC_OF_QUESTION_TYPE.items():
        for model, label in LABELS.items():
            exact = as_printed(table[model], REASON.metric_set.metrics[metric].name).split(" ± ")
            percents = [float(number) for number in by_type[kind][label][0].replace("%", "").split(" ± ")]
            assert percents == pytest.approx([100 * float(number) for number in exact], abs=0.55)  # both are rounded


def test_each_difficulty_is_what_the_files_of_per_item_scores_give(page, results):
    shown = by_row_and_column(tables_at(page, results, "worldreasonbench", view="breakdowns")["by-difficulty"])
    assert shown.keys() == set(DIFFICULTIES)
    runs = {"ours": ["ours-200-1", "ours-200-2"], "plain": ["plain"], "rival": ["rival-1", "rival-2", "rival-3"]}
    set_aside = results.answers["plain"].failed
    for difficulty, model in product(DIFFICULTIES, runs):
        means, marks = [], []
        for run in runs[model]:
            samples = read_samples(results.folder / f"worldreasonbench/{run}/items.jsonl")
            cases = [sample.questions for sample in samples if sample.id not in set_aside]
            by_case = [[each.score for each in questions if each.difficulty == difficulty] for questions in cases]
            means.append(100 * fmean(map(fmean, by_case)))
            marks += chain(*by_case)
        cell = shown[difficulty][LABELS[model]]
        expected = [fmean(means), stdev(means)] if len(means) > 1 else means
        assert [float(each) for each in cell[0].replace("%", "").split(" ± ")] == pytest.approx(expected, abs=0.501)
        assert f"{marks.count(0)} of {len(marks)} wrong" in cell


def test_every_step_and_seed_is_broken_down_as_its_scorecards_say(page, whole):
    means = {(row["step"], row["metric"]): row for row in whole.rows("worldreasonbench/models.csv") if row["step"]}
    for step in (100, 200):
        for metric in QA:
            address = {"view": "breakdowns", "generator": f"ours/{step}", "metric": metric.id}
            shown = by_row_and_column(tables_at(page, whole, "worldreasonbench", **address)["by-category"])
            text, mean = Column("", 3).text_of, means[str(step), metric.id]
            assert shown.pop("All cases")[f"ours, step {step}"][0] == " ± ".join(
                text(float(mean[key])) for key in ("mean", "sd")
            )
            assert len(shown) == len(CATEGORIES)
            for category, cells in shown.items():
                stated = [whole.answers[f"ours-{step}-{seed}"].details["by_category"] for seed in (1, 2)]
                seeds = [row[metric.id] for rows in stated for row in rows if row["category"] == category]
                expected = [f"{text(fmean(seeds))} ± {text(stdev(seeds))}", *map(text, seeds)]
                assert [cell[0] for cell in cells.values()] == expected


def test_memobenchs_splits_are_the_tables(page, whole):
    for name in ("memobench_average", "gt_all_psnr", "gt_all_lpips", "physics_adherence"):
        metric = MEMO.metric_set.metrics[name]
        shown = by_row_and_column(tables_at(page, whole, "memobench", view="breakdowns", metric=name)["by-split"])
        tables = {"real": "memobench_real", "synthetic": "memobench_synthetic", "All cases": "memobench"}
        expected = {
            split: {model: row[metric.short] for model, row in whole.table(table).items() if row.get(metric.short)}
            for split, table in tables.items()
        }
        assert {split: {model: cell[0] for model, cell in row.items()} for split, row in shown.items()} == {
            split: row for split, row in expected.items() if row
        }


def assert_says(page, row, metric, sign):
    """A against B says what this row of a file of comparisons does, or its reverse."""
    said, verdict = page.evaluate("['difference', 'test'].map((id) => document.getElementById(id).textContent)")
    assert f": {signed(row['difference'], metric, sign)}" in said and f"on {row['units']} shared cases" in said
    if row.get("low"):
        bounds = [signed(row[key], metric, sign) for key in ("low", "high")][::sign]
        assert f"(95% interval {' to '.join(bounds)})" in said
    p = float(row["p_holm"])
    assert ("p < 0.001" if p < 0.001 else f"p = {p:.3f}") in verdict
    assert ("which is significant" in verdict) == (row["apart"] == "True")


def test_a_against_b_is_the_files_of_comparisons(page, results):
    models, steps = (results.rows(f"worldreasonbench/{of}_comparisons.csv") for of in ("model", "step"))
    runs = [row for row in results.rows("worldreasonbench/comparisons.csv") if row["metric"] == "score_pr"]
    assert (len(models), len(steps), len(runs)) == (3 * len(QA), len(QA), 28)
    assert {row["apart"] for row in models} == {"True", "False"}
    steps = [row | {"first": f"ours/{row['step']}", "second": f"ours/{row['earlier_step']}"} for row in steps]
    for number, row in enumerate([*models, *steps, *runs]):
        sign = (1, -1)[number % 2]
        a, b = (row["first"], row["second"])[::sign]
        go_to(page, results.folder / "report/worldreasonbench.html", view="compare", a=a, b=b, metric=row["metric"])
        assert_says(page, row, REASON.metric_set.metrics[row["metric"]], sign)


def test_a_against_b_without_seeds_is_comparisons_csv(page, whole):
    rows = whole.rows("memobench/comparisons.csv")
    assert len(rows) == 3 * 4
    for row in rows:
        address = {"view": "compare", "a": row["second"], "b": row["first"], "metric": row["metric"]}
        go_to(page, whole.folder / "report/memobench.html", **address)
        assert_says(page, row, MEMO.metric_set.metrics[row["metric"]], -1)


def test_a_against_b_by_category_is_the_tables_whatever_the_filters(page, results):
    table = results.table("worldreasonbench")
    for a, b in permutations(LABELS, 2):
        tables = tables_at(page, results, "worldreasonbench", view="compare", a=a, b=b, state="wrong", search="c1")
        assert len(tables["pair"]) < CASES / 2 + 1
        shown = {
            "Overall" if row[0][0] == "All cases" else row[0][0]: row[1:]
            for row in [*tables["by-category"][1:], tables["overall"][1]]
        }
        assert shown.keys() == {*CATEGORIES, "Overall"}
        for column, (own, other, difference, ahead) in shown.items():
            assert [own[0], other[0]] == [as_printed(table[model], column, 100) for model in (a, b)]
            gap = (float(table[a][column]) - float(table[b][column])) / 100
            assert float(difference[0]) == pytest.approx(gap, abs=0.0011)  # of two rounded numbers
            assert ahead[0] == {1: "A", 0: "tie", -1: "B"}[np.sign(gap)]


def test_no_filter_changes_a_breakdown(page, whole):
    unfiltered = tables_at(page, whole, "worldreasonbench", view="breakdowns")
    filters = {"state": "wrong", "type": "temporal", "category": CATEGORIES[0], "search": "c1"}
    assert tables_at(page, whole, "worldreasonbench", view="breakdowns", **filters) == unfiltered
    page.locator("#by-type tr", has_text="detail").get_by_role("link", name="wrong").first.click()
    expect(page.locator("#choose-state")).to_have_value("wrong")
    expect(page.locator("#choose-category")).to_have_value("")
    page.get_by_role("link", name="A against B").click()
    expect(page.locator("#choose-state")).to_have_value("")


def test_a_model_has_a_page_with_the_tables_numbers_which_leads_to_its_steps_and_seeds(page, results):
    table = results.table("worldreasonbench_diagnostics")
    for model, label in LABELS.items():
        page.goto((results.folder / "report/index.html").as_uri())
        page.locator("#worldreasonbench").get_by_role("link", name=label).click()
        expect(page.locator("h1")).to_have_text(f"{label} on WorldReasonBench")
        shown = by_row_and_column(page.evaluate(TABLES)["scores"])
        assert {name: re.sub(r"\s+", " ", row["Score"][0]) for name, row in shown.items()} == {
            metric.name: as_printed(table[model], metric.name) for metric in QA
        }
    page.get_by_role("link", name="seed 3").first.click()
    expect(page.locator("h1")).to_have_text("rival, seed 3 on WorldReasonBench")

    page.get_by_role("link", name="All benchmarks").click()
    expect(page.locator("#worldreasonbench-steps tr", has_text="step 300")).to_contain_text("Left out")
    page.get_by_role("link", name="ours, step 100").click()
    [row] = [
        row
        for row in results.rows("worldreasonbench/models.csv")
        if (row["step"], row["metric"]) == ("100", "score_pr")
    ]
    expect(page.locator("#scores tr", has_text="Score PR")).to_contain_text(
        f"{float(row['mean']):.3f} ± {float(row['sd']):.3f}"
    )
    page.get_by_role("link", name="Against another").click()
    page.select_option("#choose-b", "plain")
    cases = CASES - len(results.answers["plain"].failed)
    said = rf"ours, step 100 minus plain: -0\.\d+ \(95% interval .*\), on {cases} shared cases"
    expect(page.locator("#difference")).to_contain_text(re.compile(said))
    expect(page.locator("#test")).to_contain_text("not tested")


def test_an_unfinished_run_gets_no_verdict_and_every_declared_page_is_written(page, whole):
    tables = tables_at(page, whole, "worldreasonbench", view="compare", a="ours-300-1", b="plain")
    expect(page.locator("#difference")).to_contain_text("No verdict, since ours, step 300, seed 1 is not ranked")
    assert len(tables["overall"][0]) == 3
    written = {path.name for path in whole.folder.glob("report/worldreasonbench-*.html")}
    assert written == set(page_names("worldreasonbench", VARIANTS))


def test_the_unscored_filter_shows_a_model_that_would_not_be_shown_otherwise(page, with_a_case_set_aside):
    file = with_a_case_set_aside.folder / "report/worldreasonbench.html"
    go_to(page, file, view="case", case="c1")
    expect(page.get_by_role("checkbox", name="plain")).not_to_be_checked()
    go_to(page, file, view="cases", state="unscored")
    page.get_by_role("link", name="c1", exact=True).click()
    expect(page.get_by_role("checkbox", name="plain")).to_be_checked()
    expect(page.locator("p.unscored")).to_have_text("plain is partly unscored: qa: 1 of 5 questions unscored")


def test_the_pages_round_as_the_tables_do(page, whole):
    go_to(page, whole.folder / "report/memobench.html")
    values = [0.125, 0.375, -0.125, 2.5, 3.5, 0.0625, 2.675, 0.145, -0.0004, 0.12499999999, 0.4165, 1234.5]
    for digits in range(4):
        printed = page.evaluate(
            "([values, digits]) => values.map((value) => fixed(value, { digits }))", [values, digits]
        )
        assert printed == [Column("", digits).text_of(value) for value in values]
