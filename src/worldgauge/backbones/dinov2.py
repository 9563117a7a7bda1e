"""DINOv2 patch tokens."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch.nn import functional
from transformers import Dinov2Model

from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import IMAGENET, centre_224, normalised
from worldgauge.backbones.state_dicts import pretrained

GRID = 16


class Dinov2:
    def __init__(self, models: Models) -> None:
        network = pretrained(Dinov2Model, models.path("dinov2"))
        embeddings = network.embeddings
        embeddings.position_embeddings = torch.nn.Parameter(_resampled(embeddings.position_embeddings.data))
        self._runtime = models.runtime
        self.network = self._runtime.place(network)

    def patches(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Per frame, the 256 patch tokens at unit length."""
        return self._tokens(centre_224(frame, 256, IMAGENET) for frame in frames)

    def whole_frames(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The same without cropping or resizing, for frames of one size whose sides are multiples of 14."""
        return self._tokens(normalised(frame, IMAGENET) for frame in frames)

    def _tokens(self, images: Iterable[torch.Tensor]) -> Iterator[np.ndarray]:
        return (tokens.cpu().numpy() for tokens in self._runtime.batches("dinov2", self._forward, images, 5))

    def _forward(self, images: list[torch.Tensor]) -> torch.Tensor:
        tokens = self.network(pixel_values=self._runtime.stacked(images)).last_hidden_state
        return functional.normalize(tokens[:, 1:], dim=-1)


def _resampled(positions: torch.Tensor) -> torch.Tensor:
    """The torch.hub model resamples by a scale factor with a 0.1 offset; transformers' own way shifts scores."""
    side = round((positions.shape[1] - 1) ** 0.5)
    if side == GRID:
        return positions
    grid = positions[:, 1:].reshape(1, side, side, -1).permute(0, 3, 1, 2)
    grid = functional.interpolate(grid, scale_factor=(GRID + 0.1) / side, mode="bicubic")
    return torch.cat([positions[:, :1], grid.flatten(2).transpose(1, 2)], dim=1)
