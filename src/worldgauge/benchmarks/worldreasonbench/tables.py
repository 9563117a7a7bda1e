"""WorldReasonBench's tables, on pandas. `views.py` says which of them a config has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from worldgauge.benchmarks.views import ViewInputs
from worldgauge.benchmarks.worldreasonbench.data import CATEGORIES
from worldgauge.benchmarks.worldreasonbench.listing import LEVELS, level_owner_name
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS, MODEL_NAMES, SHORT_CATEGORIES
from worldgauge.benchmarks.worldreasonbench.people import NO_INTERVAL, NOT_THE_AUTHORS_FIT
from worldgauge.benchmarks.worldreasonbench.preferences import rank_correlation
from worldgauge.io.outputs import read_csv
from worldgauge.leaderboard.groups import scores_by_group
from worldgauge.leaderboard.ranking import Leaderboard
from worldgauge.leaderboard.score_table import metric_table, score_frame, score_table
from worldgauge.leaderboard.table import LEGEND, Column, Table, numbers_in, span_of
from worldgauge.notes import Note
from worldgauge.scoring.bootstrap import UnitTable
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.evaluation import Sample
from worldgauge.scoring.metrics import Metric, leaves
from worldgauge.scoring.pooling import interval_within
from worldgauge.scoring.seeds import mean_over_seeds
from worldgauge.settings.layout import RowStyle

_JUDGE_ACCURACIES = {
    "pairwise_accuracy_with_ties": "Pair-wise accuracy, with ties (%)",
    "pairwise_accuracy_without_ties": "Pair-wise accuracy, no ties (%)",
    "induced_pairwise_accuracy": "Accuracy induced from point-wise scores (%)",
}
_ACCURACY = "qa_accuracy"
_GAP = "Δ_RG"
_PLAIN_ELO, _DAVIDSON = "Ties as half a win", "Davidson's model of ties"


def build_table(name: str, inputs: ViewInputs) -> Table:
    builders = {
        "worldreasonbench": _score_pr_table,
        "worldreasonbench_pointwise": _pointwise_table,
        "worldreasonbench_diagnostics": _diagnostics_table,
        "worldreasonbench_judge": _judge_table,
        "worldreasonbench_delta_rg": _prompt_gap_table,
    }
    return builders[name](inputs)


def people_table(elo_file: Path) -> Table:
    ratings = pd.DataFrame(read_csv(elo_file)).set_index("generator")
    columns = {
        "elo": Column("Elo", 0, group=_PLAIN_ELO),
        "low": Column.unmarked("95% low", group=_PLAIN_ELO),
        "high": Column.unmarked("95% high", group=_PLAIN_ELO),
        "pairs": Column.unmarked("Pairs"),
        "elo_davidson": Column("Davidson Elo", 0, short="Elo", group=_DAVIDSON),
        "davidson_low": Column("Davidson 95% low", 0, None, short="95% low", group=_DAVIDSON),
        "davidson_high": Column("Davidson 95% high", 0, None, short="95% high", group=_DAVIDSON),
    }
    notes = [LEGEND, Note(NOT_THE_AUTHORS_FIT, brief="The ratings are refitted from the benchmark's rated pairs.")]
    notes += [Note(f"Note: {note}.") for note in ratings["note"].unique() if note]
    cells = numbers_in(ratings[list(columns)])
    if cells.isna().any(axis=None):
        notes.append(Note(NO_INTERVAL))
    return Table(
        "WorldRewardBench: people's Elo ratings",
        cells,
        list(columns.values()),
        notes,
        styles={name: RowStyle(label=label) for name, label in MODEL_NAMES.items()},
        ids={name: name for name in MODEL_NAMES},
    )


def _score_pr_table(inputs: ViewInputs) -> Table:
    title = "WorldReasonBench: Score PR (%) by category"
    return _category_table(inputs.leaderboard, title, "Score PR", METRICS["score_pr"], lambda score: 100 * score)


def _pointwise_table(inputs: ViewInputs) -> Table:
    title, heading = "WorldReasonBench: point-wise score (%) by category", "Point-wise score, (S − 1) / 4"
    metric = METRICS["pointwise_score"]
    table = _category_table(inputs.leaderboard, title, heading, metric, lambda score: 100 * (score - 1) / 4)
    text = (
        "These are (S - 1) / 4 in percent, as in the paper. The leaderboard has S itself, from 1 to 5, and a "
        "scorecard's normalised score is S / 5."
    )
    table.notes.append(Note(text, "legend"))
    return table


def _category_table(
    leaderboard: Leaderboard,
    title: str,
    heading: str,
    metric: Metric,
    scaled: Callable[[Any], Any],
) -> Table:
    """Each generator's overall score, then its score in each category."""
    by_category = {name: scores[metric.id] for name, scores in scores_by_group(leaderboard, "category").items()}
    categories = [*CATEGORIES, *sorted(set(by_category) - {*CATEGORIES, ""})]
    cells = score_frame(leaderboard, [metric]).assign(**by_category).reindex(columns=[metric.id, *categories])

    def interval_of(entry: Entry, key: str) -> list[float] | None:
        if key == metric.id:
            bounds: Sequence[float] | None = entry.interval(metric)
        else:
            bounds = interval_within(leaderboard.metric_set, entry, metric, "category", key)
        return [scaled(bound) for bound in bounds] if bounds else None

    def count_of(entry: Entry, key: str) -> int | None:
        if key == metric.id:
            return entry.sample_count(key)
        parts = leaves(METRICS, metric.id)
        own = [sample for sample in entry.samples if sample.labels.get("category") == key]
        return len({sample.unit for sample in own if any(part in sample.values for part in parts)})

    columns = [Column("Overall", metric=metric.id)]
    columns += [Column(name, short=SHORT_CATEGORIES.get(name, "")) for name in categories]
    columns = [replace(column, group=heading, scale="%") for column in columns]
    return score_table(leaderboard, title, scaled(cells), columns, None, interval_of, count_of)


def _diagnostics_table(inputs: ViewInputs) -> Table:
    metrics = [metric for metric in METRICS.values() if metric.group == "qa"]
    return metric_table(inputs.leaderboard, "WorldReasonBench: QA diagnostics", metrics)


def _judge_table(inputs: ViewInputs) -> Table:
    """How far the judge agrees with people on WorldRewardBench, overall and in each category."""
    [pairs] = inputs.others
    present = {sample.labels.get("category") for sample in pairs.samples}
    protocol = pairs.card.provenance.protocol
    columns = {"Overall": _judge_column(pairs.samples, protocol)}
    for category in [*CATEGORIES, *sorted(present - {*CATEGORIES, "", None}, key=str)]:
        if category in present:
            own = [each for each in pairs.samples if each.labels.get("category") == category]
            columns[str(category)] = _judge_column(own, protocol)
    cells = pd.DataFrame(columns).dropna(how="all")
    judge = pairs.card.provenance.judge
    named = f"The judge is {judge.model.rpartition('/')[2]}." if judge else ""
    notes = [Note(named, brief=named)] if named else []
    lacking = [label for label in columns["Overall"] if label not in cells.index]
    if lacking:
        notes.append(Note(f"Left out, since it was not judged or the scores do not vary: {'; '.join(lacking)}."))
    if pairs.is_partial:
        text = f"Only {pairs.coverage} videos and pairs are scored."
        notes.append(Note(text, "coverage", text))
    title = "WorldRewardBench: the judge against people, by category"
    headed = [Column(label, higher_is_better=None, short=SHORT_CATEGORIES.get(label, "")) for label in cells.columns]
    return Table(title, cells, headed, notes, corner="Measure")


def _judge_column(samples: list[Sample], protocol: str) -> dict[str, str | None]:
    """As text, since the rows differ in their digits."""
    table = UnitTable.of(METRICS, samples)
    means, column = table.overall(), {}
    for metric, label in _JUDGE_ACCURACIES.items():
        column[label] = None if pd.isna(means[metric]) else f"{100 * means[metric]:.1f}"
    rated = [each for each in samples if "pointwise_score" in each.values and each.labels["human_score"] is not None]
    judged, human = [each.values["pointwise_score"] for each in rated], [each.labels["human_score"] for each in rated]
    correlation = rank_correlation(judged, human, protocol)
    column["Point-wise Spearman"] = None if correlation is None else f"{correlation:.3f}"
    pairs = {sample.id for sample in samples if sample.labels["protocol"] != "pointwise"}
    return column | {"Pairs": str(len(pairs)), "Videos": str(len(rated)) if rated else None}


def _prompt_gap_table(inputs: ViewInputs) -> Table:
    """The authors' Δ_RG: QA accuracy with the easy (hinted) prompts minus that with the difficult ones."""
    others = {entry.name: entry for entry in inputs.others}
    cases = {run.name: _both_levels(run.name, others) for run in inputs.leaderboard.runs}
    keys = [*LEVELS, _GAP, *CATEGORIES]
    means = [[_gap_values(own, key).mean() for key in keys] for own in cases.values()]
    cells = pd.DataFrame(means, index=list(cases), columns=keys, dtype=float)
    # The ranking knows nothing of these videos, so it cannot say whether rows on different cases may be compared.
    has_same_cases = len({frozenset(own.index) for own in cases.values() if len(own)}) == 1
    direction = True if has_same_cases else None
    columns = [Column(label, 1, direction, group="QA accuracy", scale="%") for label in ("Easy", "Difficult")]
    for label, short in {_GAP: "Overall", **SHORT_CATEGORIES}.items():
        columns.append(Column(label, 1, None, short=short, group="Easy minus difficult", scale="points"))

    def count_of(entry: Entry, key: str) -> int:
        return len(_gap_values(cases[entry.name], key))

    def interval_of(entry: Entry, key: str) -> Sequence[float] | None:
        estimate = mean_over_seeds([_gap_units(cases[run.name], key) for run in entry.runs], _ACCURACY)
        return estimate.interval if estimate else None

    title = "WorldReasonBench: QA accuracy (%) with the easy (hinted) and the difficult prompts, and their difference"
    table = score_table(inputs.leaderboard, title, cells, columns, None, interval_of, count_of)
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
        entry = others.get(level_owner_name(generator, level))
        levels[level] = {sample.id: sample for sample in entry.samples if _ACCURACY in sample.values} if entry else {}
    rows = {}
    for name, easy in levels["easy"].items():
        if name in levels["difficult"]:
            hinted, unhinted = 100 * easy.values[_ACCURACY], 100 * levels["difficult"][name].values[_ACCURACY]
            rows[name] = [easy.labels["category"], hinted, unhinted, hinted - unhinted]
    return pd.DataFrame.from_dict(rows, orient="index", columns=["category", *LEVELS, _GAP])


def _gap_values(cases: pd.DataFrame, key: str) -> pd.Series:
    """The cases' values behind one column of the table."""
    return cases.loc[cases["category"] == key, _GAP] if key in CATEGORIES else cases[key]


def _gap_units(cases: pd.DataFrame, key: str) -> UnitTable:
    samples = [Sample(name, name, {_ACCURACY: value}) for name, value in _gap_values(cases, key).items()]
    return UnitTable.of(METRICS, samples)
