"""Which scorecards still hold after a run that failed before it had remade them.

Some jobs serve all generators, so one new checkpoint makes every scorecard due. Yet a scorecard holds if nothing that
leads to it has changed but other generators' clips.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from worldgauge.ownership import unfinished
from worldgauge.run_state import PlannedJob, due_jobs
from worldgauge.workflow.paths import real_path
from worldgauge.workflow.receipts import Job, Receipt, Receipts, changed_params

CLIPS = ".clips.json"  # a generator's clips, with their cases and ground truths
PARAMS_OF_ALL_CLIPS = {"clips", "generators", "listing"}


class StandingScores:
    def __init__(self) -> None:
        self._outdated_before: set[str] = set()
        self._changed: set[str] = set()  # the names of jobs
        self._clips_seen: dict[str, dict[str, str]] = {}  # by job, and then by file: its digest

    def begin(self, results: Path) -> None:
        self._outdated_before = unfinished.outdated_scores(results)

    def note(self, job: Job, receipt: Receipt | None, is_of_one_generator: bool) -> None:
        """For each job of the plan, with the receipt that it had before this run."""
        if receipt is None or receipt.machine_faults or set(changed_params(receipt, job)) - PARAMS_OF_ALL_CLIPS:
            self._changed.add(job.name)
        elif is_of_one_generator:
            seen = {f"{job.results}/{name}": digest for name, digest in receipt.inputs.items()}
            if list(receipt.inputs) != [path.removeprefix(f"{job.results}/") for path in job.inputs]:
                self._changed.add(job.name)
            self._clips_seen[job.name] = {path: digest for path, digest in seen.items() if path.endswith(CLIPS)}

    def scorecards(self, plan: Sequence[PlannedJob], has_finished: Callable[[str], bool]) -> set[Path]:
        makers = {path: job for job in plan for path in job.outputs}
        undone = {path for job in due_jobs(plan) if not has_finished(job.name) for path in job.outputs}
        receipts = Receipts()

        def has_same_clips(seen: Mapping[str, str]) -> bool:
            """Which is known only once this run has looked at them."""
            return all(
                str(real_path(path).absolute()) not in undone and receipts.digest(path) == digest
                for path, digest in seen.items()
            )

        @cache
        def holds(path: str) -> bool:
            job = makers.get(path)
            if job is None:
                return True
            is_same = job.name not in self._changed and has_same_clips(self._clips_seen.get(job.name, {}))
            return is_same and all(map(holds, job.inputs))

        return {
            Path(path)
            for path, job in makers.items()
            if Path(path).name == unfinished.SCORECARD
            and unfinished.owner_of(Path(path)) not in self._outdated_before
            and all(Path(each).exists() for each in job.outputs)
            and holds(path)
        }
