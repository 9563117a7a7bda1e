"""What a run's targets are about, for the jobs that serve several benchmarks at once, and so must leave out others."""

from collections.abc import Callable, Collection
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.workflow.paths import real_path

WHOLE_RUN = {"all", "tables", "report", "bundle", "second_judge"}
# The targets that have no clip judged.
NO_VERDICTS = {"audit", "plan", "check", "inputs", "data", "weights", "generate", "questions"}


class Requested:
    """Only input functions may ask it, since the targets are known after the parsing.

    For a job on a cluster there are none, and it needs no order of jobs.
    """

    def __init__(self, targets: Callable[[], Collection[str]], results: Path) -> None:
        self.targets, self._results = targets, results

    def covers(self, target: str) -> bool:
        """True only if all of the benchmark's scores are plainly wanted."""
        return not {*WHOLE_RUN, target, f"{target}_score"}.isdisjoint(self.targets())

    def may_judge(self, target: str) -> bool:
        """False only if each of the run's targets is plainly about something else."""
        return not ({*BENCHMARKS, *NO_VERDICTS} - {target}).issuperset(self.subjects())

    def may_generate(self, target: str) -> bool:
        return "generate" in self.targets() or self.may_judge(target)

    def subjects(self) -> list[str]:
        """`videoscience` for that target, for `videoscience_score`, and for a file in its folder."""
        subjects, results = [], real_path(self._results).resolve()
        for requested in self.targets():
            path = real_path(requested).resolve()
            if "/" in requested and path.parent.is_relative_to(results):
                subjects.append(path.relative_to(results).parts[0])
            else:
                subjects.append(requested.removesuffix("_score"))
        return subjects
