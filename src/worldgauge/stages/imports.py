"""Reads the result files that a config names for one benchmark."""

from pathlib import Path

from worldgauge.benchmarks.config import usable_name
from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest, file_digest, stat_signature
from worldgauge.io.outputs import write_json
from worldgauge.io.records import as_json
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.importing import fill_in, leaderboards, listed_models, scorecard_context
from worldgauge.scoring.metrics import MetricSet, leaves
from worldgauge.scoring.result_formats import Importer, candidate_files, find_results
from worldgauge.settings.root import Import, Settings


def named_imports(settings: Settings, benchmark: AnyBenchmark) -> list[tuple[str, Import]]:
    """The benchmark's imports, each with a generator's name. A leaderboard without one becomes one per model."""
    named = []
    for entry in settings.imports_of(benchmark.target):
        path = Path(entry.path)
        if not path.exists():
            raise UserError(f"imports: {path} does not exist.")
        if entry.generator or entry.model:
            named.append((entry.generator or usable_name(entry.model or ""), entry))
            continue
        models = _leaderboard_models(path, benchmark.importer(settings))
        named += [(usable_name(model), entry.model_copy(update={"model": model})) for model in models]
        if not models:
            named.append((usable_name(path.absolute().name if path.is_dir() else path.stem), entry))
    return named


def imported_files_signature(imports: list[Import]) -> str:
    files: list[Path] = []
    for path in dict.fromkeys(Path(entry.path) for entry in imports):
        files += candidate_files(path) if path.is_dir() else [path]
    return digest(stat_signature(files))[:16]


def import_results(settings: Settings, benchmark: AnyBenchmark, output: Path) -> None:
    evaluations: dict[str, Evaluation] = {}
    for name, entry in named_imports(settings, benchmark):
        imported = _read(benchmark.metric_set, benchmark.importer(settings), name, entry)
        if name not in evaluations:
            evaluations[name] = imported
            continue
        both = fill_in(evaluations[name], imported)
        if both:
            raise UserError(
                f"{entry.path}: {name} already has {min(both)} from {evaluations[name].imported[min(both)]}. Give the "
                "imports different `generator` names, or import one folder that holds both files."
            )
    write_json(output, {name: as_json(evaluation) for name, evaluation in evaluations.items()}, indent=None)


def _leaderboard_models(path: Path, importer: Importer) -> list[str]:
    if path.is_dir() or path.suffix.lower() == ".jsonl":
        return []
    return listed_models(find_results(path, importer.formats, None))


def _read(metric_set: MetricSet, importer: Importer, name: str, entry: Import) -> Evaluation:
    wanted = _wanted(metric_set, entry)
    found = find_results(Path(entry.path), importer.formats, entry.model)
    evaluation = Evaluation()
    if len(listed_models(found)) > 1 and len(found) > 1:
        # Nothing says which of the models the other files are about.
        evaluation.remark(f"Only the leaderboard in {entry.path} is read, since it lists several models.")
        found = leaderboards(found)
    model = entry.model
    if model is None and found.keys() == leaderboards(found).keys():
        model = name
    for part in importer.read(found, model):
        fill_in(evaluation, part, wanted)
    if not evaluation.metrics:
        which = f" for {', '.join(entry.metrics)}" if entry.metrics else ""
        raise UserError(f"{entry.path}: it holds no score{which}.")
    scorecard_context(found, evaluation)
    evaluation.provenance.inputs = {str(file.path): file_digest(file.path) for each in found.values() for file in each}
    evaluation.deviations.append("The scores are imported: how they were made is not checked here.")
    return evaluation


def _wanted(metric_set: MetricSet, entry: Import) -> set[str]:
    wanted = set()
    for name in entry.metrics or metric_set.metrics:
        matches = [metric.id for metric in metric_set.metrics.values() if name in (metric.id, metric.group)]
        if not matches:
            raise UserError(
                f"{name!r} is not a metric or group of {metric_set.name}. It has: {', '.join(metric_set.metrics)}."
            )
        for match in matches:
            wanted |= {match, *leaves(metric_set.metrics, match)}
    return wanted
