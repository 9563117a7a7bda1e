"""Finds the scorecards in a results folder or a bundle."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.display.entries import Entry, read_entries
from worldgauge.errors import UserError, some_of
from worldgauge.media.clip_files import natural_key
from worldgauge.outputs import read_csv
from worldgauge.reporting.bundle.manifest import SAMPLES, SCORECARD
from worldgauge.reporting.bundle.opening import is_bundle, open_bundle
from worldgauge.settings.root import Settings
from worldgauge.unfinished import is_unfinished, outdated_scores


def entries_in(path: Path) -> dict[str, list[Entry]]:
    """By target."""
    if is_bundle(path):
        with open_bundle(path) as bundle:
            return {target: bundle.entries(target, own.ranked) for target, own in bundle.manifest.contents.items()}
    listed = {target: _current_generators(path, target) for target in BENCHMARKS}
    outdated = outdated_scores(path)
    current = {
        target: [name for name in names if f"{target}/{name}" not in outdated] for target, names in listed.items()
    }
    failure = f"A run in {path} failed or did not finish"
    if outdated:
        failure += f", so these scores are outdated or missing, and are left out: {some_of(sorted(outdated))}"
        if not any(current.values()):
            raise UserError(f"{failure}. Run the workflow again.")
        warnings.warn(f"{failure}.", stacklevel=3)
    elif not any(current.values()):
        raise UserError(
            f"{path} holds no scorecard, and is no bundle. Name the folder that a config's `results` names."
        )
    elif is_unfinished(path):
        warnings.warn(f"{failure}, so its scores may be those of an earlier run.", stacklevel=3)
    return {target: _read(path / target, names) for target, names in current.items()}


def entries_of_last_run(settings: Settings) -> dict[str, list[Entry]]:
    """By target: the generators whose scorecards its targets covered."""
    covered = {os.path.realpath(path) for path in settings.run_state().outputs if path.name == SCORECARD}
    entries = {}
    for target, benchmark in BENCHMARKS.items():
        folder = Path(settings.results, target)
        names = [name for name in _with_scorecards(folder) if os.path.realpath(folder / name / SCORECARD) in covered]
        entries[target] = _read(folder, [name for name in names if not benchmark.is_unranked(name)] or names)
    return entries


def _with_scorecards(folder: Path) -> list[str]:
    return sorted((path.parent.name for path in folder.glob(f"[!.]*/{SCORECARD}")), key=natural_key)


def _read(folder: Path, generators: Sequence[str]) -> list[Entry]:
    entries = []
    for generator in generators:
        try:
            entries += read_entries([folder / generator / SCORECARD], [folder / generator / SAMPLES])
        except (OSError, ValueError, KeyError, AttributeError) as error:
            raise UserError(
                f"{folder / generator}: its scores cannot be read ({error}). Run the workflow again."
            ) from None
    return entries


def _current_generators(results: Path, target: str) -> list[str]:
    """Those of the leaderboard, since a folder also keeps the results of earlier configs."""
    folder = results / target
    present = [name for name in _with_scorecards(folder) if not BENCHMARKS[target].is_unranked(name)]
    leaderboard = folder / "leaderboard.csv"
    if not leaderboard.exists():
        return present
    ranked = [row["Model"] for row in read_csv(leaderboard)]
    others = [name for name in present if name not in ranked]
    if others:
        warnings.warn(f"Left out, since {leaderboard} does not list them: {some_of(others)}.", stacklevel=4)
    return ranked
