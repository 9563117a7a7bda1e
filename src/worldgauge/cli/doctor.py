"""`worldgauge doctor`: is this machine ready for a long run?"""

import os
from collections.abc import Iterator

from worldgauge.backbones.fetch import Weights, fetch, fetch_problems
from worldgauge.backbones.gpus import planned_device
from worldgauge.backbones.models import Models
from worldgauge.backbones.weights import Source, missing_package
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.cli.known_answers import KNOWN_ANSWERS
from worldgauge.errors import UserError
from worldgauge.scoring.provenance import installed_versions
from worldgauge.settings.root import Settings


def doctor(settings: Settings) -> int:
    """Checks the backbones of the config's benchmarks, or the first benchmark's if it names no generator."""
    targets = [target for target, benchmark in BENCHMARKS.items() if benchmark.clip_owners(settings)]
    targets = targets or [next(iter(BENCHMARKS))]
    sources = {name: source for target in targets for name, source in BENCHMARKS[target].weights(settings).items()}
    stand_ins = [
        name
        for target in targets
        if (features := BENCHMARKS[target].features)
        for name in features.weightless_backbones(settings)
    ]
    print(", ".join(f"{package} {version}" for package, version in installed_versions().items()))
    print(f"device: {_models(settings, {}).runtime.device_name}, {settings.backbones.precision}")
    print(f"preset: {settings.backbones.preset}")
    failures = 0
    for name, status, detail in _examine(settings, sources, stand_ins):
        print(f"{status:8}{name}: {detail}", flush=True)
        failures += status in ("FAILED", "MISSING")
    print(f"{failures} problem(s)." if failures else "No problems.")
    return 1 if failures else 0


def _examine(settings: Settings, sources: dict[str, Source], stand_ins: list[str]) -> Iterator[tuple[str, str, str]]:
    weights = {}
    for name, source in sources.items():
        if missing := missing_package(source):
            yield name, "skipped", missing
        try:
            if reasons := fetch_problems(source):
                raise UserError("; ".join(reasons))
            if not missing:
                weights[name] = fetch(source)
        except UserError as error:
            yield name, "MISSING", str(error)
    for name in (name for name in [*dict.fromkeys(stand_ins), *weights] if name in KNOWN_ANSWERS):
        try:
            # With fresh models, so that one is loaded at a time.
            is_right, detail = KNOWN_ANSWERS[name](_models(settings, weights))
        except UserError as error:
            is_right, detail = False, str(error)
        yield name, "ok" if is_right else "FAILED", detail


def _models(settings: Settings, weights: dict[str, Weights]) -> Models:
    return Models(settings.on_device(planned_device(settings.backbones.device)).backbones, weights, os.cpu_count() or 1)
