from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.plugins.loading import check_plugins
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        check_plugins(
            settings.plugins, BENCHMARKS[snakemake.wildcards.target].metric_set, path(snakemake.output.metrics)
        )
