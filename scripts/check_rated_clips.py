from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.judge_comparison import check_rated_clips
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        clips, summary = path(snakemake.output.clips), path(snakemake.output.summary)
        check_rated_clips(settings, BENCHMARKS[snakemake.params.target], snakemake.threads, clips, summary)
