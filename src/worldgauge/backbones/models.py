"""Hands out backbones, loading each on first use, so that a job with nothing new to do never imports torch."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from worldgauge.backbones.fetch import Weights
from worldgauge.backbones.weights import ACTIVATION_APPLIES_TO
from worldgauge.errors import UserError
from worldgauge.io.records import read_record
from worldgauge.settings.root import BackboneSettings

if TYPE_CHECKING:
    from worldgauge.backbones.runtime import Runtime

Backbone = TypeVar("Backbone")


def read_weights(files: Iterable[Path]) -> dict[str, Weights]:
    """From the files that `fetch_weights` wrote, each of which is named after its weights."""
    return {file.stem: read_record(file, Weights) for file in files}


class Models:
    def __init__(
        self,
        settings: BackboneSettings,
        weights: Mapping[str, Weights],
        threads: int,
        shared_folder: Path | None = None,
    ) -> None:
        self.settings, self.weights, self.threads = settings, weights, threads
        self.shared_folder = shared_folder  # for what later jobs of the run can use again
        self._loaded: dict[object, Any] = {}

    def get(self, backbone: type[Backbone], *arguments: str) -> Backbone:
        """Every backbone's constructor takes this object, then any arguments that pick a variant."""
        key = (backbone, arguments)
        if key not in self._loaded:
            construct: Any = backbone
            self._loaded[key] = construct(self, *arguments)
        return self._loaded[key]

    def path(self, name: str) -> Path:
        if name not in self.weights:
            raise UserError(f"It needs the {name} weights.")
        path = Path(self.weights[name].path)
        if not path.exists():
            raise UserError(f"{path}: the {name} weights are no longer there. Rerun with --forcerun fetch_weights.")
        return path

    def identity(self, names: Iterable[str]) -> dict[str, str]:
        """What about these weights can change a feature."""
        digests = {name: self.weights[name].sha256 for name in names}
        if not digests.keys().isdisjoint(ACTIVATION_APPLIES_TO):
            digests["activation"] = self.settings.clip_activation
        return {**digests, "precision": self.settings.precision} if digests else {}

    @cached_property
    def runtime(self) -> "Runtime":
        from worldgauge.backbones.runtime import Runtime

        return Runtime(self.settings, self.threads)

    @property
    def device_used(self) -> str:
        return self.runtime.device_name if "runtime" in vars(self) else "cpu"
