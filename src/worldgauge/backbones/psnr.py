"""PSNR of two frames, over all their colours."""

import math

import cv2
import numpy as np

PSNR_IF_IDENTICAL = 99.0


def psnr(first: np.ndarray, second: np.ndarray) -> float:
    mean_square = cv2.norm(first, second, cv2.NORM_L2SQR) / first.size
    return 10 * math.log10(255**2 / mean_square) if mean_square else PSNR_IF_IDENTICAL
