"""Decides, while the Snakefile is parsed, which config a run has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from worldgauge.benchmarks.config import validate
from worldgauge.benchmarks.registry import BENCHMARKS
from worldgauge.errors import UserError
from worldgauge.io.config_files import read_config, require_small
from worldgauge.settings.root import Settings
from worldgauge.settings.section import merged

EXAMPLE_FOLDER = "results/example"
NOTHING_TO_SCORE = (
    "The config names nothing to score. Add `generators` or `imports`; `worldgauge init` writes a starter."
)
OWN_RESULTS_MARKER = ".own"  # in a results folder in which anything but the example has run


def full_config(
    config: Mapping[str, Any], given: Mapping[str, Any], files: Sequence[Path], home: Path
) -> dict[str, Any]:
    """`config` is the defaults with `given` merged in. The example is added only if the user names no inputs."""
    for file in files:
        read_config(Path(file))  # for its checks: Snakemake lets a repeated key pass
    require_small(dict(given), "The config")  # it may also come from --config, or from a parent workflow
    settings = validate(config, ", ".join(map(str, files)) or "The config")
    is_preparing = given.get("judge") or any(each.downloads(settings) for each in BENCHMARKS.values())
    if _names_inputs(settings) or (files and is_preparing):  # `audit` and `data` need no videos
        return dict(config)
    if files:
        raise UserError(NOTHING_TO_SCORE)
    return _with_example(config, given, settings.results, home)


def _names_inputs(settings: Settings) -> bool:
    if settings.generators or settings.imports:
        return True
    # Controls and people's ratings can be scored without any generator.
    return any(
        (each.controls and each.controls.kinds(settings)) or (each.human_ratings and each.human_ratings.file(settings))
        for each in BENCHMARKS.values()
    )


def _with_example(config: Mapping[str, Any], given: Mapping[str, Any], results: str, home: Path) -> dict[str, Any]:
    if Path("worldgauge.yaml").exists():
        print("worldgauge.yaml is here, but is read only with --configfile worldgauge.yaml. Running the example.")
    if Path(results, OWN_RESULTS_MARKER).exists():
        print(f"No config is given, so the example runs. It writes to {results}/example, to spare your results.")
        results = f"{results}/example"
        given = {**given, "results": results}
    example = yaml.safe_load((home / "config" / "example.yaml").read_text(encoding="utf-8"))
    if given.get("judge"):  # the example's reason to skip the audit holds for its own judge alone
        del example["audit"]
    return merged(merged(config, _moved(example, f"{results}/example")), given)


def _moved(value: Any, folder: str) -> Any:
    if isinstance(value, dict):
        return {key: _moved(inner, folder) for key, inner in value.items()}
    if isinstance(value, list):
        return [_moved(inner, folder) for inner in value]
    return value.replace(EXAMPLE_FOLDER, folder) if isinstance(value, str) else value
