from pathlib import Path
from typing import Any

from worldgauge.benchmarks.videoscience.evidence import extract_evidence
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        extract_evidence(settings, snakemake.input.shard, Path(snakemake.output[0]), snakemake.threads)
