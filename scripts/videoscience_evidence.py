from typing import Any

from worldgauge.benchmarks.videoscience.extraction import extract_evidence
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        extract_evidence(
            settings,
            path(snakemake.input.shard),
            paths(snakemake.input.weights),
            path(snakemake.output.features),
            snakemake.threads,
        )
