"""A features file holds one shard's entries, by feature, generator and clip id."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from worldgauge.io.outputs import read_json, write_json
from worldgauge.io.records import Record, as_json, from_json
from worldgauge.io.store import Store
from worldgauge.versions.computation import MadeWith

FORMAT = 1


class FeatureEntry(Record):
    """One feature of one clip: its values, or an error, or neither where the feature does not apply."""

    values: Any = None  # of the feature's own type
    error: str = ""
    device: str = ""
    made_with: MadeWith | None = None
    key: str = ""  # in the store
    parts: list[str] = []  # the keys of the other stored entries that it was made from
    digest: str = ""  # of the clip, where a reader may meet an entry of an earlier run


Entries = dict[str, dict[str, dict[str, FeatureEntry]]]
# From a feature's version in this process to all that jobs may give it, since theirs can have other packages.
Versions = Callable[[MadeWith], list[MadeWith]]


def write_features(path: Path, entries: Entries) -> None:
    saved = {
        feature: {generator: _as_json(by_clip) for generator, by_clip in by_generator.items()}
        for feature, by_generator in entries.items()
    }
    write_json(path, {"format": FORMAT, "features": saved}, indent=None)


def read_features(paths: Iterable[Path], only_generator: str | None = None) -> Entries:
    union: Entries = {}
    for path in paths:
        for feature, by_generator in read_json(path)["features"].items():
            known = union.setdefault(feature, {})
            for generator, saved in by_generator.items():
                if only_generator in (None, generator):
                    known.setdefault(generator, {}).update(from_json(dict[str, FeatureEntry], saved, path))
    return union


def stored_entry(store: Store, key: str) -> FeatureEntry | None:
    saved = store.get("features", key)
    return None if saved is None else from_json(FeatureEntry, saved, store.path("features", key))


def store_entry(store: Store, entry: FeatureEntry) -> None:
    store.put("features", entry.key, as_json(entry))


def versions_of(entries: Iterable[FeatureEntry]) -> list[MadeWith]:
    """Each distinct version once."""
    versions: list[MadeWith] = []
    for entry in entries:
        if entry.made_with and entry.made_with not in versions:
            versions.append(entry.made_with)
    return versions


def _as_json(by_clip: dict[str, FeatureEntry]) -> dict[str, Any]:
    return {name: as_json(entry) for name, entry in by_clip.items()}
