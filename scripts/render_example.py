from typing import Any

from worldgauge.example.render import render_example
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        render_example(path(settings.example or ""), snakemake.threads)
