"""Judges one benchmark's videos for all generators, or counts what doing so would take."""

import importlib
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any

from worldgauge.backbones.fetch import fetch
from worldgauge.backbones.models import Models, fetched_weights
from worldgauge.benchmarks.contract import Benchmark
from worldgauge.benchmarks.judged import Assignment, record_path
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import Shard
from worldgauge.judge.budget import Budget, Usage
from worldgauge.judge.description import embedded_source, judge_weights
from worldgauge.judge.dispatch import dispatch, sole_user
from worldgauge.judge.sender import Sender
from worldgauge.judge.wrapper import Judge
from worldgauge.outputs import write_json
from worldgauge.run_state import run_folder
from worldgauge.settings.judge import OPERATIONAL_KEYS
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

FORMAT = 1


def judge_videos(settings: Settings, benchmark: Benchmark, shard_files: Sequence[str], threads: int) -> None:
    target, store = benchmark.scheme.target, settings.store()
    layout, config = settings.layout(target), settings.judge_of(target)
    models = Models(settings.backbones, fetched_weights(layout, judge_weights(settings, target)), threads)
    with sole_user(config, store):
        sender = Sender(config, settings.media, Budget(config, run_folder(layout.results) / "spent.json"), models)
        earlier = sender.budget.spent.requests
        judge = Judge(config, _model_key(settings, target), store, sender)
        assignments = list(_protocol(benchmark).assignments(settings, Shard.read(shard_files), judge))
        results = iter(dispatch(sender, _tasks(judge, assignments), f"Judging {benchmark.scheme.name}"))
    log.info("Judging %s: %d request(s) made", benchmark.scheme.name, sender.budget.spent.requests - earlier)
    for assignment in assignments:
        record = assignment.finish(list(islice(results, len(assignment.tasks))))
        write_json(record_path(layout, assignment.generator, assignment.protocol, assignment.id), record)
    for generator in benchmark.computed_generators(settings):
        own = [assignment for assignment in assignments if assignment.generator == generator]
        write_json(layout.judged(generator) / "judge.json", _description(settings, benchmark, own, models))


def plan(settings: Settings, shard_files: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Lines for the user. Nothing is called, and no model is loaded."""
    yield "Judge requests still to make:" if shard_files else "Nothing in this config needs a judge."
    for target, files in shard_files.items():
        config, benchmark = settings.judge_of(target), BENCHMARKS[target]
        judge, total = Judge(config, _model_key(settings, target), settings.store(), None), Usage()
        for task in _tasks(judge, _protocol(benchmark).assignments(settings, Shard.read(files), judge)):
            task()
        for usage in judge.pending.values():
            total.add(usage)
        money = f"costing about {total.cost:.4f}" if total.cost < 1 else f"costing about {total.cost:,.2f}"
        if None in (config.input_price, config.output_price):
            money = "free" if config.provider == "embedded" else "set judge.input_price and output_price for a cost"
        yield (
            f"  {benchmark.scheme.name}: {total.requests} request(s) to {_model_name(settings, target)}, "
            f"{len(judge.reused)} already answered; about {total.input_tokens:,} input and "
            f"{total.output_tokens:,} output tokens; {money}"
        )
        if config.provider != "embedded":
            yield f"    at {config.url}"
    if shard_files:
        yield "Tokens are rough, and thinking can multiply the output. Retries and the probe are extra."


def _tasks(judge: Judge, assignments: Iterable[Assignment]) -> list[Callable[[], Any]]:
    return [partial(judge.on_item, f"{each.generator}/{each.id}", task) for each in assignments for task in each.tasks]


def _protocol(benchmark: Benchmark) -> Any:
    return importlib.import_module(f"worldgauge.{benchmark.judging}")


def _model_name(settings: Settings, target: str) -> str:
    config = settings.judge_of(target)
    return embedded_source(settings, config).origin if config.provider == "embedded" else config.model or ""


def _model_key(settings: Settings, target: str) -> str:
    """What stands for the model in the keys of answers. A local folder counts by its content."""
    if not (source := judge_weights(settings, target).get("smolvlm")):
        return _model_name(settings, target)
    weights = fetch(source).sha256 if source.path else f"{source.hub}@{source.revision}"
    return f"{weights} {settings.backbones.precision}"


def _description(settings: Settings, benchmark: Benchmark, own: list[Assignment], models: Models) -> dict[str, Any]:
    target = benchmark.scheme.target
    config, model, prompts = settings.judge_of(target), _model_name(settings, target), benchmark.prompts(settings)
    deviations = [*_protocol(benchmark).deviations(settings, model)]
    if prompts.replaced:
        deviations.append(
            f"The prompts {', '.join(prompts.replaced)} are the user's files, not checked to be the paper's."
        )
    deviations.append("The built-in judge prompts are worldgauge's own wording of the protocol.")
    judge = config.model_dump(exclude={"skip", *OPERATIONAL_KEYS}, exclude_none=True) | {"model": model}
    if "smolvlm" in models.weights:
        judge["revision"] = models.weights["smolvlm"].revision
    items: dict[str, list[str]] = {}
    for assignment in own:
        items.setdefault(assignment.protocol, []).append(assignment.id)
    return {"format": FORMAT, "judge": judge, "prompts": prompts.hashes, "deviations": deviations, "items": items}
