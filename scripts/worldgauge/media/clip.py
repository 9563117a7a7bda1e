"""What probing learned about a clip."""

from dataclasses import dataclass, field
from typing import Literal

from worldgauge.errors import UserError
from worldgauge.media.sources import clip_signature


@dataclass(frozen=True)
class Clip:
    path: str = ""
    status: Literal["ok", "missing", "failed"] = "ok"
    reason: str = ""
    digest: str = ""
    signature: str = ""
    frames: int = 0
    width: int = 0
    height: int = 0
    fps: float | None = None  # a frame folder has none
    times: list[float] | None = None  # each frame's start, only where the rate varies
    flag: Literal["", "frozen", "black"] = ""
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def rate(self) -> float:
        """Frame folders play at the rates that MemoBench encodes them at."""
        return self.fps or (24.0 if self.frames > 100 else 16.0)

    @property
    def duration(self) -> float:
        return self.frames / self.rate

    def time_of(self, index: int) -> float:
        return self.times[index] if self.times else index / self.rate

    def require_unchanged(self) -> None:
        """Otherwise results of the new bytes would be stored under the old digest."""
        if clip_signature(self.path) != self.signature:
            raise UserError(f"{self.path} changed while the run was using it. Run again.")
