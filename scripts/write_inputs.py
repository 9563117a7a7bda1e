from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.generation import write_inputs
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark = BENCHMARKS[snakemake.wildcards.target]
        write_inputs(settings, benchmark, path(snakemake.output.table), path(snakemake.output.summary))
