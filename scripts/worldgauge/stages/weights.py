"""Makes sure of every weight file before any long work, then fetches each."""

import importlib.util
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from worldgauge.backbones.fetch import fetch, obstacle
from worldgauge.backbones.weights import Source
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.outputs import write_text
from worldgauge.records import write_record
from worldgauge.settings.root import Settings

log = logging.getLogger(__name__)

WAYS_FORWARD = """Ways forward:
  - Get access or a connection, then run the `weights` target on a machine that has one.
  - Give a path: backbones: {weights: {<name>: <file or folder>}}
  - Take what needs it, named above, out of the config (benchmark-run: --metrics).
  - Use the stand-ins, which need no gated download: backbones: {preset: portable} (or --preset portable)"""


def check_weights(settings: Settings, target: str, uses_conda: bool, output: Path) -> None:
    needed = BENCHMARKS[target].weights(settings)
    problems = _problems(needed, uses_conda)
    if problems:
        # The other benchmarks' problems too, so that one round of fixes is enough.
        for other, benchmark in BENCHMARKS.items():
            if other != target and benchmark.clip_owners(settings):
                problems += _problems(benchmark.weights(settings), uses_conda)
        raise UserError("\n".join(["These weights cannot be loaded:", *sorted(set(problems)), WAYS_FORWARD]))
    listing = "".join(f"{name}: {source.origin}\n" for name, source in needed.items())
    write_text(output, listing)


def fetch_weights(settings: Settings, target: str, name: str, output: Path) -> None:
    weights = fetch(BENCHMARKS[target].weights(settings)[name])
    write_record(output, weights)
    log.info("Weights for %s: %s", name, weights.origin)


def _problems(needed: dict[str, Source], uses_conda: bool) -> list[str]:
    with ThreadPoolExecutor(16) as pool:
        obstacles = dict(zip(needed, pool.map(obstacle, needed.values()), strict=True))
    problems = []
    for name, source in needed.items():
        label = f"  {name}, {source.title}" + (f" (for {source.needed_by})" if source.needed_by else "")
        if obstacles[name]:
            problems.append(f"{label}: {source.origin}: {obstacles[name]}")
        if source.package and not uses_conda and not importlib.util.find_spec(source.package):
            problems.append(f"{label}: the {source.package} package is not installed; `--sdm conda` gives it its env")
    return problems
