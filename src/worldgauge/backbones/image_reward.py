"""ImageReward v1.0 on transformers' BLIP classes, since its own package does not run on current transformers."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import BlipTextConfig, BlipTextModel, BlipVisionConfig, BlipVisionModel

from worldgauge.backbones.aesthetic import score_head
from worldgauge.backbones.models import Models
from worldgauge.backbones.preprocess import CLIP, centre_224
from worldgauge.backbones.state_dicts import State, layer_count, load_state, read_state, reading, shape_of, under

TOKENS = 35
HEAD_WIDTH = 64
MEAN, DEVIATION = 0.16717362830052426, 1.0333394966054072
VISION_KEYS = {
    "^cls_token": "embeddings.class_embedding",
    "^pos_embed": "embeddings.position_embedding",
    r"^patch_embed\.proj": "embeddings.patch_embedding",
    r"^norm\.": "post_layernorm.",
    "^blocks": "encoder.layers",
    r"\.norm([12])": r".layer_norm\1",
    r"\.attn\.qkv": ".self_attn.qkv",
    r"\.attn\.proj": ".self_attn.projection",
}


class ImageReward:
    def __init__(self, models: Models) -> None:
        path, self._runtime = models.path("image_reward"), models.runtime
        state = read_state(path)
        self._vision = self._runtime.place(_vision_tower(state, path))
        self._text = self._runtime.place(_text_tower(state, path, self._vision.config.hidden_size))
        self._head = self._runtime.place(score_head(under(state, "mlp.layers."), path, self._text.config.hidden_size))
        with reading(models.path("bert_tokenizer")):
            self._tokenizer = Tokenizer.from_file(str(models.path("bert_tokenizer")))
        self._tokenizer.enable_truncation(TOKENS)
        self._tokenizer.enable_padding(length=TOKENS)

    def rewards(self, frames: Iterable[np.ndarray], prompt: str) -> list[float]:
        encoded = self._tokenizer.encode(prompt)
        ids, mask = torch.tensor([encoded.ids, encoded.attention_mask], device=self._runtime.device)

        def forward(images: list[torch.Tensor]) -> torch.Tensor:
            seen = self._vision(pixel_values=self._runtime.stacked(images)).last_hidden_state
            texts = {"input_ids": ids.expand(len(images), -1), "attention_mask": mask.expand(len(images), -1)}
            fused = self._text(**texts, encoder_hidden_states=seen, use_cache=False).last_hidden_state
            return (self._head(fused[:, 0]) - MEAN) / DEVIATION

        images = (centre_224(frame, 224, CLIP) for frame in frames)
        return [float(reward) for reward in self._runtime.batches("image_reward", forward, images)]


def _sizes(state: State, norm: str, layers: str, path: Path) -> dict[str, int]:
    """From the checkpoint. Both towers have 64 channels to a head, which transformers' defaults do not."""
    width = shape_of(state, norm, path)[0]
    return {
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_attention_heads": width // HEAD_WIDTH,
        "num_hidden_layers": layer_count(state, layers),
    }


def _vision_tower(state: State, path: Path) -> BlipVisionModel:
    sizes = _sizes(state, "blip.visual_encoder.norm.weight", "blip.visual_encoder.blocks", path)
    renamed = {}
    for key, tensor in under(state, "blip.visual_encoder.").items():
        for old, new in VISION_KEYS.items():
            key = re.sub(old, new, key)
        renamed[key] = tensor
    config = BlipVisionConfig(**sizes, image_size=224, patch_size=16, layer_norm_eps=1e-6)
    return load_state(BlipVisionModel(config), renamed, path)


def _text_tower(state: State, path: Path, vision_width: int) -> BlipTextModel:
    sizes = _sizes(state, "blip.text_encoder.embeddings.LayerNorm.weight", "blip.text_encoder.encoder.layer", path)
    # `is_decoder` here only creates the cross-attention; the forward pass stays bidirectional.
    config = BlipTextConfig(**sizes, vocab_size=30524, encoder_hidden_size=vision_width, is_decoder=True)
    return load_state(BlipTextModel(config, add_pooling_layer=False), under(state, "blip.text_encoder."), path)
