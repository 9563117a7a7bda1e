from typing import Any

from worldgauge.benchmarks.worldreasonbench.people import write_people
from worldgauge.scoring.human_agreement import PeopleFiles
from worldgauge.workflow.job import job, optional_path, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        files = PeopleFiles(
            path(snakemake.output.ratings), path(snakemake.output.agreement), path(snakemake.output.summary)
        )
        write_people(settings, optional_path(snakemake.input.pair_samples), files)
