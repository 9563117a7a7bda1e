from typing import Any

from worldgauge.workflow.job import RunFacts, errors_as_messages
from worldgauge.workflow.start import start_run

snakemake: Any

if __name__ == "__main__":
    run = RunFacts.of(snakemake)
    with errors_as_messages(run.state, snakemake.log[0]):
        start_run(run)
