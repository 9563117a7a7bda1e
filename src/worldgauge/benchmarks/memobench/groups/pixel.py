"""PSNR and SSIM of each frame against its ground-truth partners."""

import math

from worldgauge.benchmarks.memobench.group import (
    ClipFeatures,
    Columns,
    Context,
    Extractor,
    Group,
    Results,
    Task,
    in_both_presets,
)
from worldgauge.benchmarks.memobench.pairing import (
    FrameMetric,
    PairedValues,
    compare_with_truth,
    paired_request,
    phase_means,
)
from worldgauge.scoring.metrics import Metric


def extract(tasks: list[Task], context: Context) -> Results[PairedValues]:
    import cv2

    from worldgauge.backbones.psnr_ssim import FrameStatistics, psnr, ssim
    from worldgauge.media.fast_resize import at_sizes

    def compare(generated: FrameStatistics, truth: FrameStatistics) -> dict[str, float]:
        return {"PSNR": psnr(generated.frame, truth.frame), "SSIM": ssim(generated, truth)}

    cv2.setNumThreads(1)  # the threads go to whole clips instead
    return compare_with_truth(tasks, context, FrameMetric(FrameStatistics.of, compare, context.pool.map, at_sizes))


def extract_on_device(tasks: list[Task], context: Context) -> Results[PairedValues]:
    from worldgauge.backbones.pixel_on_device import PixelsOnDevice

    pixels = context.models.get(PixelsOnDevice)
    return compare_with_truth(tasks, context, FrameMetric(pixels.upload, pixels.compare, context.pool.map))


def formula(clip: ClipFeatures) -> Columns:
    return phase_means(clip, "pixel", ("PSNR", "SSIM"))


ON_GPU = Extractor("pixel", "pixel", paired_request, extract_on_device)
GROUP = Group(
    "pixel",
    [
        Metric(
            "gt_all_psnr",
            "PSNR",
            "pixel",
            high=math.inf,
            one=100,
            column="GT_ALL_PSNR",
            short="PSNR",
            digits=2,
            unit="dB",
        ),
        Metric("gt_all_ssim", "SSIM", "pixel", low=-1, column="GT_ALL_SSIM", short="SSIM"),
    ],
    in_both_presets(Extractor("pixel", "pixel", paired_request, extract, env="media", mem_mb=1500, on_gpu=ON_GPU)),
    formula,
)
