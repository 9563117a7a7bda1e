from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.imports import import_results
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        import_results(settings, BENCHMARKS[snakemake.wildcards.target], path(snakemake.output.evaluations))
