"""The ways in which a clip can lie on disk, and which wins where there are several."""

import os
from enum import IntEnum

from worldgauge.media.formats import VIDEO_SUFFIXES
from worldgauge.media.sources import images_in, videos_in

FRAME_FOLDERS = ("frames", "samples-rgb")
FEWEST_FRAMES = 5  # fewer images beside a video are its input or its previews


class Layout(IntEnum):
    """The lowest wins."""

    NAMED_VIDEO = 0  # <id>.mp4
    UNNAMED_VIDEO = 1  # <id>/video.mp4
    NESTED_VIDEO = 2  # <id>/<id>.mp4
    FRAMES = 3  # and a video of any other name among them
    NAMED_ANIMATION = 4  # <id>.gif, <id>/<id>.gif or <id>/video.gif
    OTHER_VIDEO = 5  # <id>/<anything>.mp4
    OTHER_ANIMATION = 6  # <id>/<anything>.gif
    FEW_IMAGES = 7


def stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def is_unnamed(path: str) -> bool:
    return stem(path).casefold() == "video"


def named_layout(path: str, if_video: Layout = Layout.NAMED_VIDEO) -> Layout:
    """Of a file whose name says that it is the clip."""
    return if_video if path.lower().endswith(VIDEO_SUFFIXES) else Layout.NAMED_ANIMATION


def other_layout(path: str) -> Layout:
    """Of a file that is taken for the clip only because it lies in the clip's folder."""
    if not path.lower().endswith(VIDEO_SUFFIXES):
        return Layout.OTHER_ANIMATION
    # The images may be its frames, or what it was made from. Neither wins, so the clip is refused as ambiguous.
    return Layout.FRAMES if frames_layout(os.path.dirname(path)) == Layout.FRAMES else Layout.OTHER_VIDEO


def frames_layout(folder: str) -> Layout | None:
    """None if the folder has no images, or only the first frames that generators save beside their videos."""
    images = images_in(folder)
    if not images:
        return None
    of_videos = {stem(video) for video in videos_in(folder)}
    count = sum(stem(image.name) not in of_videos for image in images)
    if not count:
        return None
    return Layout.FRAMES if count >= FEWEST_FRAMES else Layout.FEW_IMAGES
