from typing import Any

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.stages.judging import Means, judge_videos
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        judge_videos(
            settings,
            BENCHMARKS[snakemake.wildcards.target],
            path(snakemake.input.clips),
            paths(snakemake.input.features),
            JudgeFolder(path(snakemake.output.folder)),
            Means(snakemake.threads, "judge", paths(snakemake.input.weights)),
        )
