"""An embedded chat model. It gets the messages that a chat server would, and its replies take the same form."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from PIL import Image

from worldgauge.backbones.chat_model import ChatModel, Completion, Prompt
from worldgauge.backbones.decoding import Decoding
from worldgauge.backbones.models import Models
from worldgauge.backbones.weights import JUDGE_MODEL
from worldgauge.errors import UserError
from worldgauge.judge.attachments import Blob
from worldgauge.judge.cache import media_key
from worldgauge.judge.model_identity import has_video_input
from worldgauge.judge.parsing import START, after_thinking
from worldgauge.judge.providers import Provider
from worldgauge.judge.query import Frames, Reply, Request
from worldgauge.settings.judge import JudgeSettings

TICKS_PER_SECOND = 1000
PROMPT_END_TOKENS = 16  # enough to hold a mark that opens the thinking
SYSTEM_MARKER = "WORLDGAUGE_SYSTEM"


class EmbeddedProvider(Provider):
    def __init__(self, judge: JudgeSettings, models: Models) -> None:
        self._model, weights = models.get(ChatModel), models.weights[JUDGE_MODEL]
        self._name = f"{weights.origin}@{weights.revision}" if weights.revision else weights.origin
        self._tokenizer, self._has_video_input = self._model.processor.tokenizer, has_video_input(weights)
        self._sampling = {name: value for name, value in judge.extra_body.items() if value is not None}
        self._variables = self._sampling.pop("chat_template_kwargs", {})
        self.batch_size = self._model.batch_size

    def send(self, request: Request, pieces: list[str | Blob]) -> Reply:
        return next(self.reply_to([request], [self.prompt(request, pieces)]))

    def prompt(self, request: Request, pieces: list[str | Blob]) -> Prompt:
        content: list[dict[str, Any]] = []
        videos, remaining = [], iter(pieces)
        for part in request.parts:
            own = list(islice(remaining, 2 * len(part.indices) if isinstance(part, Frames) else 1))
            # A single frame makes no video.
            if isinstance(part, Frames) and part.is_video and self._has_video_input and len(part.indices) > 1:
                frames = np.stack([np.asarray(_picture(piece)) for piece in own if isinstance(piece, Blob)])
                content.append({"type": "video", "video": frames})
                videos.append(_metadata(part, frames))
            else:
                content += map(_content, own)
        messages = [{"role": "user", "content": content}]
        if request.system:
            self._require_system_messages()
            messages.insert(0, {"role": "system", "content": [_content(request.system)]})
        return self._model.prompt(messages, videos, media_key(request), self._variables)

    def reply_to(self, requests: Sequence[Request], prompts: Sequence[Prompt]) -> Iterator[Reply]:
        completions = self._model.complete(prompts, [self._decoding(request) for request in requests])
        return map(self._reply, prompts, completions)

    def _decoding(self, request: Request) -> Decoding:
        asked = {name: value for name, value in vars(request.sampling).items() if value is not None}
        # A `seed` in extra_body is part of the request's key, and so of its own seed.
        return replace(self._model.usual_decoding(), **asked | self._sampling | {"seed": request.seed})

    def _reply(self, prompt: Prompt, completion: Completion) -> Reply:
        """Parts the thinking from the answer, as a server's reasoning parser does."""
        prompt_end = self._tokenizer.decode(prompt.ids[-PROMPT_END_TOKENS:]).rstrip()
        opening = "".join(mark[0] for mark in START.finditer(prompt_end) if mark.end() == len(prompt_end))
        written = self._tokenizer.decode(completion.ids).strip()  # with special tokens, since the marks may be some
        answer = after_thinking(opening + written) or ""
        return Reply(
            text=self._without_special_tokens(answer),
            finish="length" if completion.is_cut_off else "stop",
            reasoning=self._without_special_tokens(written.removesuffix(answer)),
            model=self._name,
            input_tokens=len(prompt.ids),
            output_tokens=len(completion.ids) + (not completion.is_cut_off),
        )

    def _without_special_tokens(self, text: str) -> str:
        for token in self._tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, "")
        return text.strip()

    def _require_system_messages(self) -> None:
        """Some templates drop them without a word."""
        messages = [
            {"role": "system", "content": [_content(SYSTEM_MARKER)]},
            {"role": "user", "content": [_content("?")]},
        ]
        if SYSTEM_MARKER not in self._tokenizer.decode(self._model.prompt(messages, [], "", self._variables).ids):
            raise UserError(
                f"{self._model.folder}: its chat template drops system messages, and this protocol sends one. "
                "Choose another model."
            )


def _content(piece: str | Blob) -> dict[str, Any]:
    return {"type": "text", "text": piece} if isinstance(piece, str) else {"type": "image", "image": _picture(piece)}


def _picture(blob: Blob) -> Image.Image:
    return Image.open(io.BytesIO(blob.data)).convert("RGB")


def _metadata(part: Frames, frames: np.ndarray) -> dict[str, Any]:
    """A processor takes a frame's time to be its index over the rate. Where the rate varies, an index counts ticks."""
    clip, (_, height, width, _) = part.clip, frames.shape
    rate, count, indices = clip.rate, clip.frames, list(part.indices)
    if clip.times:
        rate, count = TICKS_PER_SECOND, round(clip.duration * TICKS_PER_SECOND)
        indices = [round(clip.time_of(index) * TICKS_PER_SECOND) for index in indices]
    timing = {"total_num_frames": count, "fps": rate, "duration": clip.duration, "frames_indices": indices}
    return timing | {"width": width, "height": height}
