"""What a Scorer and its worker send each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Setup:
    config: dict[str, Any]
    folder: Path  # the Scorer's own, which outlives a worker
    caller: int  # a process id


@dataclass(frozen=True)
class Request:
    target: str
    case: str  # its id, as the caller spelt it
    video: Path  # in a folder that is this request's alone
    has_rate: bool


class Scores(dict[str, float]):
    """Raw scores by metric id. A metric without a value has no key."""

    unscored: dict[str, str]
    """By metric id: why it has no value."""
    warnings: list[str]
    """What failed or looks wrong, such as a question without an answer, or a frozen video."""
