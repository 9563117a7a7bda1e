"""Loads weights without running pickled code, and refuses any that do not fill the network."""

from pathlib import Path
from typing import Any

import torch

from worldgauge.errors import UserError, some_of


def pretrained(architecture: Any, folder: Path, **options: Any) -> Any:
    """A transformers model from a local folder. Left alone, transformers would fill gaps with random weights."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder}: {architecture.__name__} needs a model folder that holds config.json.")
    try:
        model, report = architecture.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True, **options
        )
    except Exception as error:  # config, safetensors and torch errors share no base class
        raise UserError(f"{folder}: cannot be loaded as {architecture.__name__}: {first_line(error)}") from None
    _refuse_gaps(folder, sorted(report["missing_keys"]), sorted(key for key, *_ in report["mismatched_keys"]))
    return model


def first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300]


def _refuse_gaps(path: Path, missing: list[str], misshapen: list[str]) -> None:
    problems = {"lacks": missing, "has the wrong shape for": misshapen}
    if found := [f"{problem} {some_of(keys, 3)}" for problem, keys in problems.items() if keys]:
        raise UserError(f"{path}: not the expected weights: it {' and '.join(found)}.")
