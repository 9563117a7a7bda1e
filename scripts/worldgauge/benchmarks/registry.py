from worldgauge.benchmarks.memobench.benchmark import MEMOBENCH

BENCHMARKS = {benchmark.scheme.target: benchmark for benchmark in (MEMOBENCH,)}
