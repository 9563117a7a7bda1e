"""What probing learned about a clip."""

from dataclasses import dataclass, field, replace
from typing import Literal

from worldgauge.errors import UserError
from worldgauge.media.sources import clip_signature

Flag = Literal["", "frozen", "black"]


@dataclass(frozen=True)
class Caveat:
    """Something about a usable clip that was converted, or that may distort its scores."""

    kind: str  # a scorecard has one note for each
    text: str


@dataclass(frozen=True)
class HdrSpan:
    """A run of HDR frames, with ffmpeg's names for their colour properties."""

    start: int
    stop: int
    transfer: str
    primaries: str
    matrix: str


@dataclass(frozen=True)
class Clip:
    path: str = ""
    status: Literal["ok", "missing", "failed"] = "ok"
    reason: str = ""
    digest: str = ""
    signature: str = ""
    frames: int = 0
    width: int = 0  # as a player shows it
    height: int = 0
    fps: float | None = None  # a frame folder has none
    times: list[float] | None = None  # each frame's start, only where the rate varies
    flag: Flag = ""
    held: int = 0  # frames at the start that look like the first, itself included
    stream: int = 0  # among the file's video streams
    changes: list[int] = field(default_factory=list)  # frames with a new size, pixel format or colour space
    hdr: list[HdrSpan] = field(default_factory=list)
    is_anamorphic: bool = False  # its stored pixels are not square
    is_rotated: bool = False
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def is_converted(self) -> bool:
        """Whether its frames differ from those that a plain decoder gives."""
        return bool(self.hdr) or self.is_anamorphic

    @property
    def warnings(self) -> list[str]:
        return [caveat.text for caveat in self.caveats]

    @property
    def rate(self) -> float:
        """Frame folders play at the rates that MemoBench encodes them at."""
        return self.fps or (24.0 if self.frames > 100 else 16.0)

    @property
    def duration(self) -> float:
        return self.frames / self.rate

    def time_of(self, index: int) -> float:
        return self.times[index] if self.times else index / self.rate

    def hdr_span_of(self, index: int) -> HdrSpan | None:
        return next((span for span in self.hdr if span.start <= index < span.stop), None)

    def noting(self, *caveats: Caveat) -> "Clip":
        return replace(self, caveats=[*self.caveats, *caveats])

    def require_unchanged(self) -> None:
        """Otherwise results of the new bytes would be stored under the old digest."""
        if clip_signature(self.path) != self.signature:
            raise UserError(f"{self.path} changed while the run was using it. Run again.")
