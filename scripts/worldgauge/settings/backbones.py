from typing import Literal

from pydantic import Field, PositiveInt

from worldgauge.settings.section import PathText, Section

WeightName = Literal["dinov2", "smolvlm"]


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
