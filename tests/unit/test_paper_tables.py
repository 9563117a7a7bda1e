"""Rows over seeds, the papers' rows, and what the config chooses of a table."""

import json
import statistics

import numpy as np
import pytest

from harness import SAMPLES, needs_samples, read_rows
from latex import compiled
from scores import computed, entry_of
from worldgauge.benchmarks.memobench.metrics import OFFICIAL
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.errors import UserError
from worldgauge.leaderboard.latex import as_latex
from worldgauge.leaderboard.table_writers import as_markdown, write_table
from worldgauge.report.shared_tables import benchmark_table, view_inputs
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout

MEMOBENCH = BENCHMARKS["memobench"]
PSNR, SSIM = "gt_all_psnr", "gt_all_ssim"
CLIPS = np.linspace(-3, 3, 12)
ODD = r"Ours (14B) \input{x} $_&%# Δ±水"


@pytest.fixture
def run(tmp_path):
    def make(model, level, seed=None, step=None, clips=12):
        noise = np.random.default_rng([seed or 0, level]).normal(0, 0.3, 12)
        evaluation = computed({PSNR: (level + CLIPS + noise)[:clips], SSIM: (0.5 + noise / 9)[:clips]}, expected=12)
        variant = None if seed is None and step is None else Variant(model=model, seed=seed, step=step)
        return entry_of(
            tmp_path, MEMOBENCH.metric_set, f"{model}-{step}-{seed}" if variant else model, evaluation, variant
        )

    return make


def table_of(entries, name="memobench", **layout):
    benchmark = BENCHMARKS[name.partition("_")[0]]
    return benchmark_table(benchmark, name, view_inputs(benchmark, entries, Layout(**layout)))


def csv_of(table, folder):
    write_table(table, [folder / "table.csv"], "t")
    return {row["Model"]: row for row in read_rows(folder / "table.csv")}


def test_a_model_is_one_row_at_its_last_step_unless_another_is_chosen(run, tmp_path):
    entries = [run("m", 10 + step + seed, seed, step) for step in (2, 10) for seed in (1, 2, 3)]
    last = [entry.card.metrics.per_metric[PSNR].raw_score for entry in entries[3:]]
    mean, spread = f"{statistics.mean(last):.2f}", f"{statistics.stdev(last):.2f}"
    for name in ("memobench", "memobench_real"):
        table = table_of(entries, name, tables={"intervals": True})
        [row] = csv_of(table, tmp_path).values()
        assert (row["Model"], row["PSNR"], row["PSNR sd"]) == ("m", mean, spread)
        assert float(row["PSNR low"]) < 19.5 and float(row["PSNR high"]) > 24.5  # wider than clips alone would make it
        assert f"{mean} ± {spread} (" in as_markdown(table) and "m at step 10: the mean of seeds " in as_markdown(table)
    assert round(float(csv_of(table_of(entries, rows={"m": {"table_step": 2}}), tmp_path)["m"]["PSNR"])) == 14
    with pytest.raises(UserError, match="only these steps: 2, 10"):
        table_of(entries, rows={"m": {"table_step": 3}})


def test_a_missing_seed_and_unequal_coverage_are_said(run, tmp_path):
    first = [run("m", 10, seed, 1) for seed in (1, 2)]
    assert "warning" not in csv_of(table_of(first), tmp_path)["m"]
    row = csv_of(table_of([*first, run("m", 10, 1, 2)]), tmp_path)["m"]
    assert "m at step 2 is missing the folder of seed 2" in row["warning"] and "PSNR sd" not in row
    row = csv_of(table_of([first[0], run("m", 10, 2, 1, clips=11)]), tmp_path)["m"]
    assert (row["not_ranked"], row["Scored"]) == ("it lacks 1 of the 12 cases", "11 of 12")


def test_published_rows_take_marks_only_when_asked_to(run):
    entries = [run("Wan2.2", 15), run("b", 10)]

    def best(table, label):
        position = [column.label for column in table.columns].index(label)
        return [name for name, cells in table.rows.items() if cells[position].place == 1]

    apart = table_of(entries, baselines="published")
    together = table_of(entries, baselines="published", tables={"bold_published": True})
    assert (best(apart, "PSNR"), best(together, "PSNR")) == (["Wan2.2"], ["published/SVC"])
    assert "Wan2.2†" in as_markdown(apart) and "They are never marked as best" in as_markdown(apart)
    assert "marked as best all the same" in as_markdown(together)
    assert best(together, "Average") == ["published/SVC"] and "over the same 2 of its 14" in as_markdown(together)


@needs_samples
def test_the_published_cells_are_the_papers(tmp_path):
    rows = csv_of(table_of([], baselines="published"), tmp_path)
    theirs = read_rows(SAMPLES / "imports/memobench/leaderboard.csv")
    assert list(rows) == [row["Model"] for row in theirs]
    assert all(rows[row["Model"]][metric.short] == row[metric.column] for row in theirs for metric in OFFICIAL)
    means = json.loads((SAMPLES / "videoscience/published_human_means.json").read_text())["means"]
    ours = {row.name: row.scores for row in BENCHMARKS["videoscience"].published.rows}
    assert ours == {name: {d.metric.id: own[d.key]["mean"] for d in DIMENSIONS} for name, own in means.items()}


def test_worldreasonbenchs_percentages_come_back_as_printed(tmp_path):
    printed = {"worldreasonbench": "39.8 43.2 35.9 31.7 47.6", "worldreasonbench_pointwise": "59.4 70.4 83.9 56.7 42.5"}
    for name, cells in printed.items():
        rows = csv_of(table_of([], name, baselines="published"), tmp_path)
        assert len(rows) == 11 and list(rows["Seedance2.0"].values())[1:8] == [
            *cells.split(),
            "Published: closed models",
            "True",
        ]


def test_labels_groups_a_highlight_and_columns(run, tmp_path):
    rows = {"a": {"group": ODD}, "b": {"label": ODD, "highlight": True}, "c": {"group": ODD}}
    entries = [run("a", 10), run("b", 12, 1), run("b", 12, 2), run("c", 11), run("d", 11, clips=11)]
    options = {"columns": {"memobench": "ssim, gt_all_psnr, ORS, Memory"}, "intervals": True, "ablation": "a"}
    table = table_of(entries, rows=rows, tables=options)
    assert [column.label for column in table.columns] == ["SSIM", "PSNR", "Scored"]
    assert list(csv_of(table, tmp_path)) == ["a", "c", ODD, "d"] and "No row has a value for: ORS" in as_markdown(table)
    text = as_latex(table, "t")
    assert text.count(r"\rowcolor[") == 1 and text.count(r"\textit") == 2
    ablation = as_latex(table_of(entries, "memobench_ablation", rows=rows, tables=options), "u")
    for packages in ("booktabs", "booktabs,colortbl"):
        compiled([text, ablation], tmp_path, packages)
    with pytest.raises(UserError, match="tables.columns.memobench: the table has no column 'PSRN'. It has: PSNR"):
        table_of(entries, tables={"columns": {"memobench": ["PSRN"]}})


def test_an_ablation_pairs_the_clips_and_marks_real_differences_alone(run, tmp_path):
    entries = [run(name, level, seed) for name, level in (("base", 10), ("same", 10)) for seed in (1, 2, 3)]
    entries.append(run("better", 12))
    rows = csv_of(table_of(entries, "memobench_ablation", tables={"ablation": "base"}), tmp_path)
    assert float(rows["better"]["PSNR"]) == pytest.approx(2, abs=0.25) and rows["same"]["PSNR"] == "0.00"
    assert [row["PSNR significant"] for row in rows.values()] == ["False", "False", "True"]


def test_the_submission_has_the_15_columns_whatever_else_is_set(run, tmp_path):
    entries = [run("m", 10, 1), run("m", 12, 2, clips=5)]
    table = table_of(entries, "memobench_submission", baselines="published", tables={"intervals": True})
    [row] = csv_of(table, tmp_path).values()
    assert list(row) == ["Model", *(metric.column for metric in OFFICIAL)] and len(row) == 15
    assert row["GT_ALL_PSNR"] and row["ORS"] == "" and "Left out of m: seed 2" in as_markdown(table)
