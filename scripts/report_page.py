from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.report.hidden_paths import hider_for
from worldgauge.report.html.generator_page import write_generator_page
from worldgauge.scoring.entries import read_entries
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        [entry] = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        metric_set = BENCHMARKS[snakemake.wildcards.target].metric_set
        write_generator_page(metric_set, entry, settings.layout(), hider_for(settings), path(snakemake.output.page))
