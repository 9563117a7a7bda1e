"""Hands the inputs of the rules for tables, the bundle and the report to their scripts."""

from pathlib import Path
from typing import Any

from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.io.records import from_json
from worldgauge.report.contents import BenchmarkResults, Contents
from worldgauge.settings.root import Settings
from worldgauge.workflow.paths import declared_folder, real_path


def results_by_benchmark(snakemake: Any, settings: Settings) -> list[BenchmarkResults]:
    """Sorts the job's named inputs by the benchmark's folder that they lie in. The rule needs the param `contents`."""
    results = []
    for target, contents in from_json(Contents, snakemake.params.contents, "params.contents").items():
        folder = declared_folder(Path(settings.results)) / target
        inputs: dict[str, Any] = {}
        for name, files in snakemake.input.items():
            if own := [real_path(file) for file in files if Path(file).is_relative_to(folder)]:
                inputs[name] = own
        results.append(BenchmarkResults(BENCHMARKS[target], contents, **inputs))
    return results
