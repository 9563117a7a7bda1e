"""Shows how large the store is, and prunes it.

A feature or a preview is kept if any results folder refers to it, or if a run of the given config would look for it.
"""

import os
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import product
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
from worldgauge.ownership.unfinished import is_unfinished
from worldgauge.plugins.measuring import plugin_specs
from worldgauge.settings.generators import is_control
from worldgauge.settings.root import Settings
from worldgauge.stages.control_clips import make_controls
from worldgauge.stages.previews import preview_of
from worldgauge.stages.probing import probe_shard
from worldgauge.versions.computation import MadeWith

ABANDONED_SECONDS = 24 * 3600
# By these names the store's files differ from any of the user's in the same folder.
OWN_NAME = re.compile(r"[0-9a-f]{64}\.(json|corrupt)|[0-9a-f]{24}\.(mp4|jpg)|\.[0-9a-f]{32}\.part.*")
UNKNOWN = "Nothing is pruned, since what this config needs is not known"


@dataclass
class _NeededEntries:
    features: set[str] = field(default_factory=set)  # keys
    previews: set[str] = field(default_factory=set)  # names


def describe_store(store: Store, results: Path) -> Iterator[str]:
    if not store.root.is_dir():
        raise UserError(f"{store.root}: there is no store here. Give the config of a run with --configfile.")
    yield f"Store: {store.root}"
    for kind, label in {"answers": "judge answers", "features": "features", "probes": "clip checks"}.items():
        yield f"  {label}: {_amount(list(store.root.glob(f'{kind}/*/[!.]*.json')))}"
    yield f"  previews: {_amount(list(store.root.glob('previews/*/[!.]*')))}"
    unreferenced = _features_besides(store, _referenced(_results_folders(store, results)))
    yield f"  features that no results refer to: {_amount(unreferenced)}"
    yield f"Used by: {', '.join(map(str, _results_folders(store, results))) or 'no results folder that still exists'}"


def prune_store(settings: Settings, drop_answers: bool) -> str:
    store = settings.store()
    folders = _results_folders(store, Path(settings.results))
    with ExitStack() as stack:
        for folder in folders:  # a run in progress has features that nothing refers to yet
            try:
                stack.enter_context(locked(folder))
            except ResultsBusy:
                raise UserError(f"A run is writing to {folder}. Prune the store once it has ended.") from None
        _require_finished(settings, folders)
        referenced = _referenced(folders)
        needed = _needed_entries(settings, referenced)
        features = _features_besides(store, referenced | needed.features) + _scraps(store)
        message = f"Removed features: {_amount(features)}."
        previews = [path for path in _unshown_previews(store, folders) if path.name not in needed.previews]
        if previews:
            message += f" Removed previews: {_amount(previews)}."
        answers = _store_files(store, "answers/*/[!.]*") if drop_answers else []
        message += f" Removed judge answers: {_amount(answers)}." if drop_answers else " Judge answers are kept."
        for path in [*features, *previews, *answers]:
            path.unlink()
        return message


def _require_finished(settings: Settings, folders: list[Path]) -> None:
    """Nothing refers to an interrupted run's newest features, and only its config says which they are."""
    for folder in folders:
        if is_unfinished(folder) and not (settings.generators and folder == Path(settings.results).resolve()):
            raise UserError(
                f"Nothing is pruned, since the last run in {folder} did not finish. "
                "Finish it, or prune with its config as --configfile."
            )


def _results_folders(store: Store, results: Path) -> list[Path]:
    return sorted(folder for folder in {results.resolve(), *store.users()} if folder.is_dir())


def _referenced(folders: list[Path]) -> set[str]:
    """The keys of the features that these results folders were made from."""
    keys: set[str] = set()
    for folder, target in product(folders, BENCHMARKS):
        for path in folder.glob(f"{target}/features/*/[0-9]*.json"):
            keys |= _keys_in(path)
    return keys


def _keys_in(features_file: Path) -> set[str]:
    keys = set()
    for by_generator in read_features([features_file]).values():
        for entries in by_generator.values():
            for entry in entries.values():
                keys |= {entry.key, *entry.parts}
    return keys


def _needed_entries(settings: Settings, referenced: set[str]) -> _NeededEntries:
    """What a run of this config would look for, whatever the last run in its results was.

    The `referenced` features show which packages the jobs run with, as under conda those are not this process's.
    """
    store, needed = settings.store(), _NeededEntries()
    in_use: list[MadeWith] = []
    for entry in _stored_entries(store, referenced):
        if entry.get("made_with") and MadeWith(**entry["made_with"]) not in in_use:
            in_use.append(MadeWith(**entry["made_with"]))

    def add_keys(specs: Iterable[FeatureSpec]) -> None:
        for spec in specs:
            versions = [spec.made_with, *(each for each in in_use if each.code == spec.made_with.code)]
            needed.features.update(replace(spec, made_with=version).key for version in versions)

    for benchmark in BENCHMARKS.values():
        if not benchmark.clip_owners(settings):
            continue
        models = _models(settings, benchmark)
        for shard in _probed_shards(settings, benchmark):
            if benchmark.features:
                add_keys(benchmark.features.specs(settings, shard, models))
            add_keys(plugin_specs(settings, benchmark, shard))
            clips = [clip for own in shard.clips.values() for clip in own.values() if clip.ok]
            needed.previews.update(preview_of(settings, clip)[0] for clip in clips)
    needed.features |= {part for entry in _stored_entries(store, needed.features) for part in entry.get("parts", [])}
    return needed


def _stored_entries(store: Store, keys: set[str]) -> Iterator[dict[str, Any]]:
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


def _probed_shards(settings: Settings, benchmark: AnyBenchmark) -> Iterator[Shard[Any]]:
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


def _features_besides(store: Store, keys: set[str]) -> list[Path]:
    return [path for path in _store_files(store, "features/*/[!.]*.json") if path.stem not in keys]


def _scraps(store: Store) -> list[Path]:
    """Features that could not be read, and files that a killed job left half written."""
    partial = _store_files(store, "*/*/.*")
    abandoned = [path for path in partial if time.time() - path.stat().st_mtime > ABANDONED_SECONDS]
    return _store_files(store, "features/*/*.corrupt") + abandoned


def _unshown_previews(store: Store, folders: list[Path]) -> list[Path]:
    shown = {path.name for folder in folders for path in folder.glob("report/previews/*/*")}
    return [path for path in _store_files(store, "previews/*/[!.]*") if path.name not in shown]


def _store_files(store: Store, pattern: str) -> list[Path]:
    return [path for path in store.root.glob(pattern) if OWN_NAME.fullmatch(path.name)]


def _amount(paths: list[Path]) -> str:
    return f"{len(paths):,} ({sum(path.stat().st_size for path in paths) / 1e6:.1f} MB)"
