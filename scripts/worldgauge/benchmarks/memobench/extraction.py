"""Computes one backbone's features for one shard, taking from the store whatever is already there."""

import importlib
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2

from worldgauge.backbones.models import Models, fetched_weights
from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.feature_files import write_features
from worldgauge.benchmarks.memobench.case import Case
from worldgauge.benchmarks.memobench.groups import Extractor, extractors_on
from worldgauge.benchmarks.memobench.task import Context, Task
from worldgauge.benchmarks.shards import Shard
from worldgauge.code_version import extractor_version
from worldgauge.errors import ClipError
from worldgauge.hashing import digest
from worldgauge.progress import Progress
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

Entry = dict[str, Any]  # `values` with `device`, `key` and `parts`; or `error`; or empty where it does not apply


def extract_shard(settings: Settings, backbone: str, shard_files: Sequence[str], output: Path, threads: int) -> None:
    shard, chosen = Shard.read(shard_files), extractors_on(settings, backbone)
    names = {name for extractor in chosen.values() for name in extractor.weights}
    models = Models(settings.backbones, fetched_weights(settings.layout("memobench"), names), threads)
    cv2.setNumThreads(threads)
    tasks_by_case = [_tasks(shard, Case(**case)) for case in shard.cases.values()]
    total = len(chosen) * sum(map(len, tasks_by_case))
    progress = Progress(f"{backbone} features, shard {output.stem}", total)
    features: dict[str, dict[str, dict[str, Entry]]] = {name: {} for name in chosen}
    computed = 0
    with ThreadPoolExecutor(threads) as pool:
        for tasks in tasks_by_case:
            scratch: dict[Any, Any] = {}
            for name, extractor in chosen.items():
                identity = [name, extractor_version(extractor.qualified), models.identity(extractor.weights)]
                entries, fresh = _entries(
                    extractor, tasks, Context(settings, models, pool, identity, scratch), progress
                )
                computed += fresh
                for generator, entry in entries.items():
                    features[name].setdefault(generator, {})[tasks[generator].case.id] = entry
    log.info("%s features, shard %s: %d computed, %d reused", backbone, output.stem, computed, total - computed)
    write_features(output, features)


def _tasks(shard: Shard, case: Case) -> dict[str, Task]:
    clips = {owner: by_id[case.id] for owner, by_id in shard.clips.items()}
    truth = clips.pop(REFERENCE)
    return {generator: Task(case, clip, truth) for generator, clip in clips.items() if clip.ok}


def _entries(
    extractor: Extractor, tasks: dict[str, Task], context: Context, progress: Progress
) -> tuple[dict[str, Entry], int]:
    """Each generator's entry for one case, and how many had to be computed."""
    module, store = importlib.import_module(f"worldgauge.{extractor.qualified}"), context.settings.store()
    entries: dict[str, Entry] = {}
    waiting: dict[str, list[str]] = {}  # generators with the same clip share a key
    for generator, task in tasks.items():
        try:
            request = module.request(task, context.settings)
            key = digest([context.identity, task.clip.digest, request])
            entry = {} if request is None else store.get("features", key)
        except ClipError as error:
            entry = {"error": str(error)}
        if entry is None:
            waiting.setdefault(key, []).append(generator)
        else:
            entries[generator] = entry
            progress.advance()
    keys = {tasks[generators[0]]: key for key, generators in waiting.items()}
    for task, result in module.extract(list(keys), context) if keys else ():
        task.clip.require_unchanged()
        task.truth.require_unchanged()
        if isinstance(result, ClipError):
            log.warning("%s: %s", task.clip.path, result)
            entry = {"error": str(result)}
        else:
            entry = {"values": result, "device": context.models.device_used}
            entry |= {"key": keys[task], "parts": sorted(context.parts)}
            store.put("features", keys[task], entry)
        for generator in waiting[keys[task]]:
            entries[generator] = entry
            progress.advance()
    return entries, len(keys)
