"""Shows how large the store is, and prunes the features that no results refer to."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from worldgauge.benchmarks.feature_files import read_features
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.locks import ResultsBusy, locked
from worldgauge.store import Store

ABANDONED_SECONDS = 24 * 3600


def describe_store(store: Store, results: Path) -> Iterator[str]:
    if not store.root.is_dir():
        raise UserError(f"{store.root}: there is no store here. Give the config of a run with --configfile.")
    yield f"Store: {store.root}"
    for kind, label in {"answers": "judge answers", "features": "features", "probes": "clip checks"}.items():
        yield f"  {label}: {_amount(list(store.root.glob(f'{kind}/*/[!.]*.json')))}"
    yield f"  previews: {_amount(list(store.root.glob('previews/*/[!.]*')))}"
    yield f"  features that no results refer to: {_amount(_unreferenced(store, _users(store, results)))}"
    yield f"Used by: {', '.join(map(str, _users(store, results))) or 'no results folder that still exists'}"


def prune_store(store: Store, results: Path, drop_answers: bool) -> str:
    users = _users(store, results)
    with ExitStack() as stack:
        for folder in users:  # a run in progress has features that nothing refers to yet
            try:
                stack.enter_context(locked(folder))
            except ResultsBusy:
                raise UserError(f"A run is writing to {folder}. Prune the store once it has ended.") from None
        scraps = [
            path for path in store.root.glob("*/*/.*.part*") if time.time() - path.stat().st_mtime > ABANDONED_SECONDS
        ]
        doomed = [*_unreferenced(store, users), *store.root.glob("features/*/*.corrupt"), *scraps]
        message = f"Removed features: {_amount(doomed)}."
        previews = _unshown_previews(store, users)
        if previews:
            message += f" Removed previews: {_amount(previews)}."
        for path in [*doomed, *previews]:
            path.unlink()
        if not drop_answers:
            return f"{message} Judge answers are kept."
        message += f" Removed judge answers: {_amount(list(store.root.glob('answers/*/*.json')))}."
        shutil.rmtree(store.root / "answers", ignore_errors=True)
        return message


def _users(store: Store, results: Path) -> list[Path]:
    return sorted(folder for folder in {results.resolve(), *store.users()} if folder.is_dir())


def _unreferenced(store: Store, users: list[Path]) -> list[Path]:
    keys: set[str] = set()
    for folder in users:
        for target in BENCHMARKS:
            for path in folder.glob(f"{target}/features/*/[0-9]*.json"):
                keys |= _keys_in(path)
    return [path for path in store.root.glob("features/*/[!.]*.json") if path.stem not in keys]


def _unshown_previews(store: Store, users: list[Path]) -> list[Path]:
    shown = {path.name for folder in users for path in folder.glob("report/previews/*/*")}
    return [path for path in store.root.glob("previews/*/[!.]*") if path.name not in shown]


def _keys_in(features_file: Path) -> set[str]:
    keys = set()
    for by_generator in read_features([features_file]).values():
        for entries in by_generator.values():
            for entry in entries.values():
                keys |= {entry.key, *entry.parts}
    return keys


def _amount(paths: list[Path]) -> str:
    return f"{len(paths):,} ({sum(path.stat().st_size for path in paths) / 1e6:.1f} MB)"
