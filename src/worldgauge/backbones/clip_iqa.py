"""CLIP-IQA+: how much nearer a whole frame is to a learned "good photo" prompt than to a "bad photo" one."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from worldgauge.backbones.clip_encoder import load_clip
from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import CLIP, normalised
from worldgauge.backbones.state_dicts import read_checkpoint
from worldgauge.errors import UserError

START, GOOD, BAD, PHOTO, DOTS, END = 49406, 886, 2103, 1125, 852, 49407
LEARNED, END_INDEX = 16, 20


class ClipIqa:
    def __init__(self, models: Models) -> None:
        network, path = load_clip(models, "clip_rn50", quick_gelu=True), models.path("clipiqa")
        learned, shape = read_checkpoint(path), (LEARNED, network.token_embedding.embedding_dim)
        if not isinstance(learned, torch.Tensor) or learned.shape not in (shape, (2, *shape)):
            raise UserError(f"{path}: expected the learned prompts, one tensor of shape {(2, *shape)}.")
        # Without positions in its attention pool, the network takes frames of any size.
        pool = network.visual.attnpool
        pool.positional_embedding = torch.nn.Parameter(torch.zeros_like(pool.positional_embedding[:1]))
        self._runtime = models.runtime
        self._network = self._runtime.place(network, channels_last=True)
        self._prompts = self._runtime.call("clipiqa", encode_prompts, network, learned.to(self._runtime.device))

    def scores(self, frames: Iterable[np.ndarray]) -> list[float]:
        images = (normalised(frame, CLIP) for frame in frames)
        return [float(score) for score in self._runtime.batches("clipiqa", self._forward, images, cpu_batch=1)]

    def _forward(self, images: list[torch.Tensor]) -> torch.Tensor:
        embeddings = self._network.encode_image(self._runtime.stacked(images), normalize=True)
        return (self._network.logit_scale.exp() * embeddings @ self._prompts.T).softmax(dim=-1)[:, 0]


def encode_prompts(network: Any, learned: torch.Tensor) -> torch.Tensor:
    """Good, then bad. Half of the learned vectors go before the words, and half after."""
    half = [0] * (LEARNED // 2)
    ids = torch.tensor([[START, *half, word, PHOTO, DOTS, *half, END] for word in (GOOD, BAD)], device=learned.device)
    rows = network.token_embedding(functional.pad(ids, (0, network.context_length - ids.shape[1])))
    rows[:, [*range(1, 9), *range(12, END_INDEX)]] = learned.to(rows.dtype)
    encoded = network.ln_final(network.transformer(rows + network.positional_embedding, attn_mask=network.attn_mask))
    return functional.normalize(encoded[:, END_INDEX] @ network.text_projection, dim=-1)
