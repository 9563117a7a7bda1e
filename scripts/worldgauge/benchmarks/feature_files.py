"""A features file holds one shard's entries, by feature, generator and clip id."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from worldgauge.outputs import read_json, write_json

FORMAT = 1
Entries = dict[str, dict[str, dict[str, Any]]]


def write_features(path: Path, entries: Entries) -> None:
    write_json(path, {"format": FORMAT, "features": entries}, indent=None)


def read_features(paths: Iterable[str | Path]) -> Entries:
    union: Entries = {}
    for path in paths:
        for feature, by_generator in read_json(Path(path))["features"].items():
            for generator, entries in by_generator.items():
                union.setdefault(feature, {}).setdefault(generator, {}).update(entries)
    return union
