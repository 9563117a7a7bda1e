"""Counts the judge requests that a run would still make. Nothing is called, and no model is loaded."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.benchmarks.listing import REFERENCE
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import GeneratorClips, Shard, read_generator_clips
from worldgauge.io.hashing import digest
from worldgauge.judge.audit_scenes import rendered
from worldgauge.judge.batch import SentBatches
from worldgauge.judge.budget import Usage
from worldgauge.judge.client import Judge
from worldgauge.judge.protocol import protocol_in_words
from worldgauge.media.clip import ProbedClip
from worldgauge.settings.generators import is_control
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.stages.audit import audit_tasks
from worldgauge.stages.generator_inputs import before_any_video
from worldgauge.stages.judging import model_key, model_name, tasks_of

NO_PRICES = "set judge.input_price and output_price for a cost"
STAND_IN = ProbedClip(frames=81, width=1280, height=720, fps=16)


@dataclass
class _Bill:
    lines: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    videos_to_make: int = 0
    has_unpriced: bool = False
    counts_missing: bool = True


def plan(
    settings: Settings,
    targets: Sequence[str],
    clip_files: Mapping[str, Sequence[Path]],
    feature_files: Mapping[str, Sequence[Path]],
) -> str:
    """The files are by target, and a benchmark without videos has none. What is not there yet gets a stand-in."""
    bill, judged = _Bill(), []
    for target in targets:
        benchmark = BENCHMARKS[target]
        if target in clip_files:
            owners = [read_generator_clips(path, benchmark.case_type) for path in clip_files[target]]
            own_settings = settings
        else:
            own_settings = settings if settings.generators_of(target) else before_any_video(settings, target)
            owners = _without_videos(own_settings, benchmark)
        bill.videos_to_make += sum(clip.status == "missing" for own in owners for clip in own.clips.values())
        if benchmark.is_judged(own_settings):
            own_settings.require_judge(target)
            judged.append(target)
            features = [path for path in feature_files.get(target, []) if path.exists()]
            _add_benchmark(bill, own_settings, benchmark, owners, features, benchmark.metric_set.name)
            if settings.second_judge:
                compared = [
                    own for own in owners if not (is_control(own.generator) or benchmark.is_unranked(own.generator))
                ]
                second = own_settings.judged_by("second_judge")
                _add_benchmark(
                    bill, second, benchmark, compared, features, f"{benchmark.metric_set.name}, second judge"
                )
    if settings.audit and judged:
        _add_audit(bill, settings, judged)
    return _in_lines(bill)


def plan_of_run(
    settings: Settings,
    owners: Mapping[str, list[GeneratorClips[Any]]],
    feature_files: Mapping[str, Sequence[Path]],
    audited: Sequence[str],
) -> tuple[int, str]:
    """The number of new requests, and the plan. Unlike `plan`, it counts no video that does not exist."""
    bill = _Bill(counts_missing=False)
    for target, own in owners.items():
        _add_benchmark(
            bill, settings, BENCHMARKS[target], own, list(feature_files[target]), BENCHMARKS[target].metric_set.name
        )
    if audited:
        _add_audit(bill, settings, audited)
    return bill.usage.requests, _in_lines(bill)


def _in_lines(bill: _Bill) -> str:
    to_make = f"{bill.videos_to_make} video(s) still to generate"
    if not bill.lines:
        return "Nothing in this config needs a judge." + (f" In total: {to_make}." if bill.videos_to_make else "")
    cost = _cost(bill.usage.cost) if bill.usage.cost else "free"
    if bill.has_unpriced:
        cost = NO_PRICES
    lines = ["Judge requests still to make:", *bill.lines]
    lines.append(f"In total: {to_make}; {bill.usage.requests} request(s); {_tokens(bill.usage)}; {cost}")
    if bill.videos_to_make:
        lines.append(
            "A video that does not exist yet counts as 5 s at 720p; a model without any, as one seed and step."
        )
    lines.append("Tokens are rough, and thinking can multiply the output. Retries and the probe are extra.")
    return "\n".join(lines)


def _without_videos(settings: Settings, benchmark: AnyBenchmark) -> list[GeneratorClips[Any]]:
    listing = benchmark.listing(settings)
    shard = Shard[Any](cases=listing.cases)
    for slot in listing.slots:
        clip = _stand_in(slot.owner, slot.id) if slot.owner == REFERENCE else ProbedClip(status="missing")
        shard.clips.setdefault(slot.owner, {})[slot.id] = clip
        shard.case_of[slot.id] = slot.case
    for owner in filter(is_control, benchmark.clip_owners(settings)):
        generated = [name for name, case in listing.cases.items() if case.is_generated]
        shard.clips[owner] = {name: _stand_in(owner, name) for name in generated}
        shard.case_of |= {name: name for name in generated}
    return [shard.of_generator(owner) for owner in shard.generators]


def _stand_in(owner: str, name: str) -> ProbedClip:
    return replace(STAND_IN, digest=digest([owner, name]))


def _filled_in(own: GeneratorClips[Any]) -> GeneratorClips[Any]:
    missing = {name: _stand_in(own.generator, name) for name, clip in own.clips.items() if clip.status == "missing"}
    return replace(own, clips=own.clips | missing)


def _add_benchmark(
    bill: _Bill,
    settings: Settings,
    benchmark: AnyBenchmark,
    owners: list[GeneratorClips[Any]],
    features: list[Path],
    name: str,
) -> None:
    config = settings.judge_of(benchmark.target)
    sent = _in_batches(settings, config)
    judge = Judge(config, model_key(settings, benchmark.target), settings.store(), None)
    model = model_name(settings, benchmark.target)

    def count(generators: Iterable[GeneratorClips[Any]]) -> Usage:
        known, usage = set(judge.pending), Usage()
        for own in generators:
            for task in tasks_of(
                judge, own.generator, required(benchmark.judging).assignments(settings, own, judge, features)
            ):
                task()
        for key in judge.pending.keys() - known - sent:
            usage.add(judge.pending[key])
        bill.usage.add(usage)
        return usage

    missing = bill.counts_missing * sum(clip.status == "missing" for own in owners for clip in own.clips.values())
    if any(own.usable for own in owners) or not missing:
        usage = count(owners)
        answered = f"{len(judge.reused)} already answered"
        bill.lines.append(f"  {name}: {usage.requests} request(s) to {model}, {answered}; {_in_words(config, usage)}")
    if missing:
        usage = count(map(_filled_in, owners))
        later = f"once {missing} missing video(s) exist"
        bill.lines.append(f"  {name}: {usage.requests} request(s) to {model} {later}; {_in_words(config, usage)}")
    if sent & judge.pending.keys():
        bill.lines.append(f"    and {len(sent & judge.pending.keys())} in batches that are sent, and will be collected")
    bill.lines.append(f"    {protocol_in_words(settings, benchmark.target)}")
    if config.serve:
        bill.lines.append("    on a server that the run starts")
    elif config.provider != "embedded":
        bill.lines.append(f"    at {config.url}" + (", in batches at half the price" if config.batch else ""))
    bill.has_unpriced |= not (_is_priced(config) or _is_own(config))


def _add_audit(bill: _Bill, settings: Settings, targets: Sequence[str]) -> None:
    pending: dict[str, Usage] = {}
    with tempfile.TemporaryDirectory() as scratch:
        clips = rendered(Path(scratch), settings.store())
        for target in targets:
            config = settings.judge_of(target)
            judge, sent = (
                Judge(config, model_key(settings, target), settings.store(), None),
                _in_batches(settings, config),
            )
            for task in audit_tasks(settings, BENCHMARKS[target], judge, clips):
                task()
            pending |= {key: usage for key, usage in judge.pending.items() if key not in sent}
    for usage in pending.values():
        bill.usage.add(usage)
    bill.lines.append(f"  The audit: {len(pending)} request(s)")


def _in_batches(settings: Settings, config: JudgeSettings) -> set[str]:
    return {key for batch in SentBatches(config, settings.store()).all() for key in batch.lines}


def _is_own(config: JudgeSettings) -> bool:
    return config.provider == "embedded" or bool(config.serve)


def _is_priced(config: JudgeSettings) -> bool:
    return config.input_price is not None and config.output_price is not None


def _in_words(config: JudgeSettings, usage: Usage) -> str:
    if _is_priced(config):
        return f"{_tokens(usage)}; {_cost(usage.cost)}"
    cost = "free" if _is_own(config) else NO_PRICES
    return f"{_tokens(usage)}; {cost}"


def _tokens(usage: Usage) -> str:
    return f"about {usage.input_tokens:,} input and {usage.output_tokens:,} output tokens"


def _cost(cost: float) -> str:
    return f"costing about {cost:.4f}" if cost < 1 else f"costing about {cost:,.2f}"
