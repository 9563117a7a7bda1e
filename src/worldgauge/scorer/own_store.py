"""Gives a Scorer a store of its own, which does not grow, and which no run of the workflow shares."""

import json
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr

from worldgauge.benchmarks.config import Config
from worldgauge.io.recent import Recent
from worldgauge.io.store import Kind, Store
from worldgauge.settings.root import Settings

MOST_BYTES = 128 * 2**20


class RecentStore(Store):
    """Keeps the entries that were used last, in memory. What it lacks, it reads from the config's store.

    So a ground truth's check and a case's checklist stay, while the entries of frames that never come again drop out.
    `root` is for the locks and the ledger that judging keeps in a store.
    """

    def __init__(self, root: Path, shared: Store, most_bytes: int = MOST_BYTES) -> None:
        super().__init__(root)
        self._shared, self._recent = shared, Recent(most_bytes)

    def get(self, kind: Kind, key: str) -> Any | None:
        text = self._recent.get((kind, key))
        return self._shared.get(kind, key) if text is None else json.loads(text)

    def put(self, kind: Kind, key: str, value: object) -> None:
        text = json.dumps(value, allow_nan=False)
        self._recent.put((kind, key), text, len(text))


class _SettingsWithStore(Config):  # type: ignore[valid-type, misc]
    _store: Store = PrivateAttr()

    def store(self) -> Store:
        return self._store


def with_store(settings: Settings, store: Store) -> Settings:
    """Every stage takes its store, and with it the state of the run, from the settings."""
    own = _SettingsWithStore.model_construct(settings.model_fields_set, **dict(settings))
    own._store = store
    return own
