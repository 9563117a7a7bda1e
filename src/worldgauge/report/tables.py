"""A benchmark's tables and figures: its own, and those that every benchmark gets."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.views import ViewInputs, ViewSpec
from worldgauge.errors import UserError
from worldgauge.settings.root import Layout, Settings

if TYPE_CHECKING:
    from worldgauge.leaderboard.table import Table
    from worldgauge.scoring.entries import Entry


def tables_of(benchmark: AnyBenchmark, settings: Settings, generators: Sequence[str]) -> list[ViewSpec]:
    of_all_scores = ViewSpec(benchmark.target, f"Every score of {benchmark.metric_set.name}.")
    tables = benchmark.tables.specs(settings) if benchmark.tables else [of_all_scores]
    if settings.plugins and benchmark.clip_owners(settings):
        tables.append(
            ViewSpec(f"{benchmark.target}_plugins", "Your own metrics, which are outside the official scores.")
        )
    if settings.tables.ablation in [settings.model_of(name) for name in generators]:
        tables.append(ViewSpec(ablation_name(benchmark), "Each model's difference from the chosen one."))
    return tables


def ablation_name(benchmark: AnyBenchmark) -> str:
    return f"{benchmark.target}_ablation"


def figures_of(benchmark: AnyBenchmark, settings: Settings) -> list[ViewSpec]:
    figures = [
        ViewSpec(f"{benchmark.target}_scores", f"Every score of {benchmark.metric_set.name}, with its 95% interval.")
    ]
    if any(settings.generators[name].step is not None for name in settings.generators_of(benchmark.target)):
        figures.append(ViewSpec(f"{benchmark.target}_steps", "Every score over the training steps."))
    return figures + (benchmark.figures.specs(settings) if benchmark.figures else [])


def exhibit_inputs(
    benchmark: AnyBenchmark,
    entries: Sequence["Entry"],
    layout: Layout,
    others: Sequence["Entry"] = (),
    data: Any = None,
) -> ViewInputs:
    """Entries of other benchmarks are left out."""
    from worldgauge.leaderboard.ranking import Leaderboard
    from worldgauge.scoring.checkpoints import models_of

    models = models_of(benchmark.metric_set, entries, layout)
    paper = benchmark.published if layout.baselines else None
    leaderboard = Leaderboard(benchmark.metric_set, [model.in_tables for model in models], layout.tables, paper)
    return ViewInputs(leaderboard, models, others, data)


def read_exhibit_inputs(
    benchmark: AnyBenchmark, name: str, files: Mapping[str, Sequence[Path]], layout: Layout
) -> ViewInputs:
    """`files` are a rule's inputs, by their names."""
    from worldgauge.scoring.entries import read_entries

    entries = read_entries(files["scorecards"], files["samples"])
    others = read_entries(files["other_scorecards"], files["other_samples"])
    data = required(benchmark.figures).data(name, files["clips"], files["features"]) if files["features"] else None
    return exhibit_inputs(benchmark, entries, layout, others, data)


def build_table(benchmark: AnyBenchmark, name: str, inputs: ViewInputs) -> "Table":
    from worldgauge.leaderboard.score_table import metric_table
    from worldgauge.report.shared_tables import ablation_table

    leaderboard = inputs.leaderboard
    if name == f"{benchmark.target}_plugins":
        title = f"{benchmark.metric_set.name}: plugin metrics, which are outside the official scores"
        table = metric_table(leaderboard, title, [each for each in leaderboard.metrics if each.is_plugin])
    elif name == ablation_name(benchmark):
        table = ablation_table(leaderboard, leaderboard.options.ablation or "")
    elif benchmark.tables:
        table = benchmark.tables.build(name, inputs)
    else:
        table = metric_table(leaderboard, benchmark.metric_set.name, leaderboard.own_metrics)
    if name not in leaderboard.options.columns:
        return table
    if table.is_for_a_program:
        raise UserError(f"tables.columns.{name}: the columns of this table are fixed.")
    # A stored bundle's layout may ask for a metric that is no more.
    wanted = [
        each for each in leaderboard.options.columns[name] if each.lower() not in leaderboard.metric_set.removed_metrics
    ]
    return table.with_columns(wanted, f"tables.columns.{name}")


def write_table(benchmark: AnyBenchmark, name: str, inputs: ViewInputs, outputs: Sequence[Path]) -> None:
    from worldgauge.leaderboard.table_writers import write_forms

    write_forms(build_table(benchmark, name, inputs), outputs, label=name)


def write_figure(benchmark: AnyBenchmark, name: str, inputs: ViewInputs, outputs: Sequence[Path]) -> None:
    from worldgauge.leaderboard.plotting import save_figure
    from worldgauge.report.shared_figures import scores_figure, steps_figure

    if name == f"{benchmark.target}_scores":
        figure = scores_figure(inputs.leaderboard)
    elif name == f"{benchmark.target}_steps":
        figure = steps_figure(inputs.leaderboard, inputs.models)
    else:
        figure = required(benchmark.figures).draw(name, inputs)
    save_figure(figure, outputs)
