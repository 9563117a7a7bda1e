"""Which tables and figures a config has, and the results that they are made from.

The config alone decides the contents, so that the rules can declare every file. A bundle stores them in its manifest.
The Snakefile imports this module, so it must stay light.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import BaseCase
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.views import ViewSpec
from worldgauge.errors import UserError, some_of
from worldgauge.io.outputs import read_json
from worldgauge.io.rows import column_key
from worldgauge.media.discovery import id_key
from worldgauge.scoring.entries import Entry, read_entries
from worldgauge.scoring.metrics import Metric, MetricSet
from worldgauge.settings.layout import FigureLayout, Layout
from worldgauge.settings.root import Settings

CONSENSUS = ViewSpec("consensus", "The order that reverses the fewest of the benchmarks' own preferences.")
SCORES_CAPTION = (
    "Each model's scores. A bar is the 95% interval over the cases and any seeds, where there are enough cases. "
    "A hollow marker is a score that cannot be ranked with the others. Grey rows are controls or published scores."
)
STEPS_CAPTION = (
    "Scores over the training steps. A band is one standard deviation between seeds, a dashed level is a model "
    "without steps, and a dotted level is the best published score."
)


@dataclass(frozen=True)
class BenchmarkContents:
    ranked: list[str] = field(default_factory=list)  # the generators that its tables have rows for
    tables: list[ViewSpec] = field(default_factory=list)
    figures: list[ViewSpec] = field(default_factory=list)
    has_ratings: bool = False  # by people
    judges_table: ViewSpec | None = None  # of the judges that are compared with them

    @property
    def generators(self) -> list[str]:
        """All whose scorecards the tables need: the ranked ones, and then any others."""
        return list(dict.fromkeys([*self.ranked, *(name for table in self.tables for name in table.others)]))

    @property
    def backbones(self) -> list[str]:
        """Those whose features some figure shows."""
        return list(dict.fromkeys(name for figure in self.figures for name in figure.backbones))

    @property
    def has_agreement(self) -> bool:
        """Whether there are both people's ratings and a judge's scores to hold against them."""
        return self.has_ratings and bool(self.ranked)


Contents = dict[str, BenchmarkContents]  # by target


@dataclass(frozen=True)
class BenchmarkResults:
    """One benchmark's files, in a results folder or a bundle. The fields are named like the inputs of the rules."""

    benchmark: AnyBenchmark
    contents: BenchmarkContents
    scorecards: Sequence[Path] = ()  # one for each of `contents.generators`
    samples: Sequence[Path] = ()  # likewise
    ratings: Sequence[Path] = ()  # one file, if `contents.has_ratings`
    agreements: Sequence[Path] = ()  # likewise
    judge_figures: Sequence[Path] = ()  # one file, if there is a `contents.judges_table`
    clips: Sequence[Path] = ()  # one for each generator whose videos or features are shown
    features: Sequence[Path] = ()
    saved_figure_data: Mapping[str, Path] = field(default_factory=dict)  # by figure; a bundle has no features
    # Only the HTML report uses these.
    comparisons: Sequence[Path] = ()  # one file, if there are generators
    model_comparisons: Sequence[Path] = ()  # then two files: between models, and between steps
    judges: Sequence[Path] = ()  # one folder for each of `clips`, or none
    previews: Sequence[Path] = ()  # one index for each shard

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """By generator."""
        return dict(zip(self.contents.generators, read_entries(self.scorecards, self.samples), strict=True))

    @property
    def ranked(self) -> list[Entry]:
        return [self.entries[name] for name in self.contents.ranked]

    def figure_data(self, name: str) -> Any:
        """What a figure shows of the per-frame features."""
        if name in self.saved_figure_data:
            return read_json(self.saved_figure_data[name])
        return required(self.benchmark.figures).data(name, self.clips, self.features)


def contents_of(benchmark: AnyBenchmark, settings: Settings, ranked: list[str], has_ratings: bool) -> BenchmarkContents:
    """The benchmark's own tables and figures, and those that every benchmark gets."""
    judges_table = required(benchmark.judge_comparison).table_spec if benchmark.compares_judges(settings) else None
    if not ranked:
        return BenchmarkContents(has_ratings=has_ratings, judges_table=judges_table)
    target, title = benchmark.target, benchmark.metric_set.name

    tables = benchmark.tables.specs(settings) if benchmark.tables else [ViewSpec(target, f"Every score of {title}.")]
    if settings.plugins and benchmark.clip_owners(settings):
        tables.append(ViewSpec(f"{target}_plugins", "Your own metrics, which are outside the official scores."))
    if settings.tables.ablation in [settings.model_of(name) for name in ranked]:
        tables.append(ablation_spec(target))

    figures = [ViewSpec(f"{target}_scores", SCORES_CAPTION)]
    if any(settings.generators[name].step is not None for name in settings.generators_of(target)):
        figures.append(ViewSpec(f"{target}_steps", STEPS_CAPTION))
    if benchmark.figures:
        figures += benchmark.figures.specs(settings)
    if all(map(benchmark.is_unranked, ranked)):  # there is no generator to show
        figures = []
    return BenchmarkContents(ranked, tables, figures, has_ratings, judges_table)


def ablation_spec(target: str) -> ViewSpec:
    return ViewSpec(f"{target}_ablation", "Each model's difference from the chosen one.")


def strip_spec(target: str) -> ViewSpec:
    """It needs the videos, so it is no part of the contents, nor of a bundle."""
    caption = "Frames of chosen cases, at the same shares of each clip's length. Each model is shown by its first seed."
    return ViewSpec(f"{target}_strip", caption)


def has_consensus(benchmarks: Iterable[BenchmarkContents]) -> bool:
    return any(len(own.ranked) > 1 for own in benchmarks)


def tables_of(target: str, own: BenchmarkContents) -> list[ViewSpec]:
    """The tables of scores, and those of people's ratings."""
    tables = list(own.tables)
    if own.has_ratings:
        tables.append(ViewSpec(f"{target}_people", "The ratings by the people whom the benchmark's authors asked."))
    if own.has_agreement:
        tables.append(ViewSpec(f"{target}_agreement", "The rank correlation between the judge's scores and people's."))
    return tables


def all_tables(contents: Contents) -> list[ViewSpec]:
    tables = [table for target, own in contents.items() for table in tables_of(target, own)]
    tables += [own.judges_table for own in contents.values() if own.judges_table]
    return [*tables, CONSENSUS] if has_consensus(contents.values()) else tables


def all_figures(contents: Contents) -> list[ViewSpec]:
    return [figure for own in contents.values() for figure in own.figures]


def check_layout(contents: Contents, layout: Layout) -> None:
    """Refuses a layout that names a table, a model or a metric which these contents lack."""
    _check_figures(contents, layout.figures)
    tables = [table.name for own in contents.values() for table in own.tables]
    tables += [own.judges_table.name for own in contents.values() if own.judges_table]
    if layout.tables.ablation and not any(name.endswith("_ablation") for name in tables):
        raise UserError(
            f"tables.ablation: no model is called {layout.tables.ablation!r}. Give its name, not its label."
        )
    for name in layout.tables.columns:
        if name not in tables:
            raise UserError(
                f"tables.columns: there is no table {name!r} to choose from. There are: {', '.join(tables)}."
            )
    every_table = [table.name for table in all_tables(contents)]
    for name in layout.tables.captions:
        if name not in every_table:
            raise UserError(f"tables.captions: there is no table {name!r}. There are: {', '.join(every_table)}.")


def _check_figures(contents: Contents, layout: FigureLayout) -> None:
    with_figures = [target for target, own in contents.items() if own.figures]
    for target, names in layout.metrics.items():
        if target not in with_figures:
            known = ", ".join(with_figures) or "none"
            raise UserError(f"figures.metrics: {target!r} is no benchmark with figures here. Those are: {known}.")
        # A plugin's metrics are known only once it has been loaded, so then the figure's own job checks the names.
        if not any(table.name == f"{target}_plugins" for table in contents[target].tables):
            metrics_called(BENCHMARKS[target].metric_set, names)


def metrics_called(metric_set: MetricSet, names: Sequence[str]) -> list[Metric]:
    """Those that `figures.metrics` names, by id, name or heading."""
    offered = [metric for metric in metric_set.metrics.values() if not metric.describes_judge]
    by_name = {column_key(name): each for each in offered for name in (each.column, each.short, each.name) if name}
    by_name |= {column_key(each.id): each for each in offered}
    for name in names:
        if column_key(name) not in by_name:
            known = ", ".join(metric.short or metric.name for metric in offered)
            raise UserError(f"figures.metrics.{metric_set.target}: there is no metric {name!r}. There are: {known}.")
    return list(dict.fromkeys(by_name[column_key(name)] for name in names))


def cases_called(target: str, cases: Mapping[str, BaseCase], names: Iterable[str]) -> list[str]:
    """The keys of those that `figures.cases` names, by key or by id."""
    generated = {key: case for key, case in cases.items() if case.is_generated}
    chosen = []
    for name in names:
        keys = [key for key in generated if id_key(key) == id_key(name)]
        keys = keys or [key for key, case in generated.items() if id_key(case.id) == id_key(name)]
        if not keys:
            known = some_of(list(generated), 8)
            raise UserError(f"figures.cases.{target}: this run scores no case {name!r}. It scores {known}.")
        if len(keys) > 1:
            raise UserError(f"figures.cases.{target}: several cases have the id {name!r}. Name one of {some_of(keys)}.")
        chosen += keys
    return list(dict.fromkeys(chosen))
