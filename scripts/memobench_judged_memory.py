from typing import Any

from worldgauge.benchmarks.judge_records import JudgeFolder
from worldgauge.benchmarks.memobench.groups.judged_memory import write_table
from worldgauge.workflow.job import job_without_settings, path

snakemake: Any

if __name__ == "__main__":
    with job_without_settings(snakemake):
        write_table(JudgeFolder(path(snakemake.input.judge)), path(snakemake.output.table))
