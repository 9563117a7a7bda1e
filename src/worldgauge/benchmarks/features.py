"""The feature stage, which MemoBench's groups, VideoScience's evidence and users' plugins share.

A feature is something measured on one clip, such as its PSNR in each frame. One job computes some features for one
shard, and writes them to a features file. Each value is also kept in the store, under a key that covers all that it
depends on, so that no later job computes it again.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models
from worldgauge.errors import ClipError
from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_json
from worldgauge.io.records import Record, as_json, from_json
from worldgauge.io.store import Store
from worldgauge.media.clip import ProbedClip
from worldgauge.progress import Progress
from worldgauge.versions.computation import MadeWith

FORMAT = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FeatureSpec:
    """One feature of one clip, before it is computed."""

    name: tuple[str, ...]
    made_with: MadeWith
    depends_on: Sequence[object]  # all else that can change its values, the digests of its clips included
    clip: ProbedClip
    reference: ProbedClip | None

    @property
    def key(self) -> str:
        return digest([*self.name, asdict(self.made_with), *self.depends_on])


class FeatureEntry(Record):
    """One feature of one clip: its values, or an error, or neither where the feature does not apply."""

    values: Any = None  # of the feature's own type
    error: str = ""
    device: str = ""
    made_with: MadeWith | None = None
    key: str = ""  # in the store
    parts: list[str] = []  # the keys of the other stored entries that it was made from
    digest: str = ""  # of the clip, where a reader may meet an entry of an earlier run


Entries = dict[str, dict[str, dict[str, FeatureEntry]]]  # by feature, generator and clip id


class FeatureJob:
    """Gathers the entries of one features file, taking from the store whatever is already there."""

    def __init__(
        self, label: str, features: Sequence[str], clip_count: int, store: Store, models: Models | None = None
    ) -> None:
        self.entries: Entries = {feature: {} for feature in features}
        self._label, self._store, self._models = label, store, models
        self._progress = Progress(label, len(features) * clip_count)
        self._computed = self._reused = 0

    def get(self, spec: FeatureSpec, compute: Callable[[], object]) -> FeatureEntry:
        """Calls `compute` only if the store lacks the entry. To compute many at once, use `look_up` and `keep`."""
        entry = self.look_up(spec)
        if entry is not None:
            return entry
        try:
            result = compute()
        except ClipError as error:
            result = error
        return self.keep(spec, result)

    def look_up(self, spec: FeatureSpec) -> FeatureEntry | None:
        entry = stored_entry(self._store, spec.key)
        if entry is not None:
            self._reused += 1
        return entry

    def keep(self, spec: FeatureSpec, result: object, parts: Iterable[str] = ()) -> FeatureEntry:
        """`result` is the values, or a ClipError. An error is never stored, since it may be the machine's fault."""
        self._computed += 1
        spec.clip.require_unchanged()
        if spec.reference:
            spec.reference.require_unchanged()
        if isinstance(result, ClipError):
            return FeatureEntry(error=str(result))
        device = self._models.device_used if self._models else ""
        entry = FeatureEntry(values=result, device=device, made_with=spec.made_with, key=spec.key, parts=sorted(parts))
        self._store.put("features", entry.key, as_json(entry))
        return entry

    def add(self, feature: str, generator: str, clip_id: str, entry: FeatureEntry) -> None:
        self.entries[feature].setdefault(generator, {})[clip_id] = entry
        self._progress.advance()

    def write(self, path: Path) -> None:
        log.info("%s: %d computed, %d reused", self._label, self._computed, self._reused)
        saved: dict[str, dict[str, Any]] = {feature: {} for feature in self.entries}
        for feature, by_generator in self.entries.items():
            # Sorted, since the order in which generators were added depends on what the store had.
            for generator, by_clip in sorted(by_generator.items()):
                saved[feature][generator] = {clip_id: as_json(entry) for clip_id, entry in by_clip.items()}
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


def versions_of(entries: Iterable[FeatureEntry]) -> list[MadeWith]:
    """Each distinct version once."""
    versions: list[MadeWith] = []
    for entry in entries:
        if entry.made_with and entry.made_with not in versions:
            versions.append(entry.made_with)
    return versions
