"""What probing learned about a clip."""

from dataclasses import dataclass, field, replace
from typing import Literal

from worldgauge.errors import UserError
from worldgauge.media.clip_files import clip_signature

Flag = Literal["", "frozen", "black"]
HDR_TRANSFERS = {"smpte2084": "PQ", "arib-std-b67": "HLG"}
# The kinds of caveat that other code acts on.
COPY, LEFTOVER_FRAMES = "copy", "leftover_frames"


@dataclass(frozen=True)
class Caveat:
    """Something about a usable clip that was converted, or that may distort its scores."""

    kind: str  # a scorecard has one note for each
    text: str


@dataclass(frozen=True)
class Colours:
    """A frame's colour tags, by ffmpeg's names."""

    range: str
    matrix: str
    primaries: str
    transfer: str

    @property
    def is_hdr(self) -> bool:
        return self.transfer in HDR_TRANSFERS


@dataclass(frozen=True)
class ColourSpan:
    """A run of frames that are HDR, or that the decoder tags wrongly, with their true colours."""

    start: int
    stop: int
    colours: Colours


@dataclass(frozen=True)
class ProbedClip:
    """A video or a folder of frames. Unless its status is `ok`, only the path and the reason are set."""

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
    spans: list[ColourSpan] = field(default_factory=list)
    is_anamorphic: bool = False  # its stored pixels are not square
    is_rotated: bool = False
    caveats: list[Caveat] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def is_converted(self) -> bool:
        """Whether it has non-square pixels or HDR, which a plain decoder passes on as they are."""
        return self.is_anamorphic or any(span.colours.is_hdr for span in self.spans)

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

    def colours_of(self, index: int) -> Colours | None:
        """None for a frame that needs no care."""
        return next((span.colours for span in self.spans if span.start <= index < span.stop), None)

    def has_caveat(self, kind: str) -> bool:
        return any(caveat.kind == kind for caveat in self.caveats)

    def noting(self, *caveats: Caveat) -> "ProbedClip":
        return replace(self, caveats=[*self.caveats, *caveats])

    def require_unchanged(self) -> None:
        """Otherwise results of the new bytes would be stored under the old digest."""
        if clip_signature(self.path) != self.signature:
            raise UserError(f"{self.path} changed while the run was using it. Run again.")
