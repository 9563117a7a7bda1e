"""Runs the benchmarks and prints their ratios: python -m perf [NAME ...] [--configfile my.yaml]"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import yaml

from perf.measure import report
from worldgauge.example.files import GENERATORS
from worldgauge.example.render import render_example

BENCHMARKS = (
    "release",
    "many_jobs",
    "networks",
    "pixel",
    "lpips",
    "raft",
    "judge",
    "prompt_cache",
    "scale",
    "generators",
    "report",
    "scorer",
    "embedded_judge",
)


def _example(folder: Path) -> dict[str, Any]:
    render_example(folder)
    generators = {name: {"memobench": str(folder / name / "memobench")} for name in GENERATORS}
    return {"generators": generators, "memobench": {"data": str(folder / "memobench")}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--configfile", type=Path, help="MemoBench clips, by absolute paths; default: the example's")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        config = yaml.safe_load(arguments.configfile.read_text()) if arguments.configfile else _example(Path(scratch))
        for name in arguments.names or BENCHMARKS:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
                fresh_process.submit(report, name, config, Path(scratch, f"perf-{name}")).result()


if __name__ == "__main__":
    main()
