"""Finds the benchmarks: every package in this folder that has a benchmark.py."""

import inspect
from importlib import import_module
from pathlib import Path

from worldgauge import benchmarks
from worldgauge.benchmarks.contract import AnyBenchmark, Benchmark


def _load(package: str) -> AnyBenchmark:
    module = import_module(f"{benchmarks.__name__}.{package}.benchmark")
    classes = [each for _, each in inspect.getmembers(module, inspect.isclass) if each.__module__ == module.__name__]
    found = [each for each in classes if issubclass(each, Benchmark)]
    if len(found) != 1:
        raise TypeError(f"{module.__file__} must define one subclass of Benchmark, but defines {len(found)}.")
    for name in ("metric_set", "settings_type", "case_type"):
        if not hasattr(found[0], name):
            raise TypeError(f"{module.__file__}: {found[0].__name__} must set `{name}`.")
    benchmark = found[0]()
    if benchmark.target != package:
        raise TypeError(f"{module.__file__}: the target must be the package's name, but is {benchmark.target!r}.")
    return benchmark


_PACKAGES = sorted(file.parent.name for folder in benchmarks.__path__ for file in Path(folder).glob("*/benchmark.py"))
BENCHMARKS = {package: _load(package) for package in _PACKAGES}  # by target, in the order of every output
