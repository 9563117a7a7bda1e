"""Shows how large the store is, and prunes the features that neither results nor the given config need."""

import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.features import FeatureSpec, read_features
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import Shard, read_shards, slots_by_shard
from worldgauge.errors import UserError
from worldgauge.io.store import Store
from worldgauge.locks import ResultsBusy, locked
from worldgauge.plugins.measuring import plugin_specs
from worldgauge.settings.generators import is_control
from worldgauge.settings.root import Settings
from worldgauge.stages.controls import make_controls
from worldgauge.stages.previews import preview_of
from worldgauge.stages.probe import probe_shard
from worldgauge.unfinished import is_unfinished
from worldgauge.versions.computation import MadeWith

# MERGED: Which of the store's entries a run of a config would look for, whatever the last run in its results was.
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

    def add_keys(specs: Iterable[FeatureSpec]) -> None:
        for spec in specs:
            versions = [spec.made_with, *(each for each in in_use if each.code == spec.made_with.code)]
            needs.features.update(replace(spec, made_with=version).key for version in versions)

    for benchmark in BENCHMARKS.values():
        if not benchmark.clip_owners(settings):
            continue
        models = _models(settings, benchmark)
        for shard in _shards(settings, benchmark):
            if benchmark.features:
                add_keys(benchmark.features.specs(settings, shard, models))
            add_keys(plugin_specs(settings, benchmark, shard))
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


ABANDONED_SECONDS = 24 * 3600
# By these names the store's files differ from any of the user's in the same folder.
OWN_NAME = re.compile(r"[0-9a-f]{64}\.(json|corrupt)|[0-9a-f]{24}\.(mp4|jpg)|\.[0-9a-f]{32}\.part.*")


def describe_store(store: Store, results: Path) -> Iterator[str]:
    if not store.root.is_dir():
        raise UserError(f"{store.root}: there is no store here. Give the config of a run with --configfile.")
    yield f"Store: {store.root}"
    for kind, label in {"answers": "judge answers", "features": "features", "probes": "clip checks"}.items():
        yield f"  {label}: {_amount(list(store.root.glob(f'{kind}/*/[!.]*.json')))}"
    yield f"  previews: {_amount(list(store.root.glob('previews/*/[!.]*')))}"
    unreferenced = _features_besides(store, _referenced(_users(store, results)))
    yield f"  features that no results refer to: {_amount(unreferenced)}"
    yield f"Used by: {', '.join(map(str, _users(store, results))) or 'no results folder that still exists'}"


def prune_store(settings: Settings, drop_answers: bool) -> str:
    store = settings.store()
    users = _users(store, Path(settings.results))
    with ExitStack() as stack:
        for folder in users:  # a run in progress has features that nothing refers to yet
            try:
                stack.enter_context(locked(folder))
            except ResultsBusy:
                raise UserError(f"A run is writing to {folder}. Prune the store once it has ended.") from None
        _require_finished(settings, users)
        referenced = _referenced(users)
        needs = needs_of(settings, referenced)
        scraps = [path for path in _own(store, "*/*/.*") if time.time() - path.stat().st_mtime > ABANDONED_SECONDS]
        doomed = [*_features_besides(store, referenced | needs.features), *_own(store, "features/*/*.corrupt"), *scraps]
        message = f"Removed features: {_amount(doomed)}."
        previews = [path for path in _unshown_previews(store, users) if path.name not in needs.previews]
        if previews:
            message += f" Removed previews: {_amount(previews)}."
        answers = _own(store, "answers/*/[!.]*") if drop_answers else []
        message += f" Removed judge answers: {_amount(answers)}." if drop_answers else " Judge answers are kept."
        for path in [*doomed, *previews, *answers]:
            path.unlink()
        return message


def _require_finished(settings: Settings, users: list[Path]) -> None:
    """Nothing refers to an interrupted run's newest features, and only its config says which they are."""
    for folder in users:
        if is_unfinished(folder) and not (settings.generators and folder == Path(settings.results).resolve()):
            raise UserError(
                f"Nothing is pruned, since the last run in {folder} did not finish. "
                "Finish it, or prune with its config as --configfile."
            )


def _users(store: Store, results: Path) -> list[Path]:
    return sorted(folder for folder in {results.resolve(), *store.users()} if folder.is_dir())


def _referenced(users: list[Path]) -> set[str]:
    keys: set[str] = set()
    for folder in users:
        for target in BENCHMARKS:
            for path in folder.glob(f"{target}/features/*/[0-9]*.json"):
                keys |= _keys_in(path)
    return keys


def _features_besides(store: Store, keys: set[str]) -> list[Path]:
    return [path for path in _own(store, "features/*/[!.]*.json") if path.stem not in keys]


def _unshown_previews(store: Store, users: list[Path]) -> list[Path]:
    shown = {path.name for folder in users for path in folder.glob("report/previews/*/*")}
    return [path for path in _own(store, "previews/*/[!.]*") if path.name not in shown]


def _keys_in(features_file: Path) -> set[str]:
    keys = set()
    for by_generator in read_features([features_file]).values():
        for entries in by_generator.values():
            for entry in entries.values():
                keys |= {entry.key, *entry.parts}
    return keys


def _own(store: Store, pattern: str) -> list[Path]:
    return [path for path in store.root.glob(pattern) if OWN_NAME.fullmatch(path.name)]


def _amount(paths: list[Path]) -> str:
    return f"{len(paths):,} ({sum(path.stat().st_size for path in paths) / 1e6:.1f} MB)"
