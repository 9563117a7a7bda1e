"""The benchmarks. Each also has a rule file, which the Snakefile includes."""

from worldgauge.benchmarks.contract import AnyBenchmark
from worldgauge.benchmarks.memobench.benchmark import MemoBench
from worldgauge.benchmarks.videoscience.benchmark import VideoScience
from worldgauge.benchmarks.worldreasonbench.benchmark import WorldReasonBench

_ALL: list[AnyBenchmark] = [MemoBench(), VideoScience(), WorldReasonBench()]
BENCHMARKS = {benchmark.target: benchmark for benchmark in _ALL}
