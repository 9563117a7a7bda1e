from typing import Any

from worldgauge.benchmarks.memobench.drafting import draft_questions
from worldgauge.workflow.job import job, path

snakemake: Any

if __name__ == "__main__":
    with job(snakemake) as settings:
        summary = draft_questions(settings, snakemake.resources.gpu, path(snakemake.log.server))
        settings.run_state().record_closing_words(summary)
