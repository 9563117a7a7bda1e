"""A local vision-language model that answers closed questions from its logits."""

import hashlib
import os
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache

from worldgauge.backbones.checkpoints import pretrained, reading
from worldgauge.backbones.models import Models
from worldgauge.errors import UserError

FAMILIES = ("smolvlm", "idefics3")
REMEMBERED_FRAMES = 512
BRIEF_TOKENS = 24
MARKER = "WORLDGAUGE_CONTENT"


class SmolVlm:
    """`look` reads a context once; any number of questions then continue from it."""

    def __init__(self, models: Models) -> None:
        folder, self._runtime = models.path("smolvlm"), models.runtime
        self._network = self._runtime.place(pretrained(AutoModelForImageTextToText, folder))
        if self._network.config.model_type not in FAMILIES:
            raise UserError(f"{folder}: the embedded judge runs SmolVLM models. Serve others, with provider: openai.")
        with reading(folder, "a processor"):
            self._processor = AutoProcessor.from_pretrained(folder)
        self._tokenizer = self._processor.tokenizer
        message = [{"role": "user", "content": [{"type": "text", "text": MARKER}]}]
        head, tail = self._processor.apply_chat_template(message, add_generation_prompt=True).split(MARKER)
        self._head, self._tail = self._ids(head.rstrip(), markup=True), self._ids(tail, markup=True)
        self._stops = {self._tokenizer.eos_token_id, self._tail[0]}
        self._frames: OrderedDict[str, torch.Tensor] = OrderedDict()
        self._context: list[str] | None = None
        self.context_length = 0

    @torch.inference_mode()
    def look(self, pieces: Sequence[str | np.ndarray]) -> None:
        names = [piece if isinstance(piece, str) else _name_of(piece) for piece in pieces]
        if names == self._context:
            return
        rows = [
            self._embedded(self._ids(piece)) if isinstance(piece, str) else self._frame(name, piece)
            for name, piece in zip(names, pieces, strict=True)
        ]
        self._context, self._cache = None, DynamicCache(config=self._network.config)
        self._advance(torch.cat([self._embedded(self._head), *rows]))
        self._context, self.context_length = names, self._cache.get_seq_length()

    @torch.inference_mode()
    def choose(self, question: str, choices: Sequence[str]) -> dict[str, float]:
        """Each choice's probability among the choices, read at the first token where they differ."""
        spelt = [self._ids(f" {choice}") for choice in choices]
        shared = len(os.path.commonprefix(spelt))
        logits = self._ask(question, spelt[0][:shared])
        return dict(zip(choices, logits[[ids[shared] for ids in spelt]].softmax(0).tolist(), strict=True))

    @torch.inference_mode()
    def write(self, question: str) -> str:
        written = [int(self._ask(question, []).argmax())]
        while written[-1] not in self._stops and len(written) < BRIEF_TOKENS:
            written.append(int(self._advance(self._embedded(written[-1:])).argmax()))
        return self._tokenizer.decode(written, skip_special_tokens=True).strip()

    def _ask(self, question: str, opening: list[int]) -> torch.Tensor:
        if surplus := self._cache.get_seq_length() - self.context_length:
            self._cache.crop(-surplus)
        return self._advance(self._embedded(self._ids(f"\n{question}") + self._tail + opening))

    def _advance(self, rows: torch.Tensor) -> torch.Tensor:
        """The next token's logits."""
        limit = self._network.config.text_config.max_position_embeddings
        if self._cache.get_seq_length() + len(rows) > limit:
            raise UserError(f"The embedded judge reads at most {limit} tokens at once. Lower judge.max_frames.")

        def forward() -> torch.Tensor:
            return self._network(inputs_embeds=rows[None], cache=self._cache, use_cache=True, logits_to_keep=1).logits

        return self._runtime.call("smolvlm", forward)[0, -1]

    def _frame(self, name: str, frame: np.ndarray) -> torch.Tensor:
        if name not in self._frames:
            # One tile per frame, as the model sees video; tiling would cost seventeen times as much.
            tile = {"do_image_splitting": False, "size": dict(self._processor.image_processor.max_image_size)}
            inputs = self._processor(text="<image>", images=[frame], return_tensors="pt", images_kwargs=tile)
            ids, pixels = inputs["input_ids"][0], inputs["pixel_values"].to(self._runtime.device)
            rows = self._embedded(ids.tolist())
            encode: Any = self._network.model.get_image_features
            features = self._runtime.call("smolvlm", lambda: encode(pixels, return_dict=True).pooler_output[0])
            rows[ids == self._network.config.image_token_id] = features
            self._frames[name] = rows
            if len(self._frames) > REMEMBERED_FRAMES:
                self._frames.popitem(last=False)
        return self._frames[name]

    def _ids(self, text: str, markup: bool = False) -> list[int]:
        """Unless `markup`, text such as <image> stays plain text."""
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=not markup)

    def _embedded(self, ids: list[int]) -> torch.Tensor:
        return self._network.get_input_embeddings()(torch.tensor(ids, dtype=torch.long, device=self._runtime.device))


def _name_of(frame: np.ndarray) -> str:
    return f"\0{frame.shape}{hashlib.sha256(frame.tobytes()).hexdigest()}"
