"""RAFT large. It gives torchvision's last refinement, but encodes each frame once and upsamples once."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import Any

import kornia
import numpy as np
import torch
from torch.nn import functional
from torchvision.models.optical_flow import raft_large
from torchvision.models.optical_flow._utils import make_coords_grid, upsample_flow

from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import SIGNED, normalised, unit_range
from worldgauge.backbones.state_dicts import load_state, read_state
from worldgauge.errors import ClipError

REFINEMENTS = 12
STRIDE = 8
MIN_SIDE = 128
# The look-up samples one correlation map for each cell of each pair, and cuDNN refuses this many maps at once.
CUDNN_SAMPLING_LIMIT = 65_536


class Raft:
    def __init__(self, models: Models) -> None:
        path, self._runtime = models.path("raft"), models.runtime
        self.network = self._runtime.place(load_state(raft_large(weights=None), read_state(path), path))

    def flows(self, frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """For each pair of neighbouring frames, the (H, W, 2) flow from the first to the second."""
        images = (normalised(frame, SIGNED) for frame in frames)
        return (flow.permute(1, 2, 0).cpu().numpy() for flow in self._over_pairs(images, lambda _, flow: flow))

    def warp_errors(self, frames: Iterable[np.ndarray]) -> Iterator[tuple[float, float]]:
        """Per pair: the error of the first frame sampled along the flow, against the second; then the other way round.

        The weights expect input from -1 to 1, but get 0 to 1 here, as in MemoBench. The flow stays on the device.
        """
        return (tuple(errors.tolist()) for errors in self._over_pairs(map(unit_range, frames), _warp_errors))

    def _over_pairs(
        self, images: Iterator[torch.Tensor], finish: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
    ) -> Iterator[torch.Tensor]:
        """`finish` gets a batch's n + 1 images and their n flows, and returns a row for each pair."""
        first = next(images, None)
        if first is None:
            return iter(())
        height, width = first.shape[-2:]
        padding = (0, -width % STRIDE, 0, -height % STRIDE)
        if min(width + padding[1], height + padding[3]) < MIN_SIDE:
            raise ClipError(f"RAFT needs frames of at least {MIN_SIDE} pixels a side, not {width}x{height}")
        last_encoded: torch.Tensor | None = None

        def forward(pairs: list[tuple[torch.Tensor, torch.Tensor]]) -> torch.Tensor:
            nonlocal last_encoded
            batch = self._runtime.stacked([pairs[0][0], *(second for _, second in pairs)])
            padded = functional.pad(batch, padding, mode="replicate")
            encode = self.network.feature_encoder
            encoded = encode(padded) if last_encoded is None else torch.cat([last_encoded, encode(padded[1:])])
            rows = finish(batch, self._refine(padded[:-1], encoded[:-1], encoded[1:])[..., :height, :width])
            last_encoded = encoded[-1:]  # only now, so that running out of memory can be retried
            return rows

        cells = math.ceil(height / STRIDE) * math.ceil(width / STRIDE)
        largest = max(1, (CUDNN_SAMPLING_LIMIT - 1) // cells)
        return self._runtime.batches("raft", forward, pairwise(chain([first], images)), cpu_batch=1, largest=largest)

    def _refine(self, images: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        network, update = self.network, self.network.update_block
        network.corr_block.build_pyramid(starts, ends)
        hidden, context = network.context_encoder(_fast(images)).chunk(2, dim=1)
        hidden, context = hidden.tanh(), context.relu()
        grus = [_Gru(gru, context) for gru in (update.recurrent_block.convgru1, update.recurrent_block.convgru2)]
        origin = position = make_coords_grid(len(images), *starts.shape[-2:]).to(images.device)
        for _ in range(REFINEMENTS):
            motion = update.motion_encoder(_fast(position - origin), _fast(self._look_up(position)))
            for gru in grus:
                hidden = gru.step(hidden, motion)
            position = position + update.flow_head(hidden)
        return upsample_flow(position - origin, network.mask_predictor(hidden).contiguous())

    def _look_up(self, position: torch.Tensor) -> torch.Tensor:
        """From about 4K, even one pair is too much for cuDNN, so torch's own kernel samples it."""
        was_enabled = torch.backends.cudnn.enabled
        torch.backends.cudnn.enabled = was_enabled and position[:, 0].numel() < CUDNN_SAMPLING_LIMIT
        try:
            return self.network.corr_block.index_pyramid(position)
        finally:
            torch.backends.cudnn.enabled = was_enabled


def _warp_errors(images: torch.Tensor, flows: torch.Tensor) -> torch.Tensor:
    height, width = images.shape[-2:]
    grid = kornia.geometry.create_meshgrid(height, width, normalized_coordinates=False, device=images.device)
    x, y = grid[..., 0] + flows[:, 0], grid[..., 1] + flows[:, 1]
    errors = []
    for sampled, fixed in ((images[:-1], images[1:]), (images[1:], images[:-1])):
        warped = kornia.geometry.remap(sampled, x, y, padding_mode="border", align_corners=True)
        errors.append((warped - fixed).abs().mean(dim=(1, 2, 3)))
    return torch.stack(errors, dim=1)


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
