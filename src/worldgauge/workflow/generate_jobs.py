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
from worldgauge.errors import UserError, exiting_on_mistakes
from worldgauge.generating.planning import needs_job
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
        self._signature = cache(lambda target: benchmarks[target].inputs_signature)

    def marks(self, target: str) -> list[Path]:
        """Of the jobs that make videos for this benchmark."""
        marks = []
        for run in self._due(target):
            targets = "+".join(each for each in self._benchmarks if run in self._due(each))
            marks.append(self._results / f".order/generate-{targets}" / run)
        return marks

    def all_marks(self) -> list[Path]:
        """For the target `generate`."""
        with exiting_on_mistakes():
            for name, own in self._settings.generators.items():
                if own.checkpoints and not own.generate:  # all that is left of it when nothing matches
                    raise UserError(f"generators.{name}.checkpoints: no finished checkpoint matches {own.checkpoints}.")
            return [mark for target in self._benchmarks for mark in self.marks(target)]

    def signatures(self, targets: list[str]) -> dict[str, str]:
        return {target: self._signature(target) for target in targets}

    def mem_mb(self, run: str) -> int:
        return self._settings.generators[self.generators[run]].generate_mem_mb if self._can_call(run) else 2000

    def gpus(self, run: str) -> int:
        if not self._can_call(run):
            return 0
        asked = self._settings.generators[self.generators[run]].generate_gpus
        if asked is not None:
            return asked
        return 1 if visible_gpus() or self._settings.backbones.device.startswith("cuda") else 0

    def _can_call(self, run: str) -> bool:
        """A job whose checkpoint is gone only puts its folder in order."""
        checkpoint = self._settings.generators[self.generators[run]].checkpoints
        return checkpoint is None or os.path.exists(checkpoint)

    def _find_due(self, target: str) -> list[str]:
        runs = {run: name for run, name in self.generators.items() if self._settings.folder_of(name, target)}
        if not runs or not self._requested.may_generate(target):
            return []
        own = self._benchmarks[target]
        listing = replace(own.sources.listing, tables=[])  # more tables are read here, which are no part of the check
        videos = required(own.benchmark.generator_inputs).videos_to_make(self._settings, listing).videos
        signature = self._signature(target)
        return [run for run in runs if needs_job(self._settings, runs[run], target, listing, videos, signature)]
