from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.entries import read_entries
from worldgauge.reporting.page.filmstrips import Filmstrips
from worldgauge.reporting.page.generator import write_generator_page
from worldgauge.workflow.job import job, optional_path, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        [entry] = read_entries(paths(snakemake.input.scorecards), paths(snakemake.input.samples))
        strips = Filmstrips(path(snakemake.output.strips), path(snakemake.output.page), settings.media)
        write_generator_page(
            BENCHMARKS[snakemake.wildcards.target],
            entry,
            optional_path(snakemake.input.clips),
            optional_path(snakemake.input.judge),
            strips,
        )
