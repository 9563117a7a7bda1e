"""The report's rows. Its unit is a model at a step, which leads to the runs whose mean it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.leaderboard.model_scores import comparability_at_step
from worldgauge.report.html.rendering import checkpoint_key, page_name, run_label
from worldgauge.report.shared_tables import view_inputs
from worldgauge.scoring.checkpoints import Model
from worldgauge.scoring.comparability import Comparability
from worldgauge.scoring.entries import Entry
from worldgauge.scoring.metrics import Metric
from worldgauge.settings.layout import Layout

LEFT_OUT = "it is unfinished, or repeats another seed's videos"


@dataclass(eq=False)
class Row:
    key: str  # its name in links
    label: str
    page: str
    model: str
    entry: Entry  # with the scores that the tables or models.csv give it
    is_in_tables: bool = False
    is_left_out: bool = False  # of its model's rows and curves
    seeds: list["Row"] = field(default_factory=list)  # for a checkpoint: its runs

    @property
    def run_name(self) -> str:
        """Enough to tell a run from the others of its checkpoint."""
        seed = self.entry.card.as_variant.seed
        return self.entry.name if seed is None else f"seed {seed}"


class Rows:
    """One benchmark's rows: those of the tables, the models' other steps, and each single run."""

    def __init__(self, benchmark: AnyBenchmark, entries: Sequence[Entry], layout: Layout) -> None:
        inputs = view_inputs(benchmark, entries, layout)
        self.leaderboard, self.models = inputs.leaderboard, {model.name: model for model in inputs.models}
        self._target, self.layout = benchmark.target, layout
        self.in_tables = [self._checkpoint(entry, is_in_tables=True) for entry in self.leaderboard.in_order]
        # By model, and then by rising step.
        self.steps = {row.model: self._steps(self.models[row.model], row) for row in self.in_tables}
        self.checkpoints = list(dict.fromkeys([*self.in_tables, *(row for own in self.steps.values() for row in own)]))
        counted = {run.name for row in self.checkpoints for run in row.entry.runs}
        self.left_out = [self._run(entry, is_left_out=True) for entry in entries if entry.name not in counted]
        # By generator.
        self.of_run = {run.entry.name: run for row in [*self.checkpoints, *self.left_out] for run in row.seeds or [row]}

    @cached_property
    def choices(self) -> list[Row]:
        """All that a reader can choose. A checkpoint's only run is that checkpoint."""
        seeds = [seed for row in self.checkpoints if len(row.seeds) > 1 for seed in row.seeds]
        return [*self.checkpoints, *seeds, *self.left_out]

    @property
    def has_variants(self) -> bool:
        return any(model.has_variants for model in self.models.values())

    def reason(self, row: Row, metric: Metric) -> str:
        """Why a row does not compete, or would not if the tables showed it. Empty if it does, and for a control."""
        if row.entry.is_control:
            return ""
        if row.is_left_out:
            return LEFT_OUT
        checkpoint = next((each for each in self.steps[row.model] if row in each.seeds), row)
        if checkpoint.is_in_tables:
            return self.leaderboard.reason(checkpoint.entry, metric)
        return self._at_other_steps[checkpoint].reason(checkpoint.entry.name, metric)

    def can_be_tested(self, row: Row, metric: Metric) -> bool:
        if row.is_in_tables:
            return self.leaderboard.can_be_tested(row.entry, metric)
        return self.leaderboard.has_item_scores(row.entry, metric) and not self.reason(row, metric)

    def left_out_of(self, model: str) -> list[Row]:
        return [row for row in self.left_out if row.model == model]

    @cached_property
    def _at_other_steps(self) -> dict[Row, Comparability]:
        metric_set, models = self.leaderboard.metric_set, self.models.values()
        others = [row for row in self.checkpoints if not row.is_in_tables]
        return {row: comparability_at_step(metric_set, models, row.entry) for row in others}

    def _steps(self, model: Model, in_tables: Row) -> list[Row]:
        shown = in_tables.entry.card.as_variant.step
        rows = [in_tables, *(self._checkpoint(entry) for step, entry in model.checkpoints.items() if step != shown)]
        return sorted(rows, key=lambda row: row.entry.card.as_variant.step or 0)

    def _checkpoint(self, entry: Entry, is_in_tables: bool = False) -> Row:
        step = entry.card.as_variant.step
        own_key = checkpoint_key(entry.name, step) if entry.seeds else entry.name
        label = entry.label if step is None else f"{entry.label}, step {step}"
        key, page = entry.name if is_in_tables else own_key, page_name(self._target, own_key)
        return Row(key, label, page, entry.name, entry, is_in_tables, seeds=[self._run(run) for run in entry.seeds])

    def _run(self, entry: Entry, is_left_out: bool = False) -> Row:
        # A generator can have the name of the model that it is a seed of.
        key = f"{entry.name}/run" if entry.name in self.models else entry.name
        label, page = run_label(entry, self.layout), page_name(self._target, entry.name)
        return Row(key, label, page, entry.card.as_variant.model, entry, is_left_out=is_left_out)
