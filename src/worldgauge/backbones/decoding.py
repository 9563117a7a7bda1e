"""Picks each next token of a batch, by each reply's own settings and seed.

transformers samples a whole batch from one stream of random numbers, so that a reply would depend on its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers

from worldgauge.errors import UserError


@dataclass(frozen=True)
class Decoding:
    max_tokens: int
    seed: int = 0
    temperature: float = 0.0  # 0 takes the likeliest token
    top_k: int = 0  # 0 or less for all
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    presence_penalty: float = 0.0


class TokenPicker(transformers.LogitsProcessor):
    """Leaves one token possible in each row. The prompts are padded on the left, and all end at `start`."""

    def __init__(self, rows: Sequence[Decoding], prompt_lengths: Sequence[int], device: torch.device) -> None:
        self._rows, self._lengths, self.start = rows, prompt_lengths, max(prompt_lengths)
        self._generators = [torch.Generator(device).manual_seed(row.seed) for row in rows]

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if scores.isnan().any():
            raise UserError("The embedded judge computed NaN. Check its weights.")
        picked = torch.full_like(scores, -torch.inf)
        for row, length in enumerate(self._lengths):
            picked[row, self._pick(row, input_ids[row, None, self.start - length :], scores[row, None].clone())] = 0
        return picked

    def has_reached_cap(self, input_ids: torch.Tensor, scores: torch.Tensor, **_: object) -> torch.Tensor:
        written = input_ids.shape[1] - self.start
        return torch.tensor([written >= row.max_tokens for row in self._rows], device=input_ids.device)

    def _pick(self, row: int, ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        own = self._rows[row]
        if own.repetition_penalty != 1:
            scores = transformers.RepetitionPenaltyLogitsProcessor(float(own.repetition_penalty))(ids, scores)
        if own.presence_penalty:
            scores[0, ids[0, self._lengths[row] :].unique()] -= own.presence_penalty
        if not own.temperature:
            return scores.argmax()
        # A GPU adds up the probabilities for top_p in any order, which in single precision could move the cut.
        scores = (scores.double() if scores.is_cuda else scores) / own.temperature
        if own.top_k > 0:
            scores = transformers.TopKLogitsWarper(own.top_k)(ids, scores)
        if own.top_p < 1:
            scores = transformers.TopPLogitsWarper(own.top_p)(ids, scores)
        if own.min_p:
            scores = transformers.MinPLogitsWarper(own.min_p)(ids, scores)
        return torch.multinomial(scores.softmax(-1)[0], 1, generator=self._generators[row])[0]
