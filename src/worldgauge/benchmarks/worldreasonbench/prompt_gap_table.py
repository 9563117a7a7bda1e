"""The authors' Δ_RG: QA accuracy with the easy (hinted) prompts minus that with the difficult ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from worldgauge.benchmarks.views import ViewInputs
from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.benchmarks.worldreasonbench.prompt_levels import LEVELS, owner_name
from worldgauge.leaderboard.score_table import score_table
from worldgauge.leaderboard.table import Column, Table, span_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.seeds import mean_over_seeds

ACCURACY = "qa_accuracy"
GAP = "Δ_RG"
TITLE = "WorldReasonBench: QA accuracy (%) with the easy (hinted) and the difficult prompts, and their difference"


def prompt_gap_table(inputs: ViewInputs) -> Table:
    others = {entry.name: entry for entry in inputs.others}
    cases = {run.name: _both_levels(run.name, others) for run in inputs.standings.runs}
    keys = [*LEVELS, GAP, *CATEGORIES]
    cells = pd.DataFrame([_means(own) for own in cases.values()], index=list(cases), columns=keys, dtype=float)
    gap = replace(Column.unmarked(GAP, 1), latex_label=r"$\Delta_{\mathrm{RG}}$")
    columns = [Column("Easy"), Column("Difficult"), gap, *(Column.unmarked(name, 1) for name in CATEGORIES)]

    def interval_of(entry: Entry, key: str) -> Sequence[float] | None:
        estimate = mean_over_seeds([_units(cases[run.name], key) for run in entry.runs], ACCURACY)
        return estimate.interval if estimate else None

    table = score_table(inputs.standings, TITLE, cells, columns, interval_of=interval_of)
    counts = [len(own) for own in cases.values() if len(own)]
    if counts:
        text = f"Each row rests on the {span_of(counts)} case(s) that it has at both levels."
        text += " Categories show the difference."
        table.notes.append(Note(text, "coverage"))
    return table


def _both_levels(generator: str, others: Mapping[str, Entry]) -> pd.DataFrame:
    """By case: its category, and in percent each level's accuracy and their difference."""
    levels: dict[str, dict[str, Sample]] = {}
    for level in LEVELS:
        entry = others.get(owner_name(generator, level))
        levels[level] = {sample.id: sample for sample in entry.samples if ACCURACY in sample.values} if entry else {}
    rows = {}
    for name, easy in levels["easy"].items():
        if name in levels["difficult"]:
            hinted, unhinted = 100 * easy.values[ACCURACY], 100 * levels["difficult"][name].values[ACCURACY]
            rows[name] = [easy.labels["category"], hinted, unhinted, hinted - unhinted]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["category", *LEVELS, GAP])


def _values(cases: pd.DataFrame, key: str) -> pd.Series:
    return cases.loc[cases["category"] == key, GAP] if key in CATEGORIES else cases[key]


def _means(cases: pd.DataFrame) -> list[float]:
    return [_values(cases, key).mean() for key in [*LEVELS, GAP, *CATEGORIES]]


def _units(cases: pd.DataFrame, key: str) -> UnitTable:
    return UnitTable.of(METRICS, [Sample(name, name, {ACCURACY: value}) for name, value in _values(cases, key).items()])
