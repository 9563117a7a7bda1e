"""RAFT large. It gives torchvision's last refinement, but encodes each frame once and upsamples once."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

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
        network, update = self.network, self.network.update_block
        network.corr_block.build_pyramid(starts, ends)
        hidden, context = network.context_encoder(_fast(images)).chunk(2, dim=1)
        hidden, context = hidden.tanh(), context.relu()
        grus = [_Gru(gru, context) for gru in (update.recurrent_block.convgru1, update.recurrent_block.convgru2)]
        origin = position = make_coords_grid(len(images), *starts.shape[-2:]).to(images.device)
        for _ in range(REFINEMENTS):
            motion = update.motion_encoder(_fast(position - origin), _fast(network.corr_block.index_pyramid(position)))
            for gru in grus:
                hidden = gru.step(hidden, motion)
            position = position + update.flow_head(hidden)
        return upsample_flow(position - origin, network.mask_predictor(hidden).contiguous())


class _Gru:
    """torchvision's ConvGRU. A third of its input is the context, which is the same in every refinement."""

    def __init__(self, gru: Any, context: torch.Tensor) -> None:
        self._padding, layers = gru.convz.padding, (gru.convz, gru.convr, gru.convq)
        on_hidden, on_context, on_motion = torch.cat([layer.weight for layer in layers]).chunk(3, dim=1)
        fixed = functional.conv2d(
            context, on_context, torch.cat([layer.bias for layer in layers]), padding=self._padding
        )
        varying, gates = torch.cat([on_hidden, on_motion], dim=1), 2 * context.shape[1]
        self._gates = _fast(varying[:gates]), _fast(fixed[:, :gates])
        self._candidate = _fast(varying[gates:]), _fast(fixed[:, gates:])

    def step(self, hidden: torch.Tensor, motion: torch.Tensor) -> torch.Tensor:
        update, reset = self._convolve(hidden, motion, *self._gates).sigmoid().chunk(2, dim=1)
        return hidden + update * (self._convolve(reset * hidden, motion, *self._candidate).tanh() - hidden)

    def _convolve(
        self, hidden: torch.Tensor, motion: torch.Tensor, weight: torch.Tensor, fixed: torch.Tensor
    ) -> torch.Tensor:
        return functional.conv2d(torch.cat([hidden, motion], dim=1), weight, padding=self._padding) + fixed


def _fast(tensor: torch.Tensor) -> torch.Tensor:
    """The memory layout on which convolutions run fastest; the values are the same."""
    return tensor.contiguous(memory_format=torch.channels_last)
