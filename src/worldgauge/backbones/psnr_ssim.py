"""PSNR and SSIM of two frames, on the CPU and without torch."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from worldgauge.compiling import compiled

PSNR_IF_IDENTICAL = 99.0
RADIUS = 5
WINDOW = cv2.getGaussianKernel(2 * RADIUS + 1, 1.5, cv2.CV_32F).ravel()
C1, C2 = np.float32((0.01 * 255) ** 2), np.float32((0.03 * 255) ** 2)
IMAGE = "float32[:, ::1]"


@dataclass(frozen=True)
class FrameStatistics:
    """The part of SSIM that depends on one frame alone, so that it is done once.

    Levels are counted from the frame's mean level, which keeps the variances accurate in float32.
    """

    frame: np.ndarray
    centre: np.float32
    grey: np.ndarray  # with a mirrored border of RADIUS pixels
    mean: np.ndarray  # within the window around each pixel
    variance: np.ndarray

    @classmethod
    def of(cls, frame: np.ndarray) -> "FrameStatistics":
        levels = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        centre = np.float32(round(cv2.mean(levels)[0]))
        grey = cv2.copyMakeBorder(levels, RADIUS, RADIUS, RADIUS, RADIUS, cv2.BORDER_REFLECT_101) - centre
        mean = _blurred(grey)
        return cls(frame, centre, grey, mean, _covariance(grey, grey, mean, mean))


def psnr(first: np.ndarray, second: np.ndarray) -> float:
    """Over all three colours."""
    mean_square = cv2.norm(first, second, cv2.NORM_L2SQR) / first.size
    return 10 * math.log10(255**2 / mean_square) if mean_square else PSNR_IF_IDENTICAL


def ssim(a: FrameStatistics, b: FrameStatistics) -> float:
    """In grey."""
    covariance = _covariance(a.grey, b.grey, a.mean, b.mean)
    sums = _column_sums(a.centre, b.centre, a.mean, b.mean, a.variance, b.variance, covariance)
    return float(sums.sum() / covariance.size)


@compiled(f"({IMAGE},)")
def _blurred(bordered: np.ndarray) -> np.ndarray:
    """Down the columns and then along the row, one row at a time. The result has no border."""
    side = 2 * RADIUS
    blurred = np.empty((bordered.shape[0] - side, bordered.shape[1] - side), np.float32)
    row = np.empty(bordered.shape[1], np.float32)
    for y in range(len(blurred)):
        for x in range(len(row)):
            total = WINDOW[RADIUS] * bordered[y + RADIUS, x]
            for step in range(RADIUS):
                total += WINDOW[step] * (bordered[y + step, x] + bordered[y + side - step, x])
            row[x] = total
        for x in range(blurred.shape[1]):
            total = WINDOW[RADIUS] * row[x + RADIUS]
            for step in range(RADIUS):
                total += WINDOW[step] * (row[x + step] + row[x + side - step])
            blurred[y, x] = total
    return blurred


@compiled(f"({IMAGE}, {IMAGE}, {IMAGE}, {IMAGE})")
def _covariance(a: np.ndarray, b: np.ndarray, mean_a: np.ndarray, mean_b: np.ndarray) -> np.ndarray:
    covariance = _blurred(a * b)
    for y in range(covariance.shape[0]):
        for x in range(covariance.shape[1]):
            covariance[y, x] -= mean_a[y, x] * mean_b[y, x]
    return covariance


@compiled(f"(float32, float32, {IMAGE}, {IMAGE}, {IMAGE}, {IMAGE}, {IMAGE})")
def _column_sums(
    centre_a: np.float32,
    centre_b: np.float32,
    mean_a: np.ndarray,
    mean_b: np.ndarray,
    variance_a: np.ndarray,
    variance_b: np.ndarray,
    covariance: np.ndarray,
) -> np.ndarray:
    """Of each pixel's SSIM. A single running sum could not be vectorised."""
    two = np.float32(2)
    sums = np.zeros(covariance.shape[1])
    for y in range(covariance.shape[0]):
        for x in range(covariance.shape[1]):
            a, b = centre_a + mean_a[y, x], centre_b + mean_b[y, x]
            numerator = (two * a * b + C1) * (two * covariance[y, x] + C2)
            denominator = (a * a + b * b + C1) * (variance_a[y, x] + variance_b[y, x] + C2)
            sums[x] += numerator / denominator
    return sums
