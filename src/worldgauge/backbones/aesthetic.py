"""The LAION aesthetic score: a linear head on CLIP ViT-L/14."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from torch import nn

from worldgauge.backbones.clip_encoder import ClipEncoder
from worldgauge.backbones.models import Models
from worldgauge.backbones.state_dicts import State, load_state, read_state, under


def score_head(state: State, path: Path, width: int = 768) -> nn.Module:
    """Five linear layers and no activation; ImageReward has one too. The gaps in their numbers held dropout."""
    layers = nn.Sequential()
    for number, sizes in zip("02467", pairwise((width, 1024, 128, 64, 16, 1)), strict=True):
        layers.add_module(number, nn.Linear(*sizes))
    return load_state(layers, state, path)


class Aesthetic:
    def __init__(self, models: Models) -> None:
        path, self._runtime = models.path("aesthetic"), models.runtime
        self._head = self._runtime.place(score_head(under(read_state(path), "layers."), path))
        self._clip = models.get(ClipEncoder, "clip_l14")

    def scores(self, frames: Iterable[np.ndarray]) -> list[float]:
        """About 0 to 10."""
        return [float(self._runtime.call("aesthetic", self._head, row)) for row in self._clip.embeddings(frames)]
