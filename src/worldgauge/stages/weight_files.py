"""Makes sure of every weight file before any long work, then fetches each."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from worldgauge.backbones.fetch import Weights, fetch, fetch_problems
from worldgauge.backbones.weights import Source, missing_package
from worldgauge.benchmarks.contract import required
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.io.outputs import write_text
from worldgauge.io.records import read_record, write_record
from worldgauge.judge.model_identity import judge_weights
from worldgauge.locks import turn_at
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

WAYS_FORWARD = """Ways forward:
  - Get access or a connection, then run the `weights` target on a machine that has one.
  - Give a path: backbones: {weights: {<name>: <file or folder>}}, or an embedded judge's folder as its `model`
  - Take what needs it, named above, out of the config (benchmark-run: --metrics).
  - Use the stand-ins, which need no gated download: backbones: {preset: portable} (or --preset portable)"""


def check_weights(settings: Settings, target: str, uses_conda: bool, output: Path) -> None:
    needed = BENCHMARKS[target].all_weights(settings)
    require_available(settings, target, needed, uses_conda)
    write_text(output, "".join(f"{name}: {source.origin}\n" for name, source in needed.items()))


def require_available(settings: Settings, target: str, needed: dict[str, Source], uses_conda: bool) -> None:
    problems = _problems(needed, uses_conda, settings.backbones.device)
    if problems:
        # The other benchmarks' problems too, so that one round of fixes is enough.
        for other, benchmark in BENCHMARKS.items():
            if other != target and benchmark.clip_owners(settings):
                problems += _problems(benchmark.all_weights(settings), uses_conda, settings.backbones.device)
        raise UserError("\n".join(["These weights cannot be loaded:", *sorted(set(problems)), WAYS_FORWARD]))


def fetch_weights(settings: Settings, target: str, name: str, output: Path) -> None:
    """Each benchmark has a record of its own, but weights that several use are fetched and announced once."""
    source = replace(BENCHMARKS[target].all_weights(settings)[name], needed_by="")
    shared = settings.run_state().weights_file(asdict(source))
    with turn_at(shared.with_suffix(".lock")):
        if not shared.exists():
            write_record(shared, fetch(source))
            log.info("Weights for %s: %s", name, source.origin)
    write_record(output, read_record(shared, Weights))


def fetch_judge_weights(settings: Settings, target: str, name: str, uses_conda: bool, output: Path) -> None:
    """For an embedded judge that is compared with people. The file is named after the weights."""
    settings = required(BENCHMARKS[target].judge_comparison).judged_by(settings, name)
    source = replace(judge_weights(settings, target)[output.stem], needed_by=f"{target}.judges.{name}")
    require_available(settings, target, {output.stem: source}, uses_conda)
    write_record(output, fetch(source))


def _problems(needed: dict[str, Source], uses_conda: bool, device: str) -> list[str]:
    with ThreadPoolExecutor(16) as pool:
        found = dict(zip(needed, pool.map(partial(fetch_problems, device=device), needed.values()), strict=True))
    problems = []
    for name, source in needed.items():
        label = f"  {name}, {source.title}" + (f" (for {source.needed_by})" if source.needed_by else "")
        problems += [f"{label}: {reason}" for reason in found[name]]
        if not uses_conda and (missing := missing_package(source)):
            problems.append(f"{label}: {missing}")
    return problems
