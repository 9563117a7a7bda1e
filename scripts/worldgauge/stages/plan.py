"""Counts the judge requests that a run would still make. Nothing is called, and no model is loaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.benchmarks.shards import read_generator_clips
from worldgauge.judge.prices import Usage
from worldgauge.judge.wrapper import Judge
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.stages.judging import model_key, model_name, tasks_of


def plan(
    settings: Settings, clip_files: Mapping[str, Sequence[Path]], feature_files: Mapping[str, Sequence[Path]]
) -> str:
    """The files are by target. Features that are not there yet get a stand-in."""
    if not clip_files:
        return "Nothing in this config needs a judge."
    lines = ["Judge requests still to make:"]
    for target, files in clip_files.items():
        existing_features = [path for path in feature_files[target] if path.exists()]
        lines += _plan_benchmark(settings, BENCHMARKS[target], files, existing_features)
    lines.append("Tokens are rough, and thinking can multiply the output. Retries and the probe are extra.")
    return "\n".join(lines)


def _plan_benchmark(
    settings: Settings, benchmark: AnyBenchmark, clip_files: Sequence[Path], feature_files: Sequence[Path]
) -> list[str]:
    config = settings.judge_of(benchmark.target)
    judge = Judge(config, model_key(settings, benchmark.target), settings.store(), None)
    for path in clip_files:
        own = read_generator_clips(path, benchmark.case_type)
        for task in tasks_of(judge, own.generator, benchmark.assignments(settings, own, judge, feature_files)):
            task()
    total = Usage()
    for usage in judge.pending.values():
        total.add(usage)
    lines = [
        f"  {benchmark.scheme.name}: {total.requests} request(s) to {model_name(settings, benchmark.target)}, "
        f"{len(judge.reused)} already answered; about {total.input_tokens:,} input and "
        f"{total.output_tokens:,} output tokens; {_cost_in_words(config, total.cost)}"
    ]
    if config.provider != "embedded":
        lines.append(f"    at {config.url}")
    return lines


def _cost_in_words(config: JudgeSettings, cost: float) -> str:
    if config.input_price is not None and config.output_price is not None:
        return f"costing about {cost:.4f}" if cost < 1 else f"costing about {cost:,.2f}"
    return "free" if config.provider == "embedded" else "set judge.input_price and output_price for a cost"
