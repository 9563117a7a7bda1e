from typing import Any

from worldgauge.benchmarks.worldreasonbench.protocols import write_protocol_results
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake):
        write_protocol_results(path(snakemake.input.scorecard), path(snakemake.output.protocols))
