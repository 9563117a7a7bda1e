"""A benchmark's tables and figures: its own, and those that every benchmark gets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.views import Exhibit, ExhibitInputs
from worldgauge.settings.root import Settings


def tables_of(benchmark: AnyBenchmark, settings: Settings) -> list[Exhibit]:
    tables = benchmark.tables(settings)
    if settings.plugins and benchmark.clip_owners(settings):
        tables.append(Exhibit(_plugin_table(benchmark), "Your own metrics, which are outside the official scores."))
    return tables


def figures_of(benchmark: AnyBenchmark, settings: Settings) -> list[Exhibit]:
    scores = Exhibit(_scores_figure(benchmark), f"Every score of {benchmark.scheme.name}, with its 95% interval.")
    return [scores, *benchmark.figures(settings)]


def read_exhibit_inputs(benchmark: AnyBenchmark, files: Mapping[str, Sequence[Path]]) -> ExhibitInputs:
    """`files` are a rule's inputs, by their names."""
    from worldgauge.display.standings import Standings, read_entries

    standings = Standings(benchmark.scheme, read_entries(files["scorecards"], files["samples"]))
    return ExhibitInputs(standings, files["clips"], files["features"])


def write_table(benchmark: AnyBenchmark, name: str, inputs: ExhibitInputs, outputs: Sequence[Path]) -> None:
    from worldgauge.display.score_table import metric_table

    if name == _plugin_table(benchmark):
        title = f"{benchmark.scheme.name}: plugin metrics, which are outside the official scores"
        table = metric_table(inputs.standings, title, [each for each in inputs.standings.metrics if each.is_plugin])
    else:
        table = benchmark.build_table(name, inputs)
    table.write(outputs, label=name)


def write_figure(benchmark: AnyBenchmark, name: str, inputs: ExhibitInputs, outputs: Sequence[Path]) -> None:
    from worldgauge.display.figures import save_figure
    from worldgauge.reporting.scores_figure import scores_figure

    if name == _scores_figure(benchmark):
        figure = scores_figure(inputs.standings)
    else:
        figure = benchmark.draw_figure(name, inputs)
    save_figure(figure, outputs)


def _plugin_table(benchmark: AnyBenchmark) -> str:
    return f"{benchmark.target}_plugins"


def _scores_figure(benchmark: AnyBenchmark) -> str:
    return f"{benchmark.target}_scores"
