"""Writes each generator's VideoScience scorecard."""

from collections.abc import Sequence
from dataclasses import asdict

from worldgauge.backbones.models import fetched_weights
from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.videoscience.evaluate import evaluate
from worldgauge.benchmarks.videoscience.evidence_table import evidence_sources
from worldgauge.benchmarks.videoscience.metrics import SCHEME
from worldgauge.importing.merge import with_imports
from worldgauge.scoring.scorecard import write_scorecard
from worldgauge.settings.root import Settings


def score(settings: Settings, shard_files: Sequence[str]) -> None:
    layout, shard = settings.layout("videoscience"), Shard.read(shard_files)
    evaluations = {name: evaluate(layout, shard, name) for name in settings.generators_of("videoscience")}
    weights = fetched_weights(layout, evidence_sources(settings)) if evaluations else {}
    for evaluation in evaluations.values():
        evaluation.provenance["weights"] = {name: asdict(found) for name, found in weights.items()}
    for generator, evaluation in with_imports(settings, SCHEME.target, evaluations).items():
        write_scorecard(settings, SCHEME, generator, evaluation)
