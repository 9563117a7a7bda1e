"""Runs plugin files, and finds the metrics that they declare."""

import inspect
import sys
import traceback
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.records import write_record
from worldgauge.io.rows import column_key
from worldgauge.plugin_api import DECLARATION, Declaration
from worldgauge.plugins.content import PluginContent, plugin_content, refuse_ambiguous_imports
from worldgauge.progress import announcements
from worldgauge.scoring.metrics import PluginMetric, Scheme

# The other columns of the files that a plugin metric gets a column in.
TAKEN_COLUMNS = (
    *("id", "error", "Model", "rank", "ranked_by", "interval_low", "interval_high", "not_apart_from"),
    *("not_tested_against", "scored", "expected", "source", "deviations", "warning"),
)


@dataclass(frozen=True)
class LoadedMetric:
    metric: PluginMetric
    function: Callable[[Any], object]
    content: PluginContent


def load_metrics(plugins: Sequence[str], scheme: Scheme) -> list[LoadedMetric]:
    owners = {column_key(name): "a column of the result files" for name in TAKEN_COLUMNS}
    for metric in scheme.metrics.values():
        for name in (metric.id, metric.name, metric.column, metric.short):
            owners[column_key(name)] = f"{scheme.name}'s {metric.id}"
    refuse_ambiguous_imports([Path(file) for file in plugins])
    loaded = []
    for number, file in enumerate(dict.fromkeys(plugins)):
        for each in _load(Path(file), f"worldgauge_plugin_{number}"):
            key = column_key(each.metric.id)
            if key in owners:
                raise UserError(f"{file}: the name {each.metric.id} is taken by {owners[key]}. Rename the function.")
            owners[key] = f"a metric in {file}"
            loaded.append(each)
    return loaded


def check_plugins(plugins: Sequence[str], scheme: Scheme, output: Path) -> None:
    """Finds a plugin's mistakes before any long work, and lists its metrics for rules that do not run it."""
    metrics = [each.metric for each in load_metrics(plugins, scheme)]
    announcements.info("Plugin metrics on %s: %s", scheme.name, ", ".join(metric.id for metric in metrics))
    write_record(output, metrics)


def describe_failure(file: Path, error: BaseException) -> tuple[str, str]:
    """Where in the plugin an error arose, and what it was."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    where = f"{file}, line {lines[-1]}" if lines else str(file)
    return where, f"{type(error).__name__}: {error}"


def _load(file: Path, module_name: str) -> list[LoadedMetric]:
    content = plugin_content(file)
    module = sys.modules[module_name] = types.ModuleType(module_name)
    module.__file__ = str(file)
    sys.path.insert(0, str(file.parent.absolute()))  # as for a script, so that it can import the files beside it
    sys.dont_write_bytecode = True  # a job leaves nothing in the user's folders
    try:
        exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        where, what = describe_failure(file, error)
        raise UserError(f"{where}: the plugin cannot be loaded: {what}") from None
    metrics = []
    for name, function in vars(module).items():
        declared = getattr(function, DECLARATION, None)
        if isinstance(declared, Declaration):
            if not _takes_one_argument(function):
                raise UserError(f"{file}: {name} must take one argument, the clip.")
            metric = PluginMetric(name, declared.higher_is_better, declared.digits, str(file), content.sha256)
            metrics.append(LoadedMetric(metric, function, content))
    if not metrics:
        raise UserError(f"{file}: it declares no metric. Put @worldgauge.metric above a function that takes a clip.")
    return metrics


def _takes_one_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind("clip")
    except TypeError:
        return False
    except ValueError:  # a compiled function may not tell
        return True
    return True
