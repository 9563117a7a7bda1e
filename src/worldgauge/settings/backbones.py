from typing import Literal

from pydantic import Field, PositiveInt

from worldgauge.settings.section import PathText, Section

WeightName = Literal[
    "raft", "lpips", "lpips_vgg", "dinov2", "clip_l14", "clip_b32", "clip_rn50", "aesthetic", "clipiqa", "image_reward",
    "bert_tokenizer", "depth_anything", "sam3", "mapanything", "grounding_dino", "clip4clip", "smolvlm",
]  # fmt: skip


class BackboneSettings(Section):
    preset: Literal["official", "portable"] = "official"
    """`official` uses the papers' models. `portable` needs no GPU and no gated download."""
    weights: dict[WeightName, PathText] = {}
    """Per backbone: a local file or folder, or a hub id (`owner/name`, optionally `@revision`)."""
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    """`auto` (a CUDA GPU if there is one, else the CPU), `cpu`, `cuda`, `cuda:N` or `mps`."""
    batch_size: PositiveInt | None = None
    """Frames per forward pass, halved after running out of memory. Unset: 16 on a GPU, less on a CPU."""
    precision: Literal["float32", "float16", "bfloat16"] = "float32"
    """Half precision is faster on a GPU, and is listed as a deviation."""
    clip_activation: Literal["gelu", "quick_gelu"] = "gelu"
    """For CLIP L/14 and B/32. `gelu` is what a fresh install of MemoBench runs; they were trained with `quick_gelu`."""
