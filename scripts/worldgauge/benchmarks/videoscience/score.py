"""Writes each generator's VideoScience scorecard."""

from collections.abc import Sequence

from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.videoscience.evaluate import evaluate
from worldgauge.benchmarks.videoscience.metrics import SCHEME
from worldgauge.scoring.scorecard import write_scorecard
from worldgauge.settings.root import Settings


def score(settings: Settings, shard_files: Sequence[str]) -> None:
    layout, shard = settings.layout("videoscience"), Shard.read(shard_files)
    evaluations = {name: evaluate(layout, shard, name) for name in settings.generators_of("videoscience")}
    for generator, evaluation in evaluations.items():
        write_scorecard(settings, SCHEME, generator, evaluation)
