"""Depth Anything V2."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from PIL import Image
from transformers import DepthAnythingForDepthEstimation, DPTImageProcessorPil

from worldgauge.backbones.models import Models
from worldgauge.backbones.state_dicts import pretrained, reading


class DepthAnything:
    def __init__(self, models: Models) -> None:
        folder, self._runtime = models.path("depth_anything"), models.runtime
        self._network = self._runtime.place(pretrained(DepthAnythingForDepthEstimation, folder), channels_last=True)
        with reading(folder):
            self._processor = DPTImageProcessorPil.from_pretrained(folder)

    def depths(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Relative, larger for nearer, at the network's own size."""
        images = (self._processor(Image.fromarray(frame), return_tensors="pt")["pixel_values"][0] for frame in frames)
        return (depth.cpu().numpy() for depth in self._runtime.batches("depth_anything", self._forward, images, 3))

    def _forward(self, images: list[torch.Tensor]) -> torch.Tensor:
        return self._network(pixel_values=self._runtime.stacked(images)).predicted_depth
