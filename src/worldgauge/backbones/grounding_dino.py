"""Grounding DINO: boxes for the phrases of a caption."""

from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image
from transformers import GroundingDinoForObjectDetection, GroundingDinoProcessor

from worldgauge.backbones.models import Models
from worldgauge.backbones.state_dicts import pretrained, reading

BOX_THRESHOLD, TEXT_THRESHOLD = 0.35, 0.25
TOKENS = 256


class GroundingDino:
    def __init__(self, models: Models) -> None:
        folder, self._runtime = models.path("grounding_dino"), models.runtime
        self._network = self._runtime.place(pretrained(GroundingDinoForObjectDetection, folder))
        with reading(folder):
            self._processor = GroundingDinoProcessor.from_pretrained(folder)

    def detections(self, frames: Iterable[np.ndarray], prompt: str) -> Iterator[tuple[list[str], list[list[float]]]]:
        """Per frame: the phrases, and for each a box as x1, y1, x2, y2, score."""
        caption, size = prompt.lower().strip().removesuffix(".") + ".", [0, 0]
        text = self._processor.tokenizer(caption, truncation=True, max_length=TOKENS, return_tensors="pt")

        def prepare(frame: np.ndarray) -> torch.Tensor:
            size[:] = frame.shape[:2]
            # The reference hands each frame over as a JPEG file.
            lossy = cv2.imdecode(cv2.imencode(".jpg", frame[..., ::-1])[1], cv2.IMREAD_COLOR)[..., ::-1]
            return self._processor.image_processor(Image.fromarray(lossy), return_tensors="pt")["pixel_values"][0]

        def forward(images: list[torch.Tensor]) -> torch.Tensor:
            texts = {name: ids.to(self._runtime.device).repeat(len(images), 1) for name, ids in text.items()}
            found = self._network(pixel_values=self._runtime.stacked(images), **texts)
            # Unused token slots hold minus infinity, which is not a fault.
            return torch.cat([found.pred_boxes, found.logits.clamp(min=-100)], dim=-1)

        for rows in self._runtime.batches("grounding_dino", forward, map(prepare, frames), cpu_batch=1):
            yield self._decoded(rows.cpu()[None], text["input_ids"], *size)

    def _decoded(self, rows: torch.Tensor, ids: Any, height: int, width: int) -> tuple[list[str], list[list[float]]]:
        [found] = self._processor.post_process_grounded_object_detection(
            SimpleNamespace(pred_boxes=rows[..., :4], logits=rows[..., 4:]),
            input_ids=ids,
            threshold=BOX_THRESHOLD,
            text_threshold=TEXT_THRESHOLD,
            target_sizes=[(height, width)],
        )
        corners = found["boxes"].numpy().clip(0, [width - 1, height - 1] * 2)
        boxes = np.column_stack([corners, found["scores"].numpy()]).tolist()
        return [label.replace(".", "").strip() for label in found["text_labels"][: len(boxes)]], boxes
