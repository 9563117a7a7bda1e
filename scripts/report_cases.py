from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.leaderboard.significance import read_comparisons
from worldgauge.report.hidden_paths import hider_for
from worldgauge.report.html.case_files import CaseFiles, CaseSources
from worldgauge.report.html.explorer import ExplorerFiles, write_explorer
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark, hider, given = BENCHMARKS[snakemake.wildcards.target], hider_for(settings), snakemake.input
        sources = CaseSources(paths(given.clips), paths(given.judges), paths(given.previews), paths(given.features))
        write_explorer(
            benchmark,
            read_entries(paths(given.scorecards), paths(given.samples)),
            read_comparisons(path(given.comparisons[0])),
            CaseFiles(benchmark, sources, hider),
            settings.layout(),
            hider,
            ExplorerFiles(path(snakemake.output.page), path(snakemake.output.data)),
        )
