from typing import Any

from worldgauge.benchmarks.videoscience.people import write_people
from worldgauge.benchmarks.videoscience.settings import own_settings
from worldgauge.scoring.human_agreement import PeopleFiles
from worldgauge.workflow.job import job, path, paths

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        files = PeopleFiles(
            path(snakemake.output.ratings), path(snakemake.output.agreement), path(snakemake.output.summary)
        )
        samples = dict(zip(snakemake.params.generators, paths(snakemake.input.samples), strict=True))
        write_people(path(own_settings(settings).human_ratings or ""), samples, files)
