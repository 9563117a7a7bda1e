"""Which generators' commands a run calls, and what the rule that calls them needs to know.

A job's output is only a mark, which the jobs that look at clips wait for. So a generator whose videos are all there
has no job, and books no GPU. The mark's path has the job's benchmarks, joined by `+`, as its {targets} wildcard.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from worldgauge.backbones.gpus import visible_gpus
from worldgauge.benchmarks.contract import required
from worldgauge.generating.generate import needs_job
from worldgauge.settings.root import Settings
from worldgauge.workflow.configured_benchmark import ConfiguredBenchmark
from worldgauge.workflow.paths import plain_name
from worldgauge.workflow.requested import Requested

# Activating a rule's conda env changes these. The command is the user's, and so must be its environment.
USERS_VARIABLES = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "CONDA_DEFAULT_ENV")


class GenerateJobs:
    def __init__(
        self, settings: Settings, benchmarks: Mapping[str, ConfiguredBenchmark], results: Path, requested: Requested
    ) -> None:
        self._settings, self._benchmarks, self._results, self._requested = settings, benchmarks, results, requested
        # By the value of the {run} wildcard.
        self.generators = {plain_name(name): name for name, own in settings.generators.items() if own.generate}
        self.environment = {name: os.environ.get(name) for name in USERS_VARIABLES}
        self._due = cache(self._find_due)  # a run keeps to the jobs that it has planned

    def marks(self, target: str) -> list[Path]:
        """Of the jobs that make videos for this benchmark."""
        marks = []
        for run in self._due(target):
            targets = "+".join(each for each in self._benchmarks if run in self._due(each))
            marks.append(self._results / f".order/generate-{targets}" / run)
        return marks

    def gpus(self, run: str) -> int:
        asked = self._settings.generators[self.generators[run]].generate_gpus
        if asked is not None:
            return asked
        return 1 if visible_gpus() or self._settings.backbones.device.startswith("cuda") else 0

    def _find_due(self, target: str) -> list[str]:
        runs = {run: name for run, name in self.generators.items() if self._settings.folder_of(name, target)}
        if not runs or not self._requested.may_generate(target):
            return []
        own = self._benchmarks[target]
        listing = replace(own.sources.listing, tables=[])  # more tables are read here, which are no part of the check
        videos = required(own.benchmark.generator_inputs).videos_to_make(self._settings, listing).videos
        return [run for run, name in runs.items() if needs_job(self._settings, name, target, listing, videos)]
