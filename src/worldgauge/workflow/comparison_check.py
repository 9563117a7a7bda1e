"""Finds the mistakes in a comparison of judges that would otherwise show only once some of them were paid."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from worldgauge.benchmarks.contract import AnyBenchmark, required
from worldgauge.errors import UserError
from worldgauge.judge.model_identity import judge_weights
from worldgauge.report.shared_tables import judges_table_of
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import Settings
from worldgauge.stages.weight_files import require_available


def check_comparison(settings: Settings, benchmark: AnyBenchmark, uses_conda: bool) -> None:
    """It downloads nothing, and asks no judge."""
    comparison = required(benchmark.judge_comparison)
    for name, judge in comparison.judges(settings).items():
        if isinstance(judge, JudgeSettings):
            _check_model(comparison.judged_by(settings, name), benchmark.target, name, uses_conda)
    if comparison.table_spec.name in settings.tables.columns:
        with TemporaryDirectory() as scratch:
            comparison.write_stand_in_figures(settings, figures := Path(scratch, "figures.json"))
            judges_table_of(benchmark, figures, settings.layout())


def _check_model(settings: Settings, target: str, name: str, uses_conda: bool) -> None:
    section = f"{target}.judges.{name}"
    try:
        settings.require_judge(target)
    except UserError as error:
        raise UserError(f"{section}: {error}") from None
    needed = {key: replace(source, needed_by=section) for key, source in judge_weights(settings, target).items()}
    require_available(settings, target, needed, uses_conda)
    for source in needed.values():
        if source.path and not Path(source.path, "config.json").is_file():
            raise UserError(f"{section}: {source.path} has no config.json, so it is not a model's folder.")
