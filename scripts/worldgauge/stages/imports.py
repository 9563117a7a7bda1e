"""Reads the result files that a config names for one benchmark."""

import importlib
from dataclasses import asdict
from pathlib import Path

from worldgauge.benchmarks.contract import Benchmark
from worldgauge.errors import UserError
from worldgauge.hashing import digest, file_digest, stat_signature
from worldgauge.importing.formats import candidate_files, find_results
from worldgauge.importing.merge import fill_in
from worldgauge.importing.summaries import MODEL, leaderboard_format, scorecard_context
from worldgauge.outputs import write_json
from worldgauge.scoring.evaluation import Evaluation
from worldgauge.scoring.resampling import leaves
from worldgauge.scoring.scorecard import Scheme
from worldgauge.settings.imports import Import
from worldgauge.settings.names import as_generator_name
from worldgauge.settings.root import Settings


def named_imports(settings: Settings, benchmark: Benchmark) -> list[Import]:
    """The benchmark's imports, each with a generator's name. A leaderboard without one becomes one per model."""
    named = []
    for entry in settings.imports_of(benchmark.scheme.target):
        path = Path(entry.path)
        if not path.exists():
            raise UserError(f"imports: {path} does not exist.")
        models = [entry.model] if entry.generator or entry.model else _leaderboard_models(path, benchmark) or [None]
        for model in models:
            own_name = path.absolute().name if path.is_dir() else path.stem
            name = entry.generator or as_generator_name(model or own_name)
            named.append(entry.model_copy(update={"generator": name, "model": model}))
    return named


def imports_signature(imports: list[Import]) -> str:
    paths = [Path(entry.path) for entry in imports]
    files = [file for path in dict.fromkeys(paths) for file in (candidate_files(path) if path.is_dir() else [path])]
    return digest([[entry.model_dump() for entry in imports], stat_signature(files)])


def import_results(settings: Settings, benchmark: Benchmark) -> None:
    evaluations: dict[str, Evaluation] = {}
    for entry in named_imports(settings, benchmark):
        imported, name = _read(settings, benchmark, entry), entry.generator or ""
        if (earlier := evaluations.setdefault(name, imported)) is not imported and (both := fill_in(earlier, imported)):
            raise UserError(
                f"{entry.path}: {name} already has {min(both)} from {earlier.imported[min(both)]}. Give the imports "
                "different `generator` names, or import one folder that holds both files."
            )
    write_json(
        settings.layout(benchmark.scheme.target).imports, {k: asdict(v) for k, v in evaluations.items()}, indent=None
    )


def _leaderboard_models(path: Path, benchmark: Benchmark) -> list[str | None]:
    if path.is_dir() or path.suffix.lower() == ".jsonl":
        return []
    found = find_results(path, importlib.import_module(f"worldgauge.{benchmark.importer}").FORMATS, None)
    files = found.get(leaderboard_format(benchmark.scheme), [])
    return list(dict.fromkeys(row.required(*MODEL) for file in files for row in file.rows))


def _read(settings: Settings, benchmark: Benchmark, entry: Import) -> Evaluation:
    importer, wanted = importlib.import_module(f"worldgauge.{benchmark.importer}"), _wanted(benchmark.scheme, entry)
    found, evaluation = find_results(Path(entry.path), importer.FORMATS, entry.model), Evaluation()
    board = leaderboard_format(benchmark.scheme)
    listed = {row.text(*MODEL) for file in found.get(board, []) for row in file.rows}
    if len(listed) > 1 and len(found) > 1:
        # Nothing says which of the models the other files are about.
        evaluation.notes.append(f"Only the leaderboard in {entry.path} is read, since it lists several models.")
        found = {board: found[board]}
    for part in importer.read(settings, found, entry.model or (entry.generator if set(found) == {board} else None)):
        fill_in(evaluation, part, wanted.__contains__)
    if not evaluation.metrics:
        raise UserError(
            f"{entry.path}: it holds no score" + (f" for {', '.join(entry.metrics)}." if entry.metrics else ".")
        )
    scorecard_context(found, evaluation)
    evaluation.provenance["inputs"] = {
        str(file.path): file_digest(file.path) for files in found.values() for file in files
    }
    evaluation.deviations.append("The scores are imported: how they were made is not checked here.")
    return evaluation


def _wanted(scheme: Scheme, entry: Import) -> set[str]:
    wanted = set()
    for name in entry.metrics or scheme.metrics:
        if not (matches := [metric.id for metric in scheme.metrics.values() if name in (metric.id, metric.group)]):
            raise UserError(f"{name!r} is not a metric or group of {scheme.name}. It has: {', '.join(scheme.metrics)}.")
        wanted |= {*matches, *(leaf for match in matches for leaf in leaves(scheme.metrics, match))}
    return wanted
