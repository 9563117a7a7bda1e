"""Joins the results of the three protocols into one generator's scorecard, and splits a scorecard by protocol again.

The videos of the pairs file are evaluated once, *pooled* over the models that made them. Each generator's scorecard
takes from that how far the judge agrees with people. A generator whose own folder is not judged also takes its scores
from there.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path

from worldgauge.benchmarks.abilities import Scorecards
from worldgauge.benchmarks.worldreasonbench.data import PAIRS_OWNER, model_named
from worldgauge.benchmarks.worldreasonbench.metrics import METRICS
from worldgauge.benchmarks.worldreasonbench.settings import own_settings
from worldgauge.io.outputs import write_json
from worldgauge.scoring.aggregate import aggregate
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.scorecard import read_scorecard
from worldgauge.settings.root import Settings

# The result file behind each protocol's entry in protocol_results.json.
_SOURCE_FILES = {"qa": "full_results.json", "pointwise": "pointwise_eval.jsonl", "pairwise": "pairwise_eval.jsonl"}


class WorldReasonScorecards(Scorecards):
    extra_files = ("protocol_results.json",)

    def sources(self, settings: Settings, generator: str) -> list[str]:
        return [generator, PAIRS_OWNER] if generator in settings.generators_of("worldreasonbench") else [generator]

    def combine(self, settings: Settings, generator: str, evaluations: Mapping[str, Evaluation]) -> Evaluation:
        protocols = own_settings(settings).protocols
        pooled = evaluations.get(PAIRS_OWNER)
        if pooled is None:
            evaluation = evaluations[generator]
        elif generator == PAIRS_OWNER:
            evaluation = pooled
            evaluation.remark("Point-wise scores here pool the videos of every generator in the pairs file.")
        else:
            evaluation = evaluations.get(generator) or _share_of(pooled, generator, protocols)
            _add_agreement(evaluation, pooled)
        _explain_missing_metrics(evaluation, protocols, has_pairs=pooled is not None)
        return evaluation

    def write_extra_files(self, scorecard: Path, paths: Sequence[Path]) -> None:
        [output] = paths
        card = read_scorecard(scorecard)
        available = [card.metrics.per_metric[name] for name in METRICS if card.metrics.per_metric[name].available]
        entries = []
        for protocol, source in _SOURCE_FILES.items():
            own = [score for score in available if _protocol_of(score.metric_id) == protocol]
            if own:
                entries.append(
                    {
                        "protocol": protocol,
                        "source_path": source,
                        "sample_count": own[0].sample_count,
                        "metrics": {score.metric_id: score.raw_score for score in own},
                        "details": card.details if protocol == "qa" else {},
                    }
                )
        write_json(output, entries)


def _share_of(pooled: Evaluation, generator: str, protocols: Sequence[str]) -> Evaluation:
    """Without videos of its own, a generator has those in the pairs file; or its pairs, if no video is rated alone."""
    items = {sample.id for sample in pooled.samples} | {*pooled.missing, *pooled.failed}
    models_of = {item: item.split("::")[1:] for item in items}
    model = model_named(generator, {name for models in models_of.values() for name in models})
    models_per_item = 1 if "pointwise" in protocols else 2
    own = {item for item, models in models_of.items() if model in models and len(models) == models_per_item}
    share = deepcopy(pooled)
    share.samples = [sample for sample in share.samples if sample.id in own and "model" in sample.labels]
    share.expected = len(own)
    share.missing = [item for item in share.missing if item in own]
    share.failed = {item: reason for item, reason in share.failed.items() if item in own}
    share.provenance.videos = {item: start for item, start in share.provenance.videos.items() if item in own}
    text = f"The videos of {generator} are those that the pairs file lists for it, not those in its folder."
    share.deviations.append(text)
    return share


def _add_agreement(evaluation: Evaluation, pooled: Evaluation) -> None:
    """How far the judge agrees with people."""
    for name, total in aggregate(METRICS, pooled).items():
        if METRICS[name].describes_judge:
            evaluation.totals[name] = total
    evaluation.remark(
        f"The agreement metrics describe the judge, on the pairs file's videos ({pooled.unscored} item(s) unscored); "
        f"see {PAIRS_OWNER}/scorecard.json."
    )


def _protocol_of(metric: str) -> str:
    if METRICS[metric].group == "qa":
        return "qa"
    return "pairwise" if metric.startswith("pairwise") else "pointwise"


def _explain_missing_metrics(evaluation: Evaluation, protocols: Sequence[str], has_pairs: bool) -> None:
    """Gives each metric the reason that the scorecard states if the metric has no value."""
    for name, metric in METRICS.items():
        if _protocol_of(name) not in protocols:
            evaluation.unavailable[name] = f"{_protocol_of(name)} is not in worldreasonbench.protocols"
        elif metric.describes_judge and not has_pairs:
            evaluation.unavailable[name] = "it needs worldreasonbench.pairs and the videos that it lists"
        elif name == "pointwise_spearman":
            evaluation.unavailable[name] = "the judge's or the people's scores do not vary"
        elif metric.group == "qa" and not metric.parts:
            evaluation.unavailable[name] = "no question of this kind was scored"
