"""A MemoBench group's formula on made-up features."""

from worldgauge.benchmarks.memobench.group import ClipFeatures
from worldgauge.benchmarks.memobench.groups import GROUPS
from worldgauge.benchmarks.memobench.phases import Phases


def formula(group, **features):
    return GROUPS[group].formula(ClipFeatures(features, Phases(9, 2, 5), Phases(9, 2, 5)))
