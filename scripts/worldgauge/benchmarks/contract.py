"""What a benchmark tells the shared stages. All of it is used while the Snakefile is parsed, so it stays light."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.backbones.weights import Source
from worldgauge.judge.prompts import Prompts
from worldgauge.media.clip import Clip
from worldgauge.scoring.scorecard import Scheme
from worldgauge.settings.root import Settings

# Owns the ground-truth and reference clips. No generator can be called this.
REFERENCE = "/reference"


@dataclass(frozen=True)
class Slot:
    """A clip that should exist. `paths` holds the best matches: none means missing, several mean ambiguous."""

    owner: str
    id: str
    case: str
    paths: tuple[str, ...]


@dataclass
class Listing:
    """What the benchmark's tables expect, matched against the folders. No clip has been opened."""

    cases: dict[str, dict[str, Any]] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)
    unrecognised: dict[str, list[str]] = field(default_factory=dict)
    expected_names: list[str] = field(default_factory=list)
    is_cut_short: bool = False  # by a limit, so the videos of the cases beyond it are not strays
    tables: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    deviations: list[str] = field(default_factory=list)


def _as_probed(_case: dict[str, Any], clip: Clip, _reference: Clip | None) -> Clip:
    return clip


@dataclass(frozen=True)
class Benchmark:
    scheme: Scheme
    computed_generators: Callable[[Settings], list[str]]
    listing: Callable[[Settings], Listing]
    weights: Callable[[Settings], dict[str, Source]]
    prompts: Callable[[Settings], Prompts]
    judging: str  # the module with `assignments` and `deviations`, by name since only the judge's job imports it
    importer: str  # the module with `FORMATS` and `read`
    is_judged: Callable[[Settings], bool] = lambda _settings: True
    judge_features: Callable[[Settings], list[str]] = lambda _settings: []  # the backbones whose features it reads
    ratings_file: Callable[[Settings], str | None] = lambda _settings: None  # people's, which need no videos
    unranked: tuple[str, ...] = ()  # owners of scorecards that are no generator
    # Fails a sound clip that the protocol cannot use, given its case and that case's reference clip.
    vet: Callable[[dict[str, Any], Clip, Clip | None], Clip] = _as_probed
