"""Decides, while the Snakefile is parsed, which config a run has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from worldgauge.errors import UserError
from worldgauge.inputs.config_files import read_config
from worldgauge.run_state import holds_own_results
from worldgauge.settings.validation import merged, validate

EXAMPLE_FOLDER = "results/example"


def full_config(
    config: Mapping[str, Any], given: Mapping[str, Any], files: Sequence[Path], home: Path
) -> dict[str, Any]:
    """`config` is the defaults with `given` merged in. The example is added only if the user names no inputs."""
    config = dict(config)
    for file in files:
        read_config(Path(file))  # for its checks: Snakemake lets a repeated key pass
    if not files and not names_inputs(given):
        if Path("worldgauge.yaml").exists():
            print("worldgauge.yaml is here, but is read only with --configfile worldgauge.yaml. Running the example.")
        if holds_own_results(Path(results := str(config.get("results")))):
            print(f"No config is given, so the example runs. It writes to {results}/example, to spare your results.")
            results = f"{results}/example"
            given = {**given, "results": results}
        text = (home / "config" / "example.yaml").read_text(encoding="utf-8")
        config = merged(merged(config, _moved(yaml.safe_load(text), f"{results}/example")), given)
    validate(config, ", ".join(map(str, files)) or "The config")
    if not names_inputs(config):
        raise UserError(
            "The config names nothing to score. Add `generators` or `imports`; `worldgauge init` writes a starter."
        )
    return config


def names_inputs(config: Mapping[str, Any]) -> bool:
    without_videos = {"memobench": "controls", "videoscience": "human_ratings", "worldreasonbench": "pairs"}
    sections = [config[name].get(key) for name, key in without_videos.items() if isinstance(config.get(name), dict)]
    return any([config.get("generators"), config.get("imports"), *sections])


def _moved(value: Any, folder: str) -> Any:
    if isinstance(value, dict):
        return {key: _moved(inner, folder) for key, inner in value.items()}
    if isinstance(value, list):
        return [_moved(inner, folder) for inner in value]
    return value.replace(EXAMPLE_FOLDER, folder) if isinstance(value, str) else value
