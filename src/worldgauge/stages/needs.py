"""Which of the store's entries a run of a config would look for, whatever the last run in its results was."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import Shard, read_shards
from worldgauge.errors import UserError
from worldgauge.plugins.measuring import plugin_keys
from worldgauge.settings.names import is_control
from worldgauge.settings.root import Settings
from worldgauge.stages.controls import make_controls
from worldgauge.stages.previews import preview_of
from worldgauge.stages.probe import probe_shard
from worldgauge.stages.sharding import slots_by_shard
from worldgauge.store import Store
from worldgauge.versions.computation import MadeWith

UNKNOWN = "Nothing is pruned, since what this config needs is not known"


@dataclass
class Needs:
    features: set[str] = field(default_factory=set)  # keys
    previews: set[str] = field(default_factory=set)  # names


def needs_of(settings: Settings, referenced: set[str]) -> Needs:
    """The `referenced` features show which packages the jobs run with, as under conda those are not this process's."""
    store, needs = settings.store(), Needs()
    in_use: list[MadeWith] = []
    for entry in _entries(store, referenced):
        if entry.get("made_with") and MadeWith(**entry["made_with"]) not in in_use:
            in_use.append(MadeWith(**entry["made_with"]))

    def versions(here: MadeWith) -> list[MadeWith]:
        return [here, *(each for each in in_use if each.code == here.code and each != here)]

    for benchmark in BENCHMARKS.values():
        if not benchmark.clip_owners(settings):
            continue
        models = _models(settings, benchmark)
        for shard in _shards(settings, benchmark):
            needs.features.update(benchmark.feature_keys(settings, shard, models, versions))
            needs.features.update(plugin_keys(settings, benchmark, shard, versions))
            clips = [clip for own in shard.clips.values() for clip in own.values() if clip.ok]
            needs.previews.update(preview_of(settings, clip)[0] for clip in clips)
    needs.features |= {part for entry in _entries(store, needs.features) for part in entry.get("parts", [])}
    return needs


def _entries(store: Store, keys: set[str]) -> Iterator[dict[str, Any]]:
    """A feature's parts are stored as bare values."""
    stored = (store.get("features", key) for key in keys if key)
    return (value for value in stored if isinstance(value, dict))


def _models(settings: Settings, benchmark: AnyBenchmark) -> Models:
    """They load nothing: keys need only the weights' digests."""
    files = [
        Path(settings.results, benchmark.target, "weights", f"{name}.json") for name in benchmark.weights(settings)
    ]
    for file in files:
        if not file.exists():
            raise UserError(f"{UNKNOWN} without its {file.stem} weights. Run the target `weights` first.")
    return Models(settings.backbones, read_weights(files), threads=1)


def _shards(settings: Settings, benchmark: AnyBenchmark) -> Iterator[Shard[Any]]:
    listing = benchmark.listing(settings)
    if listing.absent:
        raise UserError("\n".join([f"{UNKNOWN}:", *listing.absent.values()]))
    for name in slots_by_shard(settings, listing):
        with tempfile.TemporaryDirectory() as scratch:
            files = [Path(scratch, "clips.json")]
            probe_shard(settings, benchmark, name, files[0], os.cpu_count() or 1)
            if any(map(is_control, benchmark.clip_owners(settings))):
                files.append(Path(scratch, "controls.json"))
                make_controls(settings, benchmark, files[0], files[1], Path(scratch, "videos"))
            yield read_shards(files, benchmark.case_type)
