"""Which tables WorldReasonBench has under a config, its one figure, and what the report shows of it."""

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

_MARKERS = "os^Dv"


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
        return [ViewSpec("worldreasonbench_static_dynamic", "Right outcomes against right processes.")]

    def draw(self, name: str, inputs: ViewInputs) -> "Figure":
        """Static outcome against dynamic reasoning, with a point for each generator."""
        from worldgauge.leaderboard.plotting import colour_of, empty_figure, label_of, titled_figure

        leaderboard = inputs.leaderboard
        static, dynamic = METRICS["static_outcome_score"], METRICS["dynamic_reasoning_score"]
        title = "static against dynamic reasoning"
        points = []
        for entry in leaderboard.in_order:
            x, y = entry.raw(static), entry.raw(dynamic)
            if x is not None and y is not None:
                points.append((entry, x, y))
        if not points:
            return empty_figure(leaderboard, title)
        figure = titled_figure(leaderboard, [entry for entry, _, _ in points], 6.6, 4.6, title)
        panel = figure.subplots()
        panel.plot([0, 1], [0, 1], color="0.7", linestyle="--", linewidth=1)
        markers = {}
        for number, (entry, x, y) in enumerate(points):
            colour, marker = colour_of(leaderboard, entry), _MARKERS[number % len(_MARKERS)]
            panel.plot(entry.interval(static) or [x, x], [y, y], color=colour, alpha=0.4)
            panel.plot([x, x], entry.interval(dynamic) or [y, y], color=colour, alpha=0.4)
            [markers[entry]] = panel.plot(x, y, marker, color=colour, fillstyle="none", markeredgewidth=2)
        panel.text(1, 0.02, "below the line: right outcome, wrong process", ha="right", color="0.4")
        panel.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel=static.name, ylabel=dynamic.name)
        figure.legend(
            markers.values(),
            [label_of(leaderboard, entry) for entry in markers],
            loc="outside right center",
            frameon=False,
        )
        return figure


class WorldReasonReport(ReportViews[ReasonCase]):
    facets = {"category": "Category", "sub_category_v2": "Sub-category"}
    glossary = GLOSSARY


def _may_have(settings: Settings, protocol: str) -> bool:
    """What an imported file holds is known only once it has been read."""
    return protocol in own_settings(settings).protocols or bool(settings.imports_of("worldreasonbench"))
