"""RAFT large. It gives torchvision's last refinement, but encodes each frame once and upsamples once."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import torch
from torch.nn import functional
from torchvision.models.optical_flow import raft_large
from torchvision.models.optical_flow._utils import make_coords_grid, upsample_flow

from worldgauge.backbones.checkpoints import filled, read_state
from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import unit_range
from worldgauge.errors import ClipError

REFINEMENTS = 12
STRIDE = 8
MIN_SIDE = 128


class Raft:
    def __init__(self, models: Models) -> None:
        path, self._runtime = models.path("raft"), models.runtime
        self.network = self._runtime.place(filled(raft_large(weights=None), read_state(path), path))

    def flows(self, frames: Iterable[np.ndarray], signed_input: bool = True) -> Iterator[np.ndarray]:
        """For each pair of neighbouring frames, the (H, W, 2) flow from the first to the second.

        The weights expect input from -1 to 1. Without `signed_input` they get 0 to 1, as in MemoBench.
        """
        last_encoded: torch.Tensor | None = None

        def forward(pairs: list[tuple[torch.Tensor, torch.Tensor]]) -> torch.Tensor:
            nonlocal last_encoded
            images = self._runtime.stacked([pairs[0][0], *(second for _, second in pairs)])
            height, width = images.shape[-2:]
            images = functional.pad(images, (0, -width % STRIDE, 0, -height % STRIDE), mode="replicate")
            if min(images.shape[-2:]) < MIN_SIDE:
                raise ClipError(f"RAFT needs frames of at least {MIN_SIDE} pixels a side, not {width}x{height}")
            encode = self.network.feature_encoder
            encoded = encode(images) if last_encoded is None else torch.cat([last_encoded, encode(images[1:])])
            flow = self._refine(images[:-1], encoded[:-1], encoded[1:])
            last_encoded = encoded[-1:]  # only now, so that running out of memory can be retried
            return flow[..., :height, :width].permute(0, 2, 3, 1)

        images = (unit_range(frame) * 2 - 1 if signed_input else unit_range(frame) for frame in frames)
        return (flow.cpu().numpy() for flow in self._runtime.batches("raft", forward, pairwise(images), cpu_batch=1))

    def _refine(self, images: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        network, width = self.network, self.network.update_block.hidden_state_size
        network.corr_block.build_pyramid(starts, ends)
        # Convolutions run faster on this memory layout; the values are the same.
        context = network.context_encoder(images.contiguous(memory_format=torch.channels_last))
        hidden, context = context[:, :width].tanh(), context[:, width:].relu()
        origin = position = make_coords_grid(len(images), *starts.shape[-2:]).to(images.device)
        for _ in range(REFINEMENTS):
            matches = network.corr_block.index_pyramid(position).contiguous(memory_format=torch.channels_last)
            hidden, step = network.update_block(hidden, context, matches, position - origin)
            position = position + step
        return upsample_flow(position - origin, network.mask_predictor(hidden).contiguous())
