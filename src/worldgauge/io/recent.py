"""Keeps values in memory up to a size, for a process that lives long."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any


class Recent:
    """What was used longest ago drops out first. With no bytes to fill, it keeps nothing."""

    def __init__(self, most_bytes: int = 0) -> None:
        self._free_bytes = most_bytes
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: Hashable, value: object, size: int) -> None:
        with self._lock:
            _, replaced_size = self._entries.pop(key, (None, 0))
            self._entries[key] = value, size
            self._free_bytes += replaced_size - size
            while self._free_bytes < 0:
                _, (_, dropped_size) = self._entries.popitem(last=False)
                self._free_bytes += dropped_size
