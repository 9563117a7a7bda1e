from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.generator_inputs import write_inputs
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark, output = BENCHMARKS[snakemake.wildcards.target], snakemake.output
        write_inputs(settings, benchmark, path(output.table), path(output.summary), path(output.frames))
