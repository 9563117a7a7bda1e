from pathlib import Path
from typing import Any

from worldgauge.run_state import record_closing_words
from worldgauge.stages.judging import plan
from worldgauge.workflow.job import job

snakemake: Any

if __name__ == "__main__":
    with job(snakemake.config, snakemake.log[0]) as settings:
        record_closing_words(Path(settings.results), "\n".join(plan(settings, dict(snakemake.input.items()))))
