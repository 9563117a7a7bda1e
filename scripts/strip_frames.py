from typing import Any

from worldgauge.io.records import write_record
from worldgauge.report.strip_frames import strip_of
from worldgauge.workflow.job import job, path
from worldgauge.workflow.report_inputs import results_by_benchmark

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        [results] = results_by_benchmark(snakemake, settings)
        write_record(path(snakemake.output.frames), strip_of(results, settings), indent=None)
