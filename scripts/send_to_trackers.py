from typing import Any

from worldgauge.trackers.sending import send_scores
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        files = map(path, [snakemake.input.models, snakemake.output.written, snakemake.output.summary])
        send_scores(settings, snakemake.wildcards.target, *files)
