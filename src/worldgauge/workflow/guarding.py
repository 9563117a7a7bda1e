"""Keeps a run from costing the user a file. Snakemake deletes a job's outputs and logs before it runs the job."""

import shutil
import sys
from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from worldgauge.errors import some_of
from worldgauge.ownership.copies import require_own
from worldgauge.ownership.records import OwnFiles, name_in, refuse
from worldgauge.unfinished import SCORECARD

EDITED = "edited"  # the folder in which edited results are kept
BUNDLE = "bundle.zip"


def make_room(results: Path, due: Collection[Path]) -> None:
    """`due` are the outputs and logs of the jobs that are to run. Stops first if any holds a file of the user's."""
    if not due:
        return
    own = OwnFiles(results)
    refuse(own.foreign(sorted(due)), "set another `results`")
    own.take_over()
    bundle = own.folder / BUNDLE
    # Whoever is sent a bundle cannot see that the scores beside it have changed.
    is_bundle_outdated = bundle.is_file() and own.has(bundle) and any(path.name == SCORECARD for path in due)
    _set_aside(own, own.edited(sorted(due)))
    if is_bundle_outdated:
        _set_aside(own, own.edited([bundle]))
        bundle.unlink(missing_ok=True)
        if not any(path.name == BUNDLE for path in due):
            print(f"Removed {bundle}, since its scores are outdated. The target `bundle` renews it.", file=sys.stderr)


def require_deletable(results: Path, outputs: Collection[Path]) -> None:
    """For Snakemake's --delete-all-output, which would take any file that is in an output's place."""
    require_own(OwnFiles(results), sorted(outputs), "name fewer targets")


def remove_unlisted(own: OwnFiles, publication: str, outputs: Collection[Path]) -> None:
    """Removes the tables or pages of an earlier config, so that no paper keeps including them."""
    listed = {Path(name_in(own.folder, path)) for path in outputs}
    names = [file.relative_to(own.folder) for file in own.under(publication)]
    own.remove(own.folder / name for name in names if listed.isdisjoint([name, *name.parents]))


def _set_aside(own: OwnFiles, edited: list[Path]) -> None:
    folder = own.folder / EDITED / datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    names = [name_in(own.folder, file).replace("../", "") for file in edited]
    for file, name in zip(edited, names, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, folder / name)
    if edited:
        print(f"Edited since a run made them, so kept in {folder}/: {some_of(names)}", file=sys.stderr)
