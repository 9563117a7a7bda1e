from pathlib import Path
from typing import Any

from worldgauge.example.render import render_example
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        render_example(Path(settings.example or ""), snakemake.threads)
