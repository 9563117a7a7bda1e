"""Warp errors under RAFT's flow."""

from functools import partial

from worldgauge.benchmarks.memobench.features.warping import warp_feature, warp_request
from worldgauge.benchmarks.memobench.task import Context, Feature, Task, one_by_one

request = warp_request


@one_by_one
def extract(task: Task, context: Context) -> Feature:
    from worldgauge.backbones.raft import Raft

    return warp_feature(task, context, partial(context.models.get(Raft).flows, signed_input=False))
