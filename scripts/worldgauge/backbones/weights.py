"""The table of weights: where each file comes from, and on what terms."""

import os
import re
from dataclasses import dataclass, replace

from worldgauge.settings.backbones import BackboneSettings

CHECKPOINT_SUFFIXES = (".pth", ".pt", ".bin", ".ckpt", ".safetensors")


@dataclass(frozen=True)
class Source:
    """Exactly one of `hub`, `url` and `path` is set."""

    title: str
    licence: str
    hub: str = ""
    url: str = ""
    path: str = ""
    file: str = ""  # the one file to take from a hub repository; unset means a whole model folder
    revision: str = ""
    sha256: str = ""  # as many leading digits as the maker publishes
    gated: bool = False
    package: str = ""  # a module that must be importable as well
    is_default: bool = True
    needed_by: str = ""  # the metric groups that ask for it

    @property
    def origin(self) -> str:
        return self.hub or self.url or self.path

    def overridden(self, given: str | None) -> "Source":
        """The same weights from where the user says: a path, or `owner/name[@revision]`."""
        if not given or given == self.origin:
            return self
        blank = replace(self, hub="", url="", revision="", sha256="", is_default=False)
        hub_id = re.fullmatch(r"(\w[\w.-]*/[\w.-]+)(?:@(\S+))?", given)
        if hub_id and not os.path.exists(given) and not given.endswith(CHECKPOINT_SUFFIXES):
            return replace(blank, hub=hub_id[1], revision=hub_id[2] or "")
        return replace(blank, path=given)


SOURCES = {
    "dinov2": Source(
        "DINOv2 ViT-B/14",
        "Apache-2.0",
        hub="facebook/dinov2-base",
        revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    ),
    "smolvlm": Source("SmolVLM2", "Apache-2.0", hub="HuggingFaceTB/SmolVLM2-256M-Video-Instruct"),
}


def source_of(name: str, settings: BackboneSettings) -> Source:
    given = {str(key): value for key, value in settings.weights.items()}
    return SOURCES[name].overridden(given.get(name))
