"""Wildcards, and their constraints."""

import re
from collections.abc import Iterable
from typing import Protocol

from worldgauge.workflow.aliases import ALIASES

ANY_GENERATOR = rf"[^/.][^/]*|{re.escape(ALIASES)}/[^/]+"


class Wildcards(Protocol):
    def __getattr__(self, name: str) -> str: ...

    def items(self) -> Iterable[tuple[str, str]]: ...


def any_of(names: Iterable[str]) -> str:
    """Without names, it matches nothing."""
    return "|".join(re.escape(name) for name in names) or "(?!)"
