from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.check import ManifestFiles, check_clips
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        files = map(ManifestFiles, paths(snakemake.output.manifests), paths(snakemake.output.clips))
        manifests = dict(zip(snakemake.params.generators, files, strict=True))
        benchmark = BENCHMARKS[snakemake.wildcards.target]
        check_clips(settings, benchmark, paths(snakemake.input.shards), path(snakemake.output.report), manifests)
