"""Warp errors under DIS flow."""

from worldgauge.backbones.dis_flow import dis_flows
from worldgauge.benchmarks.memobench.features.warping import warp_feature, warp_request
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one

request = warp_request


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    return warp_feature(task, context, dis_flows)
