"""People's ratings as tables."""

from collections.abc import Iterator

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.videoscience.metrics import DIMENSIONS
from worldgauge.outputs import read_csv
from worldgauge.reporting.score_table import LEGEND, column_of
from worldgauge.reporting.table import Column, Line, Table
from worldgauge.settings.root import Settings


def people_tables(settings: Settings) -> Iterator[tuple[str, Table]]:
    if settings.videoscience.human_ratings:
        means: dict[str, dict[str, float]] = {}
        for row in read_csv(settings.layout("videoscience").root / "human_means.csv"):
            means.setdefault(row["generator"], {})[row["dimension"]] = float(row["mean"])
        lines = [Line(name, [own[dimension.key] for dimension in DIMENSIONS]) for name, own in means.items()]
        columns = [column_of(dimension.metric) for dimension in DIMENSIONS]
        yield "videoscience_people", Table("VideoScience-Bench: people's mean ratings", columns, lines, [LEGEND])
    if settings.worldreasonbench.pairs:
        rows = read_csv(settings.layout("worldreasonbench").root / "human_elo.csv")
        lines = [Line(row["generator"], [_number(row[key]) for key in ("elo", "low", "high", "pairs")]) for row in rows]
        columns = [Column("Elo", 0), *(Column(label, 0, None) for label in ("95% low", "95% high", "Pairs"))]
        notes = [LEGEND, *([f"Note: {rows[0]['note']}."] if rows[0]["note"] else [])]
        yield "worldreasonbench_people", Table("WorldRewardBench: people's Elo ratings", columns, lines, notes)
    for target, benchmark in BENCHMARKS.items():
        if benchmark.ratings_file(settings) and (rows := read_csv(settings.layout(target).agreement)):
            names = [f"{benchmark.scheme.metrics[row['metric']].name}, by {row['level']}" for row in rows]
            lines = [
                Line(name, [_number(row[key]) for key in ("kendall", "spearman", "n")])
                for name, row in zip(names, rows, strict=True)
            ]
            columns = [Column("Kendall", 2, None), Column("Spearman", 2, None), Column("n", 0, None)]
            yield (
                f"{target}_agreement",
                Table(f"{benchmark.scheme.name}: the judge against people", columns, lines, corner="Metric"),
            )


def _number(cell: str) -> float | None:
    return float(cell) if cell else None
