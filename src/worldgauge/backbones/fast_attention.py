"""An image encoder's attention through oneDNN, in float32, on the processors where that is faster than torch's default.

Like the default linear layer, the default attention goes through MKL. torch reaches oneDNN for a batch of matrix
products only as a 1x1 convolution with a group for each head. Give a transformers model `attn_implementation=NAME`.
"""

from functools import cache
from typing import Any

import torch
from torch.nn import functional
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from worldgauge.backbones.racing import Race

NAME = "worldgauge"
MOST_SCORES = 2**22  # at once, which is 16 MB; larger arrays come fresh from the kernel each time


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """From (images, heads, tokens, width) to (images, tokens, heads, width)."""

    def default() -> torch.Tensor:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)[0]

    def onednn() -> torch.Tensor:
        results = []
        for image in zip(query, key, value, strict=True):
            chunks = zip(*(tensor.split(heads_at_once) for tensor in image), strict=True)
            results.append(torch.cat([_convolved(q, k, v, options["scaling"]) for q, k, v in chunks], dim=1))
        return torch.stack(results)

    images, heads, tokens, width = query.shape
    heads_at_once = min(heads, MOST_SCORES // tokens**2)
    sees_everything = attention_mask is None and not module.is_causal and query.shape == key.shape == value.shape
    in_float32_on_cpu = query.is_cpu and query.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (sees_everything and in_float32_on_cpu and heads_at_once):
        return default(), None
    return _race(heads, tokens, width).run(onednn, default, size=images), None


def _convolved(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float) -> torch.Tensor:
    """From (heads, tokens, width) to (tokens, heads, width)."""
    scores = _products(query.transpose(0, 1) * scale, key)
    return _products(scores.softmax(-1), value.transpose(1, 2))


def _products(rows: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """A linear layer for each head: (tokens, heads, inputs) by (heads, outputs, inputs)."""
    tokens, heads, inputs = rows.shape
    channels_last = rows.reshape(1, 1, tokens, heads * inputs).permute(0, 3, 1, 2)
    result = functional.conv2d(channels_last, weights.reshape(-1, inputs, 1, 1), groups=heads)
    return result.permute(0, 2, 3, 1).reshape(tokens, heads, -1)


@cache
def _race(heads: int, tokens: int, width: int) -> Race:
    return Race(f"attention among {tokens} tokens in {heads} heads of width {width}")


AttentionInterface.register(NAME, _attention)
AttentionMaskInterface.register(NAME, sdpa_mask)
