"""Which video each code stands for. It lies in a hidden file, so that the checker stays blind."""

from dataclasses import dataclass

from worldgauge.benchmarks.judged_values import SpotQuestion


@dataclass(frozen=True)
class Drawn:
    generators: list[str]  # several, if they have the very same video
    clip: str
    questions: list[SpotQuestion]


Key = dict[str, Drawn]  # by code
