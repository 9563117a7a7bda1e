"""Writes each generator's MemoBench scorecard."""

from collections.abc import Sequence

from worldgauge.benchmarks.contract import REFERENCE
from worldgauge.benchmarks.memobench.evaluate import evaluate
from worldgauge.benchmarks.memobench.metrics import OFFICIAL, SCHEME
from worldgauge.benchmarks.shards import Shard
from worldgauge.importing.merge import with_imports
from worldgauge.scoring.scorecard import write_scorecard
from worldgauge.settings.root import Settings


def score(settings: Settings, shard_files: Sequence[str]) -> None:
    shard = Shard.read(shard_files)
    evaluations = {name: evaluate(settings, shard, name) for name in shard.clips if name != REFERENCE}
    for generator, evaluation in with_imports(settings, SCHEME.target, evaluations).items():
        present = evaluation.metrics
        if (count := sum(metric.id in present for metric in OFFICIAL)) < len(OFFICIAL):
            evaluation.deviations.append(f"memobench_average is over {count} of the {len(OFFICIAL)} metrics.")
        write_scorecard(settings, SCHEME, generator, evaluation)
