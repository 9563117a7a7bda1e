"""The `tables` target: the papers' tables, the figures, and the consensus ranking."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.outputs import write_text
from worldgauge.reporting import figures
from worldgauge.reporting.consensus import consensus_table
from worldgauge.reporting.owned_files import replace_owned
from worldgauge.reporting.paper_tables import paper_tables
from worldgauge.reporting.people_tables import people_tables
from worldgauge.reporting.phase_curves import phase_curves
from worldgauge.reporting.standings import Standings
from worldgauge.settings.root import Settings


def write_tables(
    settings: Settings, ranked: Mapping[str, list[str]], shard_files: Sequence[str], feature_files: Sequence[str]
) -> None:
    folder = Path(settings.results, "tables")
    benchmarks = [Standings(BENCHMARKS[t].scheme, settings.layout(t), names) for t, names in ranked.items() if names]
    tables = [*(named for standings in benchmarks for named in paper_tables(standings)), *people_tables(settings)]
    if (consensus := consensus_table(benchmarks)).lines:
        tables.append(("consensus", consensus))
    written = [path for name, table in tables for path in table.write(folder / name)]
    for standings in benchmarks:
        written += _figures(standings, folder / "figures", shard_files, feature_files)
    write_text(folder / "contents.txt", "".join(f"{name}\n" for name in replace_owned(folder, written)))


def _figures(
    standings: Standings, folder: Path, shard_files: Sequence[str], feature_files: Sequence[str]
) -> Iterator[Path]:
    target = standings.scheme.target
    drawn = {"scores": figures.scores_figure(standings), "static_dynamic": figures.reasoning_figure(standings)}
    if target == "memobench":
        drawn["phases"] = figures.phases_figure(standings, phase_curves(shard_files, feature_files))
    for name, figure in drawn.items():
        if figure:
            yield from figures.save(figure, folder / f"{target}_{name}")
