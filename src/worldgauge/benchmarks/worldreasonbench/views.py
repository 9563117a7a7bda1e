"""Which tables WorldReasonBench has under a config, its one figure, and what the report shows of it."""

from dataclasses import replace
from typing import TYPE_CHECKING

from worldgauge.benchmarks.views import Figures, ReportViews, Tables, ViewInputs, ViewSpec
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, ReasonCase
from worldgauge.benchmarks.worldreasonbench.listing import level_owners
from worldgauge.benchmarks.worldreasonbench.metrics import GLOSSARY, METRICS
from worldgauge.benchmarks.worldreasonbench.pair_listing import judges_pairs
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from worldgauge.leaderboard.table import Table

STATIC_DYNAMIC_CAPTION = (
    "Static outcome against dynamic reasoning, with 95% intervals where there are enough cases. "
    "A model below the diagonal gets the outcome right more often than the process."
)


class WorldReasonTables(Tables):
    def specs(self, settings: Settings) -> list[ViewSpec]:
        tables = []
        if _may_have(settings, "qa"):
            tables.append(ViewSpec("worldreasonbench", "Score PR, overall and by category."))
            tables.append(ViewSpec("worldreasonbench_diagnostics", "QA accuracy, and its share by kind of question."))
        if _may_have(settings, "pointwise"):
            tables.append(ViewSpec("worldreasonbench_pointwise", "The point-wise score, on the paper's scale."))
        levels = tuple(level_owners(settings))
        if levels:
            tables.append(ViewSpec("worldreasonbench_delta_rg", "What the hints in a prompt are worth.", others=levels))
        if judges_pairs(settings):
            caption = "How far the judge agrees with people, by category."
            tables.append(ViewSpec("worldreasonbench_judge", caption, others=(PAIRS_OWNER,)))
        return tables

    def build(self, name: str, inputs: ViewInputs) -> "Table":
        from worldgauge.benchmarks.worldreasonbench.tables import build_table

        return build_table(name, inputs)


class WorldReasonFigures(Figures):
    def specs(self, settings: Settings) -> list[ViewSpec]:
        if not _may_have(settings, "qa"):
            return []
        return [ViewSpec("worldreasonbench_static_dynamic", STATIC_DYNAMIC_CAPTION)]

    def draw(self, name: str, inputs: ViewInputs) -> "Figure | None":
        """Static outcome against dynamic reasoning, with a point for each generator."""
        from worldgauge.leaderboard import plotting

        leaderboard, layout = inputs.leaderboard, inputs.layout.figures
        static, dynamic = metrics = METRICS["static_outcome_score"], METRICS["dynamic_reasoning_score"]
        points, styles = {}, {}
        for entry in leaderboard.in_order:
            x, y = entry.raw(static), entry.raw(dynamic)
            if x is not None and y is not None:
                is_ranked = not any(plotting.is_unranked(leaderboard, entry, metric) for metric in metrics)
                points[entry] = x, y
                styles[entry] = replace(plotting.look_of(leaderboard, entry, layout), dashes="none").line(is_ranked)
        if not points:
            return None
        labels = {entry: plotting.label_of(leaderboard, entry, metrics) for entry in points}
        legend = [(plotting.sample_line(**styles[entry]), labels[entry]) for entry in points]
        if any(entry.interval(metric) for entry in points for metric in metrics):
            legend.append(plotting.interval_key())
        figure = plotting.paper_figure(layout, 2.8, legend)
        panel = figure.subplots()
        panel.plot([0, 1], [0, 1], color="0.7", linestyle="--", linewidth=0.8)
        for entry, (x, y) in points.items():
            panel.plot(entry.interval(static) or [x, x], [y, y], color=styles[entry]["color"], linewidth=0.8)
            panel.plot([x, x], entry.interval(dynamic) or [y, y], color=styles[entry]["color"], linewidth=0.8)
            panel.plot(x, y, **styles[entry], markersize=5.5, zorder=3)
        panel.set(xlim=(-0.03, 1.03), xlabel=plotting.axis_label(static))
        panel.set(ylim=(-0.03, 1.03), ylabel=plotting.axis_label(dynamic))
        return figure


class WorldReasonReport(ReportViews[ReasonCase]):
    facets = {"category": "Category", "sub_category_v2": "Sub-category"}
    glossary = GLOSSARY


def _may_have(settings: Settings, protocol: str) -> bool:
    """What an imported file holds is known only once it has been read."""
    return protocol in own_settings(settings).protocols or bool(settings.imports_of("worldreasonbench"))
