"""What a results folder says of a run that failed, was killed or is still going, so that `load` can tell."""

from collections.abc import Iterable
from pathlib import Path

from worldgauge.io.outputs import read_json, write_json

SCORECARD = "scorecard.json"
_MARK, _OUTDATED = ".unfinished", ".outdated.json"


def mark_unfinished(results: Path) -> None:
    (results / _MARK).touch()


def mark_finished(results: Path) -> None:
    (results / _MARK).unlink(missing_ok=True)


def is_unfinished(results: Path) -> bool:
    return (results / _MARK).exists()


def note_outdated(results: Path, current: Iterable[Path], outdated: Iterable[Path] = ()) -> None:
    """Of a run's outputs. A scorecard stays outdated through later runs, until one of them makes it."""
    names = (outdated_scores(results) - _owners(current)) | _owners(outdated)
    if names:
        write_json(results / _OUTDATED, sorted(names))
    else:
        (results / _OUTDATED).unlink(missing_ok=True)


def outdated_scores(results: Path) -> set[str]:
    """Each as `<target>/<generator>`."""
    return set(read_json(results / _OUTDATED)) if (results / _OUTDATED).exists() else set()


def owner_of(scorecard: Path) -> str:
    return "/".join(scorecard.parts[-3:-1])


def _owners(outputs: Iterable[Path]) -> set[str]:
    return {owner_of(path) for path in outputs if path.name == SCORECARD}
