from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.stages.judge_comparison import require_judges_caps
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        benchmark = BENCHMARKS[snakemake.params.target]
        require_judges_caps(settings, benchmark, read_generator_clips(path(snakemake.input.clips), benchmark.case_type))
