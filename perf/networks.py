"""Each network's rate as a share of the best matrix-multiply rate of the same run, on the CPU.

The networks are at full size with random weights, which cost as much as real ones. Operations are those of matrix
products, convolutions and attention, as torch counts them; all else is overhead.
"""

import math
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lpips
import numpy as np
import open_clip
import torch
import transformers as tf
from torch import nn
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode
from torchvision.models.optical_flow import raft_large

from perf.measure import timed
from perf.workload import THREADS
from worldgauge.allocator import keep_freed_memory
from worldgauge.backbones.fetch import Weights
from worldgauge.backbones.models import Models
from worldgauge.backbones.raft import Raft
from worldgauge.backbones.runtime import Runtime
from worldgauge.settings.root import BackboneSettings

PRODUCTS = [(1024, 1024, 1024), (1285, 768, 3072), (1285, 3072, 768), (256, 768, 768)]  # rows, inputs and outputs
LEAST_SECONDS = 1.5  # of passes, of which the fastest counts
FRAME = (3, 360, 640)


@dataclass(frozen=True)
class Network:
    build: Callable[[], nn.Module]
    forward: Callable[[Any], object]  # on as many frames as a job gives it at once
    channels_last: bool = False  # as its backbone places it


def _frames(count: int, *shape: int) -> torch.Tensor:
    return torch.rand(count, *(shape or (3, 224, 224)))


def _clip(name: str) -> nn.Module:
    return open_clip.CLIP(**open_clip.get_model_config(name)).visual


def _clip_iqa() -> nn.Module:
    network: Any = _clip("RN50")
    network.attnpool.positional_embedding = nn.Parameter(network.attnpool.positional_embedding[:1])
    return network


def _blip() -> nn.Module:
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_hidden_layers": 24, "num_attention_heads": 16}
    return tf.BlipVisionModel(tf.BlipVisionConfig(**sizes, image_size=224))


def _smolvlm_vision() -> nn.Module:
    sizes = {"hidden_size": 768, "intermediate_size": 3072, "num_hidden_layers": 12, "num_attention_heads": 12}
    return tf.SmolVLMVisionTransformer(tf.SmolVLMVisionConfig(**sizes, image_size=512, patch_size=16))


def _smolvlm_text() -> nn.Module:
    sizes = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 30, "num_attention_heads": 9}
    return tf.LlamaModel(tf.LlamaConfig(**sizes, num_key_value_heads=3))


class _Raft(nn.Module):
    """Through the backbone's own class, which runs the refinements its own way."""

    def __init__(self) -> None:
        super().__init__()
        with tempfile.NamedTemporaryFile() as file:
            torch.save(raft_large().state_dict(), file.name)
            weights = {"raft": Weights(file.name, "", "", "", False)}
            self._raft = Raft(Models(BackboneSettings(device="cpu"), weights, THREADS))

    def forward(self) -> object:
        return list(self._raft.warp_errors(np.zeros((2, *FRAME[1:], 3), np.uint8)))


def _sam3_vision() -> nn.Module:
    """Its 32 layers are four repeats of these eight."""
    return tf.Sam3ViTModel(tf.Sam3ViTConfig(num_hidden_layers=8, global_attn_indexes=[7]))


def _grounding_dino(model: Any) -> object:
    caption = torch.tensor([[101, 1037, 3608, 1012, 102]])
    return model(pixel_values=_frames(1, 3, 750, 1333), input_ids=caption)


def _lpips(trunk: str) -> nn.Module:
    return lpips.LPIPS(net=trunk, pnet_rand=True, verbose=False).net


NETWORKS = {
    "dinov2": Network(lambda: tf.Dinov2Model(tf.Dinov2Config()), lambda model: model(_frames(5))),
    "smolvlm, vision": Network(_smolvlm_vision, lambda model: model(_frames(1, 3, 512, 512))),
    "smolvlm, text": Network(_smolvlm_text, lambda model: model(inputs_embeds=torch.rand(1, 300, 576))),
    "clip_l14": Network(lambda: _clip("ViT-L-14"), lambda model: model(_frames(4))),
    "clip_b32 and clip4clip": Network(lambda: _clip("ViT-B-32"), lambda model: model(_frames(4))),
    "clip_rn50": Network(_clip_iqa, lambda model: model(_frames(1, *FRAME)), channels_last=True),
    "image_reward, vision": Network(_blip, lambda model: model(_frames(4))),
    "depth_anything": Network(
        lambda: tf.DepthAnythingForDepthEstimation(tf.DepthAnythingConfig()),
        lambda model: model(_frames(3, 3, 294, 518)),
        channels_last=True,
    ),
    "sam3, vision": Network(_sam3_vision, lambda model: model(_frames(1, 3, 1008, 1008))),
    "grounding_dino": Network(lambda: tf.GroundingDinoForObjectDetection(tf.GroundingDinoConfig()), _grounding_dino),
    "raft": Network(_Raft, lambda model: model()),
    "lpips": Network(lambda: _lpips("alex"), lambda model: model(_frames(1, *FRAME)), channels_last=True),
    "lpips_vgg": Network(lambda: _lpips("vgg"), lambda model: model(_frames(1, *FRAME)), channels_last=True),
}


def run(_config: dict[str, Any], _folder: Path) -> Iterator[str]:
    keep_freed_memory()
    runtime = Runtime(BackboneSettings(device="cpu"), THREADS)
    rates = {}
    default, best = _product_rates(runtime)
    for name, network in NETWORKS.items():
        rates[name] = _network_rate(network, runtime)
        best = max(best, _product_rates(runtime)[1])  # again and again, since a shared machine's speed drifts
    yield f"the best matrix product reaches {best:.0f} GFLOP/s; torch's default linear layer {default:.0f}"
    for name, rate in rates.items():
        yield f"{name}: {rate / best:.0%} of the best ({rate:.0f} GFLOP/s)"


def _network_rate(network: Network, runtime: Runtime) -> float:
    with warnings.catch_warnings(action="ignore"):
        model = network.build().eval().requires_grad_(False)
    attention = {torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: _attention_operations}
    with torch.no_grad(), FlopCounterMode(display=False, custom_mapping=attention) as counter:
        network.forward(model)
    runtime.place(model, network.channels_last)
    with torch.inference_mode():
        network.forward(model)
    return _rate(counter.get_total_flops(), lambda: network.forward(model))


def _attention_operations(query: torch.Size, key: torch.Size, *_: object, **__: object) -> int:
    return 4 * math.prod(query) * key[-2]


def _product_rates(runtime: Runtime) -> tuple[float, float]:
    """The best of torch's default, and the best by any way."""
    default, fast = [], []
    for rows, inputs, outputs in PRODUCTS:
        layer, given = nn.Linear(inputs, outputs), torch.rand(rows, inputs)
        operations = 2 * rows * inputs * outputs
        default.append(_rate(operations, partial(functional.linear, given, layer.weight.data), 0.1))
        runtime.place(layer)
        fast.append(_rate(operations, partial(layer, given), 0.2))
    return max(default), max(default + fast)


@torch.inference_mode()
def _rate(operations: int, work: Callable[[], object], least_seconds: float = LEAST_SECONDS) -> float:
    times = [timed(work)[0]]
    while sum(times) < least_seconds:
        times.append(timed(work)[0])
    return operations / min(times) / 1e9
