"""RGB frames to network inputs, by way of Pillow and torchvision as the published metrics do.

The arithmetic is NumPy's, with torchvision's values. It runs in the thread that reads ahead, where torch would start a
second team of OpenMP threads; with more threads than cores, the network's own would then sleep after every operation.
"""

import numpy as np
import torch
from PIL import Image
from torchvision.transforms import InterpolationMode
from torchvision.transforms import functional as transforms

Norm = tuple[list[float], list[float]]  # mean and standard deviation
IMAGENET: Norm = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
CLIP: Norm = ([0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711])
SIGNED: Norm = ([0.5, 0.5, 0.5], [0.5, 0.5, 0.5])  # from -1 to 1


def unit_range(frame: np.ndarray) -> torch.Tensor:
    """Channels first, in [0, 1]."""
    return torch.from_numpy(_unit_range(frame))


def normalised(frame: np.ndarray, norm: Norm) -> torch.Tensor:
    mean, deviation = np.array(norm, np.float32)[:, :, None, None]
    return torch.from_numpy((_unit_range(frame) - mean) / deviation)


def centre_224(frame: np.ndarray, short_side: int, norm: Norm) -> torch.Tensor:
    image = transforms.resize(Image.fromarray(frame), [short_side], InterpolationMode.BICUBIC)
    return normalised(np.asarray(transforms.center_crop(image, [224, 224])), norm)


def _unit_range(frame: np.ndarray) -> np.ndarray:
    return frame.transpose(2, 0, 1).astype(np.float32, order="C") / 255
