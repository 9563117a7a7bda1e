"""PSNR and SSIM of each frame against its ground-truth partners."""

import cv2

from worldgauge.backbones.pixel import FrameStatistics, psnr, ssim
from worldgauge.benchmarks.memobench.pairing import compare_with_truth, paired_request
from worldgauge.benchmarks.memobench.task import Context, Results, Task

request = paired_request


def extract(tasks: list[Task], context: Context) -> Results:
    cv2.setNumThreads(1)  # the threads go to whole clips instead
    return compare_with_truth(tasks, context, FrameStatistics.of, _compare, context.pool.map)


def _compare(frame: FrameStatistics, truth: FrameStatistics) -> dict[str, float]:
    return {"PSNR": psnr(frame, truth), "SSIM": ssim(frame, truth)}
