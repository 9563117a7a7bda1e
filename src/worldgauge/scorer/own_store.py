"""Gives a Scorer a store of its own, which does not grow, and which no run of the workflow shares."""

import json
import threading
from collections import OrderedDict
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr

from worldgauge.benchmarks.config import Config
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
        self._shared, self._free_bytes = shared, most_bytes
        self._entries: OrderedDict[tuple[Kind, str], str] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, kind: Kind, key: str) -> Any | None:
        with self._lock:
            if (kind, key) in self._entries:
                self._entries.move_to_end((kind, key))
                return json.loads(self._entries[kind, key])
        return self._shared.get(kind, key)

    def put(self, kind: Kind, key: str, value: object) -> None:
        text = json.dumps(value, allow_nan=False)
        with self._lock:
            self._free_bytes += len(self._entries.pop((kind, key), "")) - len(text)
            self._entries[kind, key] = text
            while self._free_bytes < 0:
                self._free_bytes += len(self._entries.popitem(last=False)[1])


class _SettingsWithStore(Config):  # type: ignore[valid-type, misc]
    _store: Store = PrivateAttr()

    def store(self) -> Store:
        return self._store


def with_store(settings: Settings, store: Store) -> Settings:
    """Every stage takes its store, and with it the state of the run, from the settings."""
    own = _SettingsWithStore.model_construct(settings.model_fields_set, **dict(settings))
    own._store = store
    return own
