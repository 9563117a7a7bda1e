"""PSNR and SSIM, with the part of the work that depends on one frame alone done once."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

PSNR_IF_IDENTICAL = 99.0
C1, C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


@dataclass(frozen=True)
class FrameStatistics:
    colour: np.ndarray
    grey: np.ndarray  # centred
    local_mean: np.ndarray  # centred
    brightness: np.ndarray  # the local mean itself
    luminance_term: np.ndarray  # this frame's half of SSIM's two denominators
    contrast_term: np.ndarray

    @classmethod
    def of(cls, frame: np.ndarray) -> "FrameStatistics":
        levels = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        # Variances are taken about the frame's mean level, which keeps float32 accurate.
        centre = np.float32(round(cv2.mean(levels)[0]))
        grey = levels - centre
        mean = _blur(grey)
        brightness = mean + centre
        contrast = _blur(grey * grey)
        contrast -= mean * mean
        contrast += C2 / 2
        luminance = brightness * brightness
        luminance += C1 / 2
        return cls(frame, grey, mean, brightness, luminance, contrast)


def psnr(first: FrameStatistics, second: FrameStatistics) -> float:
    mean_square = cv2.norm(first.colour, second.colour, cv2.NORM_L2SQR) / first.colour.size
    return 10 * math.log10(255**2 / mean_square) if mean_square else PSNR_IF_IDENTICAL


def ssim(first: FrameStatistics, second: FrameStatistics) -> float:
    # In place throughout: these arrays are larger than the processor's cache.
    work = first.grey * second.grey
    similarity = _blur(work)
    similarity -= np.multiply(first.local_mean, second.local_mean, out=work)
    similarity += C2 / 2
    np.multiply(first.brightness, second.brightness, out=work)
    work += C1 / 2
    similarity *= work
    similarity /= np.add(first.luminance_term, second.luminance_term, out=work)
    similarity /= np.add(first.contrast_term, second.contrast_term, out=work)
    return 4 * float(cv2.mean(similarity)[0])


def _blur(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (11, 11), 1.5, borderType=cv2.BORDER_REFLECT_101)
