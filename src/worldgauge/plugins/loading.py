"""Loads users' plugin files, and finds the metrics that they declare.

A plugin can also be read without being run, as when the Snakefile is parsed and the plugin's packages may be lacking.
That gives all that its values depend on: its file, the files beside it that it imports, and its packages.
"""

import ast
import glob
import inspect
import logging
import sys
import traceback
import types
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.records import write_record
from worldgauge.io.rows import column_key
from worldgauge.io.text import read_bytes
from worldgauge.plugin_api import DECLARATION, Declaration
from worldgauge.scoring.metrics import MetricSet, PluginMetric
from worldgauge.versions.packages import package_versions

log = logging.getLogger(__name__)

LIMIT_MB = 16
# The other columns of the files that a plugin metric gets a column in.
TAKEN_COLUMNS = (
    *("id", "error", "Model", "rank", "ranked_by", "interval_low", "interval_high", "not_apart_from"),
    *("not_tested_against", "scored", "expected", "source", "deviations", "warning"),
)


@dataclass(frozen=True)
class PluginContent:
    sha256: str  # of the plugin and the files beside it that it imports
    packages: dict[str, str]  # their versions


@dataclass(frozen=True)
class LoadedFunction:
    name: str
    file: Path
    function: Callable[[Any], object]
    content: PluginContent


@dataclass(frozen=True)
class LoadedMetric(LoadedFunction):
    metric: PluginMetric


def load_metrics(plugins: Sequence[str], metric_set: MetricSet) -> list[LoadedMetric]:
    loaded = run_plugins(plugins)
    require_free_names(loaded, metric_set)
    return loaded


def run_plugins(plugins: Sequence[str]) -> list[LoadedMetric]:
    _refuse_ambiguous_imports([Path(file) for file in plugins])
    files = enumerate(dict.fromkeys(plugins))
    return [each for number, file in files for each in _load(Path(file), f"worldgauge_plugin_{number}")]


def require_free_names(loaded: Sequence[LoadedMetric], metric_set: MetricSet) -> None:
    """No metric may take a name that the benchmark or another plugin uses."""
    owners = {column_key(name): "a column of the result files" for name in TAKEN_COLUMNS}
    for metric in metric_set.metrics.values():
        for name in (metric.id, metric.name, metric.column, metric.short):
            owners[column_key(name)] = f"{metric_set.name}'s {metric.id}"
    for own in (each.metric for each in loaded):
        key = column_key(own.id)
        if key in owners:
            raise UserError(f"{own.file}: the name {own.id} is taken by {owners[key]}. Rename the function.")
        owners[key] = f"a metric in {own.file}"


def check_plugins(plugins: Sequence[str], metric_set: MetricSet, output: Path) -> None:
    """Finds a plugin's mistakes before any long work, and lists its metrics for rules that do not run it."""
    metrics = [each.metric for each in load_metrics(plugins, metric_set)]
    log.info("Plugin metrics on %s: %s", metric_set.name, ", ".join(metric.id for metric in metrics))
    write_record(output, metrics)


def describe_failure(file: Path, error: BaseException) -> tuple[str, str]:
    """Where in the plugin an error arose, and what it was."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
    where = f"{file}, line {lines[-1]}" if lines else str(file)
    return where, f"{type(error).__name__}: {error}"


def plugin_content(plugin: Path) -> PluginContent:
    """The plugin is read, not run."""
    files, modules = _follow_imports(plugin)
    outside_modules = {module for module in modules if not _files_of(module, plugin.parent) and module != "worldgauge"}
    return PluginContent(digest(sorted(file_digest(file) for file in files)), package_versions(outside_modules))


def env_content(env: str | None) -> list[str]:
    """Digests of `plugin_env`, and of the files beside it from which Snakemake builds that env.

    The versions of a plugin's own imports would miss all that those import in turn, and programs.
    """
    if not env:
        return []
    file = Path(env)
    beside = [*file.parent.glob(f"{glob.escape(file.stem)}.*.pin.txt"), file.with_suffix(".post-deploy.sh")]
    if not file.is_file():
        raise UserError(f"plugin_env: there is no file {env}.")
    return [file_digest(each) for each in [file, *sorted(beside)] if each.exists()]


def defined_names(plugin: Path) -> set[str]:
    """All that could be its metrics' ids, for a process that lacks the packages to run it."""
    names = set()
    for file in _follow_imports(plugin)[0]:
        for node in ast.walk(ast.parse(read_bytes(file, LIMIT_MB))):
            if isinstance(node, ast.FunctionDef):
                names.add(node.name)
            elif isinstance(node, ast.alias):
                names.add(node.asname or node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
    return names


def run_file(file: Path, module_name: str) -> dict[str, Any]:
    """Returns all that it defines, by name."""
    module = sys.modules[module_name] = types.ModuleType(module_name)
    module.__file__ = str(file)
    sys.path.insert(0, str(file.parent.absolute()))  # as for a script, so that it can import the files beside it
    sys.dont_write_bytecode = True  # a job leaves nothing in the user's folders
    try:
        exec(compile(file.read_bytes(), str(file), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        where, what = describe_failure(file, error)
        raise UserError(f"{where}: the plugin cannot be loaded: {what}") from None
    return vars(module)


def require_one_argument(file: Path, name: str, function: Callable[..., object]) -> None:
    try:
        inspect.signature(function, follow_wrapped=False).bind("clip")
    except TypeError:
        raise UserError(f"{file}: {name} must take one argument, the clip.") from None
    except ValueError:  # a compiled function may not tell
        pass


def _load(file: Path, module_name: str) -> list[LoadedMetric]:
    content, metrics = plugin_content(file), []
    for name, function in run_file(file, module_name).items():
        declared = getattr(function, DECLARATION, None)
        if isinstance(declared, Declaration):
            require_one_argument(file, name, function)
            metric = PluginMetric(name, declared.higher_is_better, declared.digits, str(file), content.sha256)
            metrics.append(LoadedMetric(name, file, function, content, metric))
    if not metrics:
        raise UserError(f"{file}: it declares no metric. Put @worldgauge.metric above a function that takes a clip.")
    return metrics


def _refuse_ambiguous_imports(plugins: Sequence[Path]) -> None:
    """Plugins share one Python process, so a file beside one of them could answer another's import."""
    for plugin in plugins:
        _, modules = _follow_imports(plugin)
        for other in plugins:
            if other.parent.samefile(plugin.parent):
                continue
            for module in sorted(modules):
                if _files_of(module, other.parent) and module != "worldgauge":
                    raise UserError(
                        f"{plugin}: it imports {module}, and could get the {module} beside {other} instead. "
                        "Rename that one, or put both plugins in one folder."
                    )


def _follow_imports(plugin: Path) -> tuple[list[Path], set[str]]:
    """The plugin with the files beside it that it imports, and all modules that these import."""
    files, modules = [plugin], set()
    for file in files:  # grows as imports are found
        for module in _imported_modules(file):
            modules.add(module)
            files += [each for each in _files_of(module, plugin.parent) if each not in files]
    return files, modules


def _imported_modules(file: Path) -> list[str]:
    """Their top-level names."""
    try:
        tree = ast.parse(read_bytes(file, LIMIT_MB))
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise UserError(f"{file}{line}: not valid Python: {error.args[0]}.") from None
    modules = [alias.name for node in ast.walk(tree) if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom) and node.module]
    return sorted({module.partition(".")[0] for module in modules})


def _files_of(module: str, folder: Path) -> list[Path]:
    if (folder / f"{module}.py").is_file():
        return [folder / f"{module}.py"]
    return sorted((folder / module).rglob("*.py"))
