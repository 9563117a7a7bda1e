"""A local vision-language model that answers closed questions from its logits."""

import os
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache

from worldgauge.backbones.models import Models
from worldgauge.backbones.state_dicts import pretrained, reading
from worldgauge.errors import UserError
from worldgauge.io.hashing import digest, frame_digest
from worldgauge.io.outputs import replacing

FAMILIES = ("smolvlm", "idefics3")
KEPT_FRAMES = 512  # in memory, and as many again on disk
KEPT_CONTEXTS = 2  # questions on a video take turns with the grading of their answers
QUESTIONS_PER_PASS = 8
BRIEF_TOKENS = 24
MARKER = "WORLDGAUGE_CONTENT"


class SmolVlm:
    """`look` reads a context once; any number of questions then continue from it."""

    def __init__(self, models: Models) -> None:
        folder, self._runtime = models.path("smolvlm"), models.runtime
        self._network = self._runtime.place(pretrained(AutoModelForImageTextToText, folder))
        if self._network.config.model_type not in FAMILIES:
            raise UserError(
                f"{folder}: not a SmolVLM. To judge with another model, name it, or its folder, as judge.model."
            )
        with reading(folder):
            self._processor = AutoProcessor.from_pretrained(folder)
        self._tokenizer = self._processor.tokenizer
        message = [{"role": "user", "content": [{"type": "text", "text": MARKER}]}]
        head, tail = self._processor.apply_chat_template(message, add_generation_prompt=True).split(MARKER)
        self._head, self._tail = self._ids(head.rstrip(), markup=True), self._ids(tail, markup=True)
        self._stops = {self._tokenizer.eos_token_id, self._tail[0]}
        self._frames = _FrameCache(models.shared_folder, models.identity(["smolvlm"]), self._runtime.device)
        self._contexts: OrderedDict[tuple[str, ...], tuple[DynamicCache, int]] = OrderedDict()
        self.context_length = 0

    @torch.inference_mode()
    def look(self, pieces: Sequence[str | np.ndarray]) -> None:
        names = tuple(piece if isinstance(piece, str) else f"\0{frame_digest(piece)}" for piece in pieces)
        if names not in self._contexts:
            rows = [self._embedded(self._head)]
            for name, piece in zip(names, pieces, strict=True):
                if isinstance(piece, str):
                    rows.append(self._embedded(self._ids(piece)))
                else:
                    rows.append(self._frames.get(name, partial(self._encoded, piece)))
            self._cache = DynamicCache(config=self._network.config)
            self._advance([torch.cat(rows)])
            self._contexts[names] = self._cache, self._cache.get_seq_length()
            if len(self._contexts) > KEPT_CONTEXTS:
                self._contexts.popitem(last=False)
        self._contexts.move_to_end(names)
        self._cache, self.context_length = self._contexts[names]

    def choose(self, question: str, choices: Sequence[str]) -> dict[str, float]:
        return self.choose_each([(question, choices)])[0]

    @torch.inference_mode()
    def choose_each(self, questions: Sequence[tuple[str, Sequence[str]]]) -> list[dict[str, float]]:
        """Each choice's probability among its question's choices, read at the first token where they differ."""
        asked, deciding_tokens = [], []
        for question, choices in questions:
            spelt = [self._ids(f" {choice}") for choice in choices]
            shared = len(os.path.commonprefix(spelt))
            asked.append(self._question(question, spelt[0][:shared]))
            deciding_tokens.append([ids[shared] for ids in spelt])
        all_logits: list[torch.Tensor] = []
        for start in range(0, len(asked), QUESTIONS_PER_PASS):
            self._forget_questions()
            all_logits.extend(self._advance(asked[start : start + QUESTIONS_PER_PASS]))
        return [
            dict(zip(choices, logits[tokens].softmax(0).tolist(), strict=True))
            for (_, choices), logits, tokens in zip(questions, all_logits, deciding_tokens, strict=True)
        ]

    @torch.inference_mode()
    def write(self, question: str) -> str:
        self._forget_questions()
        written = [int(self._advance([self._question(question, [])]).argmax())]
        while written[-1] not in self._stops and len(written) < BRIEF_TOKENS:
            written.append(int(self._advance([self._embedded(written[-1:])]).argmax()))
        return self._tokenizer.decode(written, skip_special_tokens=True).strip()

    def _question(self, question: str, opening: list[int]) -> torch.Tensor:
        return self._embedded(self._ids(f"\n{question}") + self._tail + opening)

    def _forget_questions(self) -> None:
        if surplus := self._cache.get_seq_length() - self.context_length:
            self._cache.crop(-surplus)

    def _advance(self, branches: Sequence[torch.Tensor]) -> torch.Tensor:
        """The logits of the token after each branch. All continue from what has been read, and none sees another."""
        read, lengths = self._cache.get_seq_length(), [len(rows) for rows in branches]
        limit = self._network.config.text_config.max_position_embeddings
        if read + max(lengths) > limit:
            raise UserError(f"The embedded judge reads at most {limit} tokens at once. Lower judge.max_frames.")
        device = self._runtime.device
        inputs = {
            "inputs_embeds": torch.cat(list(branches))[None],
            "logits_to_keep": torch.tensor(lengths, device=device).cumsum(0) - 1,
        }
        if len(branches) > 1:
            own_past = torch.block_diag(*(torch.ones(length, length).tril() for length in lengths))
            visible = torch.cat([torch.ones(sum(lengths), read), own_past], dim=1).bool()
            inputs["attention_mask"] = visible[None, None].to(device)
            inputs["position_ids"] = torch.cat([read + torch.arange(length) for length in lengths])[None].to(device)

        def forward() -> torch.Tensor:
            return self._network(**inputs, cache=self._cache, use_cache=True).logits

        return self._runtime.call("smolvlm", forward)[0]

    def _encoded(self, frame: np.ndarray) -> torch.Tensor:
        # One tile per frame, as the model sees video; tiling would cost seventeen times as much.
        tile = {"do_image_splitting": False, "size": dict(self._processor.image_processor.max_image_size)}
        inputs = self._processor(text="<image>", images=[frame], return_tensors="pt", images_kwargs=tile)
        ids, pixels = inputs["input_ids"][0], inputs["pixel_values"].to(self._runtime.device)
        rows = self._embedded(ids.tolist())
        encode: Any = self._network.model.get_image_features
        features = self._runtime.call("smolvlm", lambda: encode(pixels, return_dict=True).pooler_output[0])
        rows[ids == self._network.config.image_token_id] = features
        return rows

    def _ids(self, text: str, markup: bool = False) -> list[int]:
        """Unless `markup`, text such as <image> stays plain text."""
        return self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=not markup)

    def _embedded(self, ids: list[int]) -> torch.Tensor:
        return self._network.get_input_embeddings()(torch.tensor(ids, dtype=torch.long, device=self._runtime.device))


class _FrameCache:
    """Keeps encoded frames for the job, and on disk for the later jobs of the run.

    Judging is one job per generator, yet pairs, controls and shared first frames show the same frames again. Each
    frame is encoded alone, so its values are the same whichever job comes to it first.
    """

    def __init__(self, folder: Path | None, model_identity: object, device: torch.device) -> None:
        self._folder, self._model_identity, self._device = folder, model_identity, device
        self._in_memory: OrderedDict[str, torch.Tensor] = OrderedDict()

    def get(self, frame_digest: str, encode: Callable[[], torch.Tensor]) -> torch.Tensor:
        if frame_digest not in self._in_memory:
            self._in_memory[frame_digest] = self._read_or_encode(frame_digest, encode)
            if len(self._in_memory) > KEPT_FRAMES:
                self._in_memory.popitem(last=False)
        return self._in_memory[frame_digest]

    def _read_or_encode(self, frame_digest: str, encode: Callable[[], torch.Tensor]) -> torch.Tensor:
        if self._folder is None:
            return encode()
        path = self._folder / f"{digest([self._model_identity, self._device.type, frame_digest])}.safetensors"
        if path.exists():
            return load_file(path)["rows"].to(self._device)
        rows = encode()
        # Each job goes through the cases in the same order, so replacing old frames would lose them all.
        if len(list(self._folder.glob("*"))) < KEPT_FRAMES:
            with replacing(path) as scratch:
                scratch.write_bytes(save({"rows": rows.cpu()}))
        return rows
