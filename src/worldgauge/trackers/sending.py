"""Sends one benchmark's curves to the trackers that the config names.

A tracker that fails stops nothing. Its failure counts as a fault of the machine, so the next run tries again.
The Snakefile imports this module, so it must stay light.
"""

import logging
import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from worldgauge.errors import MachineFault, UserError
from worldgauge.io.outputs import read_csv, read_json, write_json, write_text
from worldgauge.settings.root import Settings, TrackerSettings
from worldgauge.trackers.curves import curves_in
from worldgauge.trackers.tensorboard_files import event_files, write_curves
from worldgauge.trackers.wandb_runs import log_curves, without_key

log = logging.getLogger(__name__)


def require_libraries(trackers: TrackerSettings) -> None:
    """A tracker's key is also the name of its module and of its extra."""
    for name in trackers.named:
        found = find_spec(name)
        if found is None or found.origin is None:  # a folder of logs that is called `wandb` has no origin
            raise UserError(f"trackers.{name}: {_not_installed(name)}")


def send_scores(settings: Settings, target: str, models_file: Path, written: Path, summary: Path) -> None:
    """`written` gets the list of the event files, and `summary` what the run says at its end."""
    curves, trackers = curves_in(read_csv(models_file), target), settings.trackers
    lines, files = [], []
    if folder := trackers.tensorboard:
        lines.append(_attempt("TensorBoard", target, lambda: write_curves(curves, target, Path(folder))))
        files = [str(file) for model in curves for file in event_files(Path(folder), model, target)]
    if project := trackers.wandb:
        lines.append(_attempt("Weights & Biases", target, lambda: log_curves(curves, target, project, summary.parent)))
    write_json(written, files)
    write_text(summary, "".join(f"{line}\n" for line in lines))


def lost_files(written: Path) -> list[str]:
    """The event files of the last run that are gone. As a param, they make the rule write them again."""
    try:
        return [file for file in read_json(written) if not os.path.isfile(file)]
    except (OSError, ValueError):  # the rule runs anyway then
        return []


def _attempt(tracker: str, target: str, send: Callable[[], str]) -> str:
    """`send` returns where the scores are."""
    try:
        return f"{tracker}: the scores of {target} are {send()}."
    except ModuleNotFoundError as error:
        cause = _not_installed(str(error.name).partition(".")[0])
    except Exception as error:  # whatever a tracker's library raises must not keep the tables from being made
        cause = without_key(" ".join(str(error).split()) or type(error).__name__).removesuffix(".") + "."
    MachineFault(f"{tracker} failed")  # making one is what keeps the job outdated
    warning = (
        f"Warning: {tracker} did not get the scores of {target}: {cause} They are kept, and the next run sends them."
    )
    log.warning(warning)
    return warning


def _not_installed(name: str) -> str:
    return (
        f"""{name} is not installed. Run `pip install "worldgauge[{name}]"`, or in a clone `pip install ".[{name}]"`."""
    )
