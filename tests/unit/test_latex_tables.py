"""Tables go into a paper as they are: they fit, can be read, and say to the reader only what the reader needs."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from harness import read_rows
from latex import PAGES, compiled
from scores import computed, entry_of
from worldgauge.benchmarks.memobench.metrics import OFFICIAL
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ViewSpec
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.listing import LEVELS, level_owner_name
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_csv
from worldgauge.leaderboard.latex import MOST_NOTE_WORDS, as_latex, as_tabular, reader_notes
from worldgauge.leaderboard.table import LEGEND, Column, Table
from worldgauge.leaderboard.table_writers import as_markdown, write_table
from worldgauge.leaderboard.writing import LeaderboardFiles, write_leaderboard
from worldgauge.notes import Note
from worldgauge.report.author_notes import notes_for_the_author
from worldgauge.report.consensus import consensus_table
from worldgauge.report.contents import BenchmarkContents, check_layout
from worldgauge.report.shared_tables import agreement_table, benchmark_table, view_inputs
from worldgauge.scoring.evaluation import Evaluation, Sample
from worldgauge.scoring.human_agreement import agreement
from worldgauge.scoring.scorecard import Variant
from worldgauge.settings.layout import Layout, RowStyle

MEMOBENCH, PSNR, SSIM = BENCHMARKS["memobench"], "gt_all_psnr", "gt_all_ssim"
LONG = "Ours (14B) with a recurrent memory & 3D cache, trained on 100% of the data"
ROWS = {
    "ours": {"label": LONG, "highlight": True, "group": "This work", "table_step": "best"},
    "run_v2_lr1e-4_bs256_no-memory_ema0.999": {"group": "This work"},
}
TABLES = {
    "memobench": ["", "_real", "_synthetic", "_submission", "_ablation"],
    "videoscience": ["", "_ablation"],
    "worldreasonbench": ["", "_pointwise", "_diagnostics", "_ablation"],
}


def evaluation(target, level, seed, cases=24):
    """VQA is scored on every other clip."""
    random, samples = np.random.default_rng([seed, int(100 * level)]), []
    metrics = OFFICIAL if target == "memobench" else BENCHMARKS[target].metric_set.metrics.values()
    for number in range(cases):
        values = {
            metric.id: max(metric.low, 0) + (min(metric.high, 30 if metric.unit == "dB" else 100) - max(metric.low, 0))
            * float(np.clip(random.normal(level, 0.15), 0, 1))
            for metric in metrics
            if not (metric.parts or metric.describes_judge or (metric.group == "vqa" and number % 2))
        }  # fmt: skip
        labels = {"split": "real" if number < 10 else "synthetic", "category": CATEGORIES[number % 4]}
        samples.append(Sample(f"c{number}", f"c{number}", values, labels))
    return Evaluation(samples, expected=24, missing=[f"c{number}" for number in range(cases, 24)], folder="videos")


def entries_of(folder, target):
    metric_set, entries = BENCHMARKS[target].metric_set, []
    for step, seed in ((1000, 1), (1000, 2), (2000, 1), (2000, 2)):
        scores, variant = evaluation(target, 0.4 + step / 1e4, seed), Variant(model="ours", seed=seed, step=step)
        entries.append(entry_of(folder / target, metric_set, f"ours-{step}-{seed}", scores, variant))
    for name, level, cases in (([*ROWS][1], 0.45, 24), ("base", 0.08, 24), ("partial", 0.5, 20)):
        entries.append(entry_of(folder / target, metric_set, name, evaluation(target, level, 0, cases)))
    return entries


def tables_of(entries, **options):
    layout, tables, boards = Layout(rows=ROWS, baselines="published", tables={"ablation": "base", **options}), {}, []
    for target, endings in TABLES.items():
        inputs = view_inputs(BENCHMARKS[target], entries[target], layout)
        tables |= {target + each: benchmark_table(BENCHMARKS[target], target + each, inputs) for each in endings}
        boards.append(inputs.leaderboard)
    return tables | {"consensus": consensus_table(boards)}


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    return {target: entries_of(tmp_path_factory.mktemp("cards"), target) for target in TABLES}


@pytest.fixture(scope="module")
def tables(entries):
    return tables_of(entries)


def assert_fits(texts, folder):
    """In Computer Modern, which is wider than the conferences' Times. TeX's log names the font of every character."""
    for page in PAGES:
        log = compiled([r"\tracingoutput=1\showboxdepth=99\showboxbreadth=9999", *texts], folder, page=page)
        assert not re.search(r"Overfull \\[hv]box|Float too large|Font Warning", log), page
        sizes = re.findall(r"\\(?:OT1|OML|OMS|TS1)/\w+/\w+/\w+/([\d.]+) \S", log)
        assert min(map(float, sizes)) >= 7


def test_every_table_fits_both_pages_with_published_rows_seeds_and_a_long_label(entries, tables, tmp_path):
    every = [*tables.values(), *tables_of(entries, intervals=True).values()]
    texts = [as_latex(table, f"t{number}") for number, table in enumerate(every)]
    assert_fits(texts, tmp_path)
    assert not any("resizebox" in text or "scalebox" in text for text in texts)
    for table, text in zip(every, texts, strict=True):
        cells = [cell for row in table.as_printed().rows.values() for cell in row]
        assert all(cell.text.lstrip("-") in text and cell.spread in text for cell in cells)
        assert len(reader_notes(table.as_printed()).split()) <= MOST_NOTE_WORDS


def test_the_check_of_fit_fails_on_a_table_that_is_too_wide_or_too_small(tmp_path):
    for text in (rf"\begin{{tabular}}{{l}}{'wide ' * 40}\end{{tabular}}", r"{\tiny small}"):
        with pytest.raises(AssertionError):
            assert_fits([text], tmp_path)


def test_random_tables_fit_and_lose_no_cell(tmp_path):
    random, texts = np.random.default_rng(0), []

    def words(most):
        return "".join(random.choice(list("WMmwaeil01 _-&%@Δ水é"), random.integers(1, most))).strip() or "x"

    for number in range(25):
        names = [f"r{row}" for row in range(random.choice([2, 9, 70]))]
        columns = [
            Column(words(30), int(random.integers(4)), group=f"g{position // 5}", spreads={names[0]: 12.3})
            for position in range(random.integers(1, 22))
        ]
        cells = pd.DataFrame(random.normal(0, 300, (len(names), len(columns))), index=names)
        styles = {name: RowStyle(label=words(60), highlight=True, group=words(90)) for name in names[:2]}
        table = Table("T", cells, columns, styles=styles)
        texts.append(as_latex(table, f"t{number}"))
        assert all(cell.text.lstrip("-") in texts[-1] for row in table.rows.values() for cell in row)
    assert_fits(texts, tmp_path)
    assert any(", continued." in text for text in texts)


def test_a_narrow_table_takes_one_column(tables, tmp_path):
    table = Table(
        "T", pd.DataFrame(np.eye(4), index=[*"abcd"]), [Column(label, 2) for label in ("PSNR", "SSIM", "A", "B")]
    )
    assert r"\begin{table}" in as_latex(table, "t") and r"\begin{table*}" in as_latex(tables["memobench"], "t")
    assert_fits([as_latex(table, "t")], tmp_path)


def test_decimal_points_stand_one_under_the_other(tmp_path):
    cells = pd.DataFrame({"a": [5.0, 123.4, -7.5], "b": ["61.2", "0.565", "140"]}, index=["x", "y", "z"])
    columns = [Column("a", 1, None, spreads={"x": 0.5, "z": 10.25}, stand_ins=["y"]), Column.unmarked("b")]
    rows = [line.removesuffix(r" \\").split(" & ") for line in as_tabular(Table("T", cells, columns)).splitlines()]
    for position in (1, 2):
        own = [row[position] for row in rows if row[0] in ("x", "y", "z")]
        after_the_units = [re.sub(r"^\D*\d+", "", cell) for cell in own]
        log = compiled([rf"\sbox0{{{text}}}\typeout{{width \the\wd0}}" for text in after_the_units] + ["x"], tmp_path)
        widths = [float(width) for width in re.findall(r"width ([\d.]+)pt", log)]
        assert len(widths) == 3 and max(widths) - min(widths) < 0.01


def test_the_body_is_the_tabular_of_the_whole_table_and_nothing_else(tables, tmp_path):
    body, whole = as_tabular(tables["memobench_real"]), as_latex(tables["memobench_real"], "t")
    assert body[body.index(r"\begin{tabular}") :].removesuffix("}\n") in whole
    assert "caption" not in body and r"\begin{table" not in body and "bold" not in body
    assert body.count("Model &") == 2  # in two parts
    assert_fits([rf"\begin{{table*}}\centering{body}\end{{table*}}"], tmp_path)


def test_every_score_states_its_scale_and_any_smaller_count(tables):
    for name, table in tables.items():
        assert name == "consensus" or all(column.scale for column in table.columns), name
    text = as_latex(tables["memobench"], "t")
    assert r"0\textendash{}100, n = 10 to 12" in text and "dB" in text
    assert [column.label for column in tables["memobench"].columns if column.cases] == [
        f"VQA-{each}" for each in ("IF", "OB", "CM", "PA")
    ]
    assert "n = 10 to 12" in as_markdown(tables["memobench"])
    assert {column.cases for column in tables["memobench_real"].columns} == {"10", "5", ""}
    assert r"(S \ensuremath{-} 1) / 4" in as_latex(tables["worldreasonbench_pointwise"], "t")


def test_notes_are_for_the_reader_and_on_the_columns_that_are_shown(tables, tmp_path):
    notes = reader_notes(tables["memobench"])
    assert "†Published, on 360 clips; not ranked." in notes and "§Step chosen on these cases." in notes
    assert "optimistic" not in as_latex(tables["memobench"], "t") and "optimistic" in as_markdown(tables["memobench"])
    thin = [entry_of(tmp_path, MEMOBENCH.metric_set, name, computed({PSNR: [9] * 9, SSIM: [0.5]})) for name in "ab"]
    for chosen, is_noted in ({"memobench": ["PSNR"]}, False), ({}, True):
        inputs = view_inputs(MEMOBENCH, thin, Layout(tables={"columns": chosen}))
        text = as_markdown(benchmark_table(MEMOBENCH, "memobench", inputs))
        assert ("SSIM (as few as 1)" in text, "2 of its 14" in text) == (is_noted, is_noted)


def test_too_many_notes_give_way_but_no_warning_does():
    remarks = [Note("", brief=f"Remark number {number} is this.") for number in range(12)]
    warning = Note("", "judge", "Not ranked: the judge failed its audit.")
    table = Table("T", pd.DataFrame([1.0, 2.0], index=["a", "b"]), [Column("up")], [*remarks, LEGEND, warning])
    notes = reader_notes(table)
    assert len(notes.split()) <= MOST_NOTE_WORDS and "Remark number 0" in notes and "Remark number 11" not in notes
    assert notes.endswith(f"{LEGEND.brief} {warning.brief}")


def test_models_have_their_published_names_and_the_csv_their_ids(tables, tmp_path):
    write_table(tables["videoscience"], [tmp_path / "t.csv"], "t")
    assert "seed-dance" in [row["Model"] for row in read_rows(tmp_path / "t.csv")]
    for text in (as_latex(tables["videoscience"], "t"), as_markdown(tables["videoscience"])):
        assert "Seedance 1.0 Pro" in text and "seed-dance" not in text


@pytest.mark.parametrize(("cases", "marked"), [(24, {"base", "ours"}), (12, set())])
def test_prompt_levels_take_marks_only_on_the_same_cases(entries, tmp_path, cases, marked):
    benchmark, own = BENCHMARKS["worldreasonbench"], entries["worldreasonbench"]
    levels = [
        entry_of(tmp_path, benchmark.metric_set, level_owner_name(name, level), evaluation("worldreasonbench", *given))
        for name, given in {"ours-2000-1": (0.6, 1), "ours-2000-2": (0.6, 2), "base": (0.3, 0, cases)}.items()
        for level in LEVELS
    ]
    inputs = replace(view_inputs(benchmark, own, Layout(rows=ROWS)), others=levels)
    table = benchmark_table(benchmark, "worldreasonbench_delta_rg", inputs)
    assert {name for name, cells in table.rows.items() if any(cell.place for cell in cells)} == marked
    assert_fits([as_latex(table, "t")], tmp_path)


def test_agreement_with_people_has_one_line_for_each_metric_and_level(tmp_path):
    metric_set = BENCHMARKS["videoscience"].metric_set
    observed = [("a", 1, 1), ("a", 2, 3), ("b", 3, 2), ("b", 4, 4)]
    write_csv(tmp_path / "a.csv", [vars(row) for name in metric_set.metrics for row in agreement(name, observed)])
    table = agreement_table(metric_set, tmp_path / "a.csv")
    text = as_latex(table, "t")
    assert re.search(r"single items.*Immutability & 0.67 & 0.80 & 4.*means.*Immutability & 1.00 & 1.00 & 2", text, re.S)
    assert_fits([text], tmp_path)
    write_table(table, [tmp_path / "t.csv"], "t")
    assert "Immutability, by generator" in [row["Metric"] for row in read_rows(tmp_path / "t.csv")]


def test_a_leaderboard_gives_the_ranks_that_no_test_separates(tmp_path):
    zigzag = np.resize([1, -0.9], 12)
    scores = {"a": 20 + zigzag, "b": 20 - zigzag, "c": 10 + zigzag}
    own = [entry_of(tmp_path, MEMOBENCH.metric_set, name, computed({PSNR: each})) for name, each in scores.items()]
    files = LeaderboardFiles(tmp_path / "l.csv", [tmp_path / "l.md"], tmp_path / "c.csv", tmp_path / "s.txt")
    write_leaderboard(MEMOBENCH.metric_set, own, files)
    header, _, *rows = [line.split("|") for line in (tmp_path / "l.md").read_text().splitlines() if "|" in line]
    position = [cell.strip() for cell in header].index("Not significantly different from")
    assert [re.findall(r"#(\d)", row[position]) for row in rows] == [["2"], ["1"], []]


def test_the_generators_that_people_rated_have_their_published_names(tmp_path):
    figures = dict.fromkeys(["elo", "low", "high", "pairs", "elo_davidson", "davidson_low", "davidson_high"], 1000)
    write_csv(tmp_path / "elo.csv", [{"generator": name, **figures, "note": ""} for name in ("keling", "mine")])
    table = BENCHMARKS["worldreasonbench"].human_ratings.table(tmp_path / "elo.csv")
    write_table(table, [tmp_path / "t.csv"], "t")
    assert [row["Model"] for row in read_rows(tmp_path / "t.csv")] == ["keling", "mine"]
    text = as_latex(table, "t")
    assert "Kling" in text and "mine" in text and "keling" not in text


def test_no_empty_table_and_no_column_of_dashes_is_typeset(tables, tmp_path):
    assert not tables["worldreasonbench_diagnostics"].published and tables["worldreasonbench"].published
    cells = pd.DataFrame({"a": [1.0, None], "b": [None, None]}, index=["x", "y"], dtype=float)
    table = Table("T", cells, [Column("Kept"), Column("Blank")], [Note("It failed:\n\\error{水}")])
    assert "Kept" in as_latex(table, "t") and not re.search(r"Blank|y &|failed", as_latex(table, "t"))
    empty = replace(table, cells=cells[["b"]], columns=[Column("Blank")])
    for text in (as_latex(empty, "t"), as_tabular(empty)):
        assert text.startswith("% ") and text.count("\n") == 1
    write_table(empty, [tmp_path / "t.md", tmp_path / "t.csv"], "t")
    (tmp_path / "contents.txt").write_text("t.csv\nt.md\n")
    assert "|" not in (tmp_path / "t.md").read_text() and len(read_rows(tmp_path / "t.csv")) == 2
    assert "It failed: \\error{水}" in notes_for_the_author(tmp_path) and "print nothing" in notes_for_the_author(
        tmp_path
    )


def test_the_terminal_says_each_note_once(tables, tmp_path):
    for name, table in tables.items():
        write_table(table, [tmp_path / f"{name}.md"], name)
    (tmp_path / "contents.txt").write_text("".join(f"{name}.md\n" for name in tables))
    said = notes_for_the_author(tmp_path)
    assert said.count("best of 2 by Score PR") == 1 and "Best in bold" not in said


def test_a_caption_is_text_and_needs_its_table():
    table = Table(r"Is 100% of $x_1$ \enough?", pd.DataFrame([1.0]), [Column("a")])
    table.cells.index = ["row"]
    assert r"\caption{Is 100\% of \$x\_1\$ \textbackslash{}enough?}" in as_latex(table, "t")
    contents = {"memobench": BenchmarkContents(["a", "b"], [ViewSpec("memobench", "")])}
    check_layout(contents, Layout(tables={"captions": {"memobench": "A", "consensus": "B"}}))
    with pytest.raises(UserError, match="tables.captions: there is no table 'memo'"):
        check_layout(contents, Layout(tables={"captions": {"memo": "A"}}))


def small_table(folder, name, values, changes=lambda evaluation: None, **layout):
    entries = []
    for model, level in (("a", 0), ("b", 0.1)):
        scores = computed({metric: level + np.array(own) for metric, own in values.items()})
        changes(scores)
        entries.append(entry_of(folder, MEMOBENCH.metric_set, model, scores))
    return benchmark_table(MEMOBENCH, name, view_inputs(MEMOBENCH, entries, Layout(**layout)))


@pytest.mark.parametrize("notes", [[], [Note("Copies.", "not_generated")]])
def test_the_average_is_over_the_same_metrics_even_if_nobody_is_ranked(tmp_path, notes):
    values = {PSNR: [20, 21], SSIM: [0.5, 0.6]}
    table = small_table(tmp_path, "memobench", values, lambda each: each.notes.extend(notes), baselines="published")
    assert len(table.unranked) == 2 * len(notes) and "Average: over 2 of 14 metrics." in reader_notes(table)
    assert table.rows["published/SVC"][-1].value == pytest.approx((0.1536 + 0.523) / 2)


def test_a_column_of_published_rows_alone_is_printed_only_if_it_is_chosen(tmp_path):
    for chosen in ({}, {"memobench": ["PSNR", "ORS"]}):
        table = small_table(tmp_path, "memobench", {PSNR: [20]}, baselines="published", tables={"columns": chosen})
        assert ("ORS" in as_latex(table, "t")) == bool(chosen) and "ORS" in [column.label for column in table.columns]


@pytest.mark.parametrize("preset", ["portable", "official"])
def test_a_column_that_a_stand_in_measured_in_every_row_is_marked(tmp_path, preset):
    def by_preset(scores):
        scores.provenance = scores.provenance.model_copy(update={"preset": preset})

    text = as_latex(small_table(tmp_path, "memobench", {"object_revisit_score": [20], PSNR: [9]}, by_preset), "t")
    assert (r"ORS\ensuremath{\ddagger}" in text, "substitute" in text) == (preset == "portable",) * 2


@pytest.mark.parametrize("cases", [3, 12])
def test_an_ablation_speaks_of_significance_only_if_it_could_test(tmp_path, cases):
    values = {PSNR: np.arange(cases) + 10.0}
    notes = reader_notes(small_table(tmp_path, "memobench_ablation", values, tables={"ablation": "a"}))
    assert ("Significant" in notes, "Too few cases to test any" in notes) == (cases == 12, cases == 3)


@pytest.mark.parametrize("notes", [[], [Note("1 clip is frozen.", "suspect_clips")]])
def test_the_author_is_told_of_suspect_clips(tmp_path, notes):
    table = small_table(tmp_path, "memobench", {PSNR: [20]}, lambda each: each.notes.extend(notes))
    assert ("- Some clips look wrong, and are scored all the same: a, b." in as_markdown(table)) == bool(notes)
    assert "look wrong" not in as_latex(table, "t")
