"""What is known of the report's small copies of clips and images."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preview:
    file: str = ""  # from the report's folder; empty if there is an error
    frames: int = 0  # evenly spread over the clip's
    fps: float = 0.0
    error: str = ""


@dataclass(frozen=True)
class ShardPreviews:
    videos: dict[str, Preview]  # by the clip's digest
    images: dict[str, Preview]  # by path
