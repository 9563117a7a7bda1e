"""The run's first job. Snakemake deletes a job's outputs and logs before it runs the job, so this makes sure that none
of them is a file of the user's. It also notes which scores are now outdated, in case the run never finishes.
"""

import shutil
import sys
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path

from worldgauge.errors import some_of
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_text
from worldgauge.io.store import Store
from worldgauge.ownership import unfinished
from worldgauge.ownership.own_files import RECORDS, OwnFiles, name_in, refuse
from worldgauge.run_state import PlannedJob, due_jobs
from worldgauge.workflow.job import RunFacts

START_RULE = "start_run"
OWN_RESULTS_MARKER = ".own"  # in a results folder in which anything but the example has run
EDITED = "edited"  # the folder in which edited results are kept
BUNDLE = "bundle.zip"


def start_run(run: RunFacts) -> None:
    results, plan = Path(run.results), run.state.plan
    print(reasons_in_words(plan), end="", file=sys.stderr)
    # A job that only sets the order of others has no outputs that would tell whether it runs.
    due = [*due_jobs(plan), *(job for job in plan if not job.outputs)]
    files = {Path(results, name_in(results, Path(path))) for job in due for path in [*job.outputs, *job.records]}
    make_room(results, files)
    migrate_reply_caps(Store(Path(run.store)), results)
    unfinished.mark_unfinished(results)
    unfinished.note_outdated(results, current=[Path(path) for job in plan for path in job.outputs], outdated=files)
    claim_results(run)


def claim_results(run: RunFacts) -> None:
    """So that the example spares these results, and pruning the store spares their features."""
    if not run.is_example:
        Path(run.results, OWN_RESULTS_MARKER).touch()
    Store(Path(run.store)).register(Path(run.results))


def holds_results(folder: Path) -> bool:
    """Whether any run has got as far as its first job there."""
    return (folder / RECORDS).is_dir() or (folder / OWN_RESULTS_MARKER).exists()


def reasons_in_words(plan: Iterable[PlannedJob]) -> str:
    """A line for each reason why jobs that had run before are to run again."""
    rules_by_reason: dict[str, set[str]] = {}
    for job in plan:
        if job.reason:
            rules_by_reason.setdefault(job.reason, set()).add(job.rule)
    return "".join(f"Outdated, since {why}: {some_of(sorted(rules))}\n" for why, rules in rules_by_reason.items())


def make_room(results: Path, due: Collection[Path]) -> None:
    """`due` are the outputs and logs of the jobs that are to run. Stops first if any holds a file of the user's."""
    own = OwnFiles(results)
    refuse(own.foreign(sorted(due)), "set another `results`")
    own.take_over()
    bundle = own.folder / BUNDLE
    # Whoever is sent a bundle cannot see that the scores beside it have changed.
    is_bundle_outdated = bundle.is_file() and own.has(bundle) and any(path.name == unfinished.SCORECARD for path in due)
    _set_aside(own, own.edited(sorted(due)))
    if is_bundle_outdated:
        _set_aside(own, own.edited([bundle]))
        bundle.unlink(missing_ok=True)
        if not any(path.name == BUNDLE for path in due):
            print(f"Removed {bundle}, since its scores are outdated. The target `bundle` renews it.", file=sys.stderr)


def migrate_reply_caps(store: Store, results: Path) -> None:
    """Lists the caps of answers that the first release stored. It does so once for each results folder.

    That release recorded a cap only in the results, so this must come before any job replaces them.
    """
    done = store.reply_caps_folder / f"migrated-{digest(str(results.resolve()))[:16]}"
    if done.exists():
        return
    for path in results.glob("*/*/judge/judge.json"):
        try:
            cap = int(read_json(path)["judge"]["max_tokens"])
        except (OSError, ValueError, KeyError, TypeError):
            continue  # it set no cap, or cannot tell
        write_text(store.reply_caps_folder / str(cap), "")
    write_text(done, "")


def _set_aside(own: OwnFiles, edited: list[Path]) -> None:
    folder = own.folder / EDITED / datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    names = [name_in(own.folder, file).replace("../", "") for file in edited]
    for file, name in zip(edited, names, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / name)
    if edited:
        print(f"Edited since a run made them, so kept in {folder}/: {some_of(names)}", file=sys.stderr)
