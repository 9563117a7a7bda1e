"""A paper's own results."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class PublishedRow:
    name: str
    group: str
    scores: dict[str, float]  # raw, by metric id
    details: dict[str, Any] = field(default_factory=dict)  # as in a scorecard


@dataclass(frozen=True)
class PublishedResults:
    source: str
    method: str  # sentences on how they were measured
    rows: list[PublishedRow]
