from worldgauge.benchmarks.memobench.benchmark import MEMOBENCH
from worldgauge.benchmarks.videoscience.benchmark import VIDEOSCIENCE
from worldgauge.benchmarks.worldreasonbench.benchmark import WORLDREASONBENCH

BENCHMARKS = {benchmark.scheme.target: benchmark for benchmark in (MEMOBENCH, VIDEOSCIENCE, WORLDREASONBENCH)}
