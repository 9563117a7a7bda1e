from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.check import ManifestFiles, write_manifest
from worldgauge.workflow.job import job_without_settings, path, paths

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        write_manifest(
            BENCHMARKS[snakemake.wildcards.target],
            snakemake.params.generator,
            paths(snakemake.input.shards),
            ManifestFiles(path(snakemake.output.manifest), path(snakemake.output.clips)),
        )
