"""Writes each generator's WorldReasonBench scorecard."""

from collections.abc import Sequence
from copy import deepcopy

from worldgauge.benchmarks.shards import Shard
from worldgauge.benchmarks.worldreasonbench.benchmark import judges_pairs, own_video_generators
from worldgauge.benchmarks.worldreasonbench.evaluate import evaluate_own_videos, evaluate_pair_videos
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS, SCHEME
from worldgauge.benchmarks.worldreasonbench.pairs import PAIRS_OWNER
from worldgauge.importing.merge import with_imports
from worldgauge.outputs import write_json
from worldgauge.scoring.aggregate import aggregate
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.scorecard import write_scorecard
from worldgauge.settings.root import Settings

SOURCE_FILES = {"qa": "full_results.json", "pointwise": "pointwise_eval.jsonl", "pairwise": "pairwise_eval.jsonl"}


def score(settings: Settings, shard_files: Sequence[str]) -> None:
    layout, shard, protocols = (
        settings.layout(SCHEME.target),
        Shard.read(shard_files),
        settings.worldreasonbench.protocols,
    )
    evaluations = {name: evaluate_own_videos(layout, shard, name, protocols) for name in own_video_generators(settings)}
    pooled = evaluate_pair_videos(layout, shard, PAIRS_OWNER, protocols) if judges_pairs(settings) else None
    if pooled:
        for generator in settings.generators_of(SCHEME.target):
            evaluations[generator] = _with_agreement(evaluations.get(generator), pooled, generator)
        pooled.notes.append("Point-wise scores here pool the videos of every generator in the pairs file.")
        evaluations[PAIRS_OWNER] = pooled
    for evaluation in evaluations.values():
        _explain_gaps(evaluation, protocols, has_pairs=pooled is not None)
    for generator, evaluation in with_imports(settings, SCHEME.target, evaluations).items():
        _write_protocol_results(settings, generator, evaluation)
        write_scorecard(settings, SCHEME, generator, evaluation)


def _with_agreement(own: Evaluation | None, pooled: Evaluation, generator: str) -> Evaluation:
    """Adds how far the judge agrees with people. Without videos of its own, a generator has those in the pairs file."""
    if own is None:
        own = deepcopy(pooled)
        own.samples = [sample for sample in own.samples if sample.labels.get("model") == generator]
    own.totals |= {
        name: total for name, total in aggregate(METRICS, pooled).items() if METRICS[name].group == "agreement"
    }
    unscored = len(pooled.missing) + len(pooled.failed)
    own.notes.append(
        f"The agreement metrics describe the judge, on the pairs file's videos ({unscored} item(s) unscored); "
        f"see {PAIRS_OWNER}/scorecard.json."
    )
    return own


def _protocol_of(metric: str) -> str:
    return "qa" if METRICS[metric].group == "qa" else "pairwise" if metric.startswith("pairwise") else "pointwise"


def _explain_gaps(evaluation: Evaluation, protocols: Sequence[str], has_pairs: bool) -> None:
    for name, metric in METRICS.items():
        if _protocol_of(name) not in protocols:
            evaluation.unavailable[name] = f"{_protocol_of(name)} is not in worldreasonbench.protocols"
        elif metric.group == "agreement" and not has_pairs:
            evaluation.unavailable[name] = "it needs worldreasonbench.pairs and the videos that it lists"
        elif name == "pointwise_spearman":
            evaluation.unavailable[name] = "the judge's or the people's scores do not vary"
        elif metric.group == "qa" and not metric.parts:
            evaluation.unavailable[name] = "no question of this kind was scored"


def _write_protocol_results(settings: Settings, generator: str, evaluation: Evaluation) -> None:
    folder, totals, entries = settings.layout(SCHEME.target).generator(generator), aggregate(METRICS, evaluation), []
    for protocol, source in SOURCE_FILES.items():
        if own := {name: total for name, total in totals.items() if _protocol_of(name) == protocol}:
            entry = {"protocol": protocol, "source_path": source, "sample_count": next(iter(own.values())).count}
            details = evaluation.details if protocol == "qa" else {}
            entries.append(entry | {"metrics": {name: total.value for name, total in own.items()}, "details": details})
    write_json(folder / "protocol_results.json", entries)
