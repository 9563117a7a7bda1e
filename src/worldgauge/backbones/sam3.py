"""SAM 3 through transformers, adjusted to behave as Meta's own package does.

The adjustments are LayerNorm's epsilon, the geometry encoder's class token, and how masks are enlarged.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from PIL import Image
from torch.nn import functional
from transformers import AutoTokenizer, Sam3ImageProcessor, Sam3Model

from worldgauge.backbones.models import Models
from worldgauge.backbones.state_dicts import pretrained, reading

TOKENS = 32
NO_BOX = -10
MASKS_AT_ONCE = 8


class Sam3:
    def __init__(self, models: Models) -> None:
        folder, self._runtime = models.path("sam3"), models.runtime
        self._network = self._runtime.place(pretrained(Sam3Model, folder))
        for module in self._network.vision_encoder.backbone.modules():
            if isinstance(module, torch.nn.LayerNorm):
                module.eps = 1e-5  # as in Meta's package
        with reading(folder):
            self._processor = Sam3ImageProcessor.from_pretrained(folder)
            self._tokenizer = AutoTokenizer.from_pretrained(folder)

    def instances(self, frames: Iterable[np.ndarray], prompt: str) -> Iterator[Iterator[tuple[float, float]]]:
        """Per frame: (score, share of the frame that its mask covers), best first. Masks are made as they are read."""
        device, size = self._runtime.device, [0, 0]
        text = self._tokenizer(prompt, padding="max_length", max_length=TOKENS, truncation=True, return_tensors="pt")

        def prepare(frame: np.ndarray) -> torch.Tensor:
            size[:] = frame.shape[:2]
            return self._processor(Image.fromarray(frame), return_tensors="pt")["pixel_values"][0]

        def forward(images: list[torch.Tensor]) -> torch.Tensor:
            count = len(images)
            found = self._network(
                pixel_values=self._runtime.stacked(images),
                **{name: text[name].to(device).expand(count, -1) for name in ("input_ids", "attention_mask")},
                # An empty box list keeps the geometry encoder's class token in a text-only prompt.
                input_boxes=torch.zeros(count, 1, 4, device=device),
                input_boxes_labels=torch.full((count, 1), NO_BOX, device=device),
            )
            scores = found.pred_logits.sigmoid() * found.presence_logits.sigmoid()
            return torch.cat([scores[..., None], found.pred_masks.flatten(2)], dim=-1)

        return (_ranked(rows, size) for rows in self._runtime.batches("sam3", forward, map(prepare, frames), 1))


def _ranked(rows: torch.Tensor, size: list[int]) -> Iterator[tuple[float, float]]:
    """Each row is a score, then a square mask's logits. Those are enlarged before any sigmoid."""
    side = round((rows.shape[1] - 1) ** 0.5)
    for chunk in rows[:, 0].argsort(descending=True).split(MASKS_AT_ONCE):
        masks = functional.interpolate(rows[chunk, 1:].reshape(1, -1, side, side), size, mode="bilinear")[0] > 0
        shares = masks.sum((1, 2)) / masks[0].numel()
        yield from (
            (score, share) for score, share in zip(rows[chunk, 0].tolist(), shares.tolist(), strict=True) if score
        )
