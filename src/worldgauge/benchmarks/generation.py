"""What a generator is given. Nothing here may hold a question, a key, a phase boundary or an expected result."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class VideoToMake:
    id: str
    prompt: str
    first_frame: str = ""  # an image, or a video that starts with it
    poses: str = ""
    intrinsics: str = ""
    output: str  # under the generator's folder


@dataclass(frozen=True)
class VideosToMake:
    videos: list[VideoToMake]
    notes: list[str] = field(default_factory=list)  # on what they lack
