from typing import Any

from worldgauge.downloading.benchmarks import fetch_data
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        settings.run_state().record_closing_words(fetch_data(settings))
