from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.imports import import_results
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        import_results(settings, BENCHMARKS[snakemake.wildcards.target])
