"""PSNR and SSIM through kornia, for runs that have a GPU. `psnr_ssim` does the same without torch."""

import math

import kornia
import numpy as np
import torch

from worldgauge.backbones.models import Models
from worldgauge.backbones.psnr_ssim import PSNR_IF_IDENTICAL

WINDOW = 11
# OpenCV's fixed-point weights, since the reference's grey frames are rounded to bytes by them.
GREY_WEIGHTS, GREY_BITS = (9798, 19235, 3735), 15


class PixelsOnDevice:
    def __init__(self, models: Models) -> None:
        self._device = models.runtime.device
        self._grey_weights = torch.tensor(GREY_WEIGHTS, dtype=torch.float32, device=self._device)

    def upload(self, frame: np.ndarray) -> torch.Tensor:
        """(1, 4, H, W): the colours, and then the grey."""
        colour = torch.tensor(frame).to(self._device).permute(2, 0, 1)[None].float()
        weighted = kornia.color.rgb_to_grayscale(colour, self._grey_weights)  # whole numbers, exact in float32
        return torch.cat([colour, torch.floor(weighted / 2**GREY_BITS + 0.5)], dim=1)

    def compare(self, first: torch.Tensor, second: torch.Tensor) -> dict[str, float]:
        psnr = kornia.metrics.psnr(first[:, :3], second[:, :3], max_val=255.0)
        ssim = kornia.metrics.ssim(_precise_grey(first), _precise_grey(second), WINDOW, max_val=255.0).mean()
        decibels = psnr.item()
        return {"PSNR": decibels if math.isfinite(decibels) else PSNR_IF_IDENTICAL, "SSIM": ssim.item()}


def _precise_grey(frame: torch.Tensor) -> torch.Tensor:
    """kornia takes variances about zero, which in float32 puts the SSIM of bright, flat frames off by 0.0002."""
    grey = frame[:, 3:]
    if grey.device.type == "mps":  # which has no float64
        grey = grey.cpu()
    return grey.double()
