"""Judges one generator's videos on one benchmark."""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models, read_weights
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.judge_records import FORMAT, Assignment, JudgeDescription, JudgeFolder
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.judge.account import Account
from worldgauge.judge.description import embedded_source, judge_weights
from worldgauge.judge.dispatch import dispatch, sole_user
from worldgauge.judge.sender import Sender
from worldgauge.judge.wrapper import Judge
from worldgauge.progress import announcements
from worldgauge.records import write_record
from worldgauge.scoring.provenance import JudgeIdentity
from worldgauge.settings.judge import OPERATIONAL_KEYS
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)


def judge_videos(
    settings: Settings,
    benchmark: AnyBenchmark,
    clips_file: Path,
    feature_files: Sequence[Path],
    weight_files: Sequence[Path],
    folder: JudgeFolder,
    threads: int,
) -> None:
    own = read_generator_clips(clips_file, benchmark.case_type)
    config, store = settings.judge_of(benchmark.target), settings.store()
    models = Models(settings.backbones, read_weights(weight_files), threads, settings.run_state().encoded_frames)
    label = f"Judging {own.generator} on {benchmark.scheme.name}"
    ledger = settings.run_state().spending_file
    with sole_user(config, store, ledger):
        sender = Sender(config, settings.media, Account(config, ledger), models)
        earlier = sender.account.balance.requests
        judge = Judge(config, model_key(settings, benchmark.target), store, sender)
        assignments = list(benchmark.assignments(settings, own, judge, feature_files))
        try:
            results = iter(dispatch(sender, tasks_of(judge, own.generator, assignments), label))
        finally:
            balance = sender.account.balance
            log.info("%s: %d request(s) made", label, balance.requests - earlier)
            if balance.spent.cost or balance.unknown.cost:
                announcements.info("This run has spent %s", balance.cost_in_words)
    for assignment in assignments:
        own_results = list(islice(results, len(assignment.tasks)))
        folder.write(assignment.protocol, assignment.id, assignment.finish(own_results))
    write_record(folder.description_file, _description(settings, benchmark, assignments, models))


def tasks_of(judge: Judge, generator: str, assignments: Iterable[Assignment]) -> list[Callable[[], Any]]:
    return [partial(judge.on_item, f"{generator}/{each.id}", task) for each in assignments for task in each.tasks]


def model_name(settings: Settings, target: str) -> str:
    config = settings.judge_of(target)
    if config.provider == "embedded":
        return embedded_source(settings, config).origin
    return config.model or ""


def model_key(settings: Settings, target: str) -> str:
    """What stands for the model in the keys of answers. A local folder counts by its content."""
    source = judge_weights(settings, target).get("smolvlm")
    if source is None:
        return model_name(settings, target)
    weights = fetch(source).sha256 if source.path else f"{source.hub}@{source.revision}"
    return f"{weights} {settings.backbones.precision}"


def _description(
    settings: Settings, benchmark: AnyBenchmark, assignments: list[Assignment], models: Models
) -> JudgeDescription:
    model, prompts = model_name(settings, benchmark.target), benchmark.prompts(settings)
    deviations = list(benchmark.judge_deviations(settings, model))
    notes = []
    if prompts.replaced:
        notes.append(
            f"The prompts {', '.join(prompts.replaced)} are the user's files, taken to be the paper's unchecked."
        )
    identity = settings.judge_of(benchmark.target).model_dump(exclude={"skip", *OPERATIONAL_KEYS}, exclude_none=True)
    identity["model"] = model
    if "smolvlm" in models.weights:
        identity["revision"] = models.weights["smolvlm"].revision
    items: dict[str, list[str]] = {}
    for assignment in assignments:
        items.setdefault(assignment.protocol, []).append(assignment.id)
    return JudgeDescription(
        format=FORMAT,
        judge=JudgeIdentity(**identity),
        prompts=prompts.hashes,
        deviations=deviations,
        notes=notes,
        items=items,
    )
