from typing import Any

from worldgauge.workflow.job import errors_as_messages, settings_of
from worldgauge.workflow.start import start_run

snakemake: Any

if __name__ == "__main__":
    settings = settings_of(snakemake)
    with errors_as_messages(settings.run_state(), snakemake.log[0]):
        start_run(settings)
