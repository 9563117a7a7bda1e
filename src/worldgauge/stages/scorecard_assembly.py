"""Makes one generator's scorecard from all that is known of it: computed, imported, and from plugins."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.io.outputs import read_json
from worldgauge.io.records import from_json, read_record
from worldgauge.plugins.scores import PluginScores
from worldgauge.scoring.aggregate import write_scorecard
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.importing import complete_with_imported
from worldgauge.scoring.provenance import Audit, Corrections, audit_of_judge
from worldgauge.scoring.scorecard import ScorecardFiles, Variant
from worldgauge.settings.root import Settings


@dataclass(frozen=True)
class ScoreSources:
    evaluations: Sequence[Path]  # of the owners that `evaluations_needed` names
    imports: Path | None = None
    plugin_scores: Path | None = None
    audit: Path | None = None
    corrections: Path | None = None


def make_scorecard(
    settings: Settings, benchmark: AnyBenchmark, generator: str, sources: ScoreSources, files: ScorecardFiles
) -> None:
    if sources.evaluations:
        owners = benchmark.evaluations_needed(settings, generator)
        computed = {
            owner: read_record(path, Evaluation) for owner, path in zip(owners, sources.evaluations, strict=True)
        }
        evaluation = benchmark.scorecards.combine(settings, generator, computed)
        if recorded := benchmark.methods.settings_to_record(settings, benchmark.target):
            evaluation.provenance.settings = recorded
        if sources.imports:
            complete_with_imported(benchmark.metric_set, evaluation, _imported(sources.imports, generator))
    else:
        assert sources.imports
        evaluation = _imported(sources.imports, generator)
    benchmark.scorecards.review(evaluation)
    if sources.plugin_scores:
        read_record(sources.plugin_scores, PluginScores).add_to(evaluation)
    if sources.audit and evaluation.provenance.judge:
        audit = read_record(sources.audit, Audit).benchmarks[benchmark.target]
        evaluation.judge_audit = audit_of_judge(evaluation.provenance.judge, audit)
    if sources.corrections:
        evaluation.corrected = read_record(sources.corrections, Corrections).get(generator, {})
    write_scorecard(
        benchmark.metric_set,
        generator,
        evaluation,
        files,
        strict=settings.strict,
        started_at=settings.run_state().started_at,
        variant=variant_of(settings, generator),
    )


def variant_of(settings: Settings, generator: str) -> Variant | None:
    own = settings.generators.get(generator)
    if own is None or (own.model is None and own.step is None and own.seed is None):
        return None
    return Variant(model=settings.model_of(generator), step=own.step, seed=own.seed)


def _imported(imports_file: Path, generator: str) -> Evaluation:
    return from_json(Evaluation, read_json(imports_file)[generator], imports_file)
