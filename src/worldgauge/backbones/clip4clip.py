"""CLIP4Clip: how well a whole clip matches a text."""

from collections.abc import Iterable

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoTokenizer, CLIPTextModelWithProjection, CLIPVisionModelWithProjection

from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import CLIP, normalised
from worldgauge.backbones.state_dicts import pretrained, reading
from worldgauge.media.images import resized


class Clip4Clip:
    def __init__(self, models: Models) -> None:
        folder, self._runtime = models.path("clip4clip"), models.runtime
        self._text = self._runtime.place(pretrained(CLIPTextModelWithProjection, folder))
        self._vision = self._runtime.place(pretrained(CLIPVisionModelWithProjection, folder))
        with reading(folder):
            self._tokenizer = AutoTokenizer.from_pretrained(folder)

    def similarity(self, frames: Iterable[np.ndarray], text: str) -> float:
        """The unit text vector times the mean of the unit frame vectors, which is not renormalised."""
        longest = self._text.config.max_position_embeddings
        ids = self._tokenizer(text, truncation=True, max_length=longest, return_tensors="pt")["input_ids"]
        meaning = self._runtime.call("clip4clip", lambda: self._text(ids.to(self._runtime.device)).text_embeds[0])
        images = (normalised(resized(frame, (224, 224)), CLIP) for frame in frames)
        seen = torch.stack(list(self._runtime.batches("clip4clip", self._forward, images)))
        return float(functional.normalize(meaning, dim=0) @ functional.normalize(seen, dim=1).mean(0))

    def _forward(self, images: list[torch.Tensor]) -> torch.Tensor:
        return self._vision(pixel_values=self._runtime.stacked(images)).image_embeds
