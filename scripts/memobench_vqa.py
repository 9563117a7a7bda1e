from typing import Any

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.groups.vqa import write_vqa_tables
from worldgauge.workflow.job import job_without_settings, path

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        judge = JudgeFolder(path(snakemake.input.judge))
        write_vqa_tables(judge, path(snakemake.output.table), path(snakemake.output.per_clip))
