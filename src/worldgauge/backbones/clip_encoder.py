"""OpenAI's CLIP models, through open_clip."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import open_clip
import torch

from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import CLIP, centre_224
from worldgauge.backbones.state_dicts import State, layer_count, load_state, read_state, shape_of

ARCHITECTURES = {"clip_l14": "ViT-L-14", "clip_b32": "ViT-B-32", "clip_rn50": "RN50"}
HEAD_WIDTH = 64


def load_clip(models: Models, name: str, quick_gelu: bool) -> Any:
    path = models.path(name)
    state = read_state(path)
    return load_state(open_clip.CLIP(**sized_config(name, state, path), quick_gelu=quick_gelu), state, path)


def sized_config(name: str, state: State, path: Path) -> dict[str, Any]:
    """Width and depth follow the checkpoint. Patch and output sizes do not, so another CLIP's file is refused."""
    config = open_clip.get_model_config(ARCHITECTURES[name])
    width = shape_of(state, "ln_final.weight", path)[0]
    config["text_cfg"] |= {
        "width": width,
        "heads": width // HEAD_WIDTH,
        "layers": layer_count(state, "transformer.resblocks"),
    }
    stem = shape_of(state, "visual.conv1.weight", path)[0]
    if name == "clip_rn50":
        config["vision_cfg"] |= {"width": 2 * stem, "layers": [layer_count(state, f"visual.layer{n}") for n in "1234"]}
    else:
        config["vision_cfg"] |= {"width": stem, "layers": layer_count(state, "visual.transformer.resblocks")}
    return config


class ClipEncoder:
    def __init__(self, models: Models, name: str) -> None:
        self._name, self._runtime = name, models.runtime
        self.network = self._runtime.place(load_clip(models, name, models.settings.clip_activation == "quick_gelu"))

    def embeddings(self, frames: Iterable[np.ndarray]) -> Iterator[torch.Tensor]:
        """At unit length."""
        return self._runtime.batches(self._name, self._forward, (centre_224(frame, 224, CLIP) for frame in frames))

    def _forward(self, images: list[torch.Tensor]) -> torch.Tensor:
        return self.network.encode_image(self._runtime.stacked(images), normalize=True)
