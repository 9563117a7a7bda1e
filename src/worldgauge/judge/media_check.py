"""Tells from a reply's count of input tokens that its media never reached the model.

A count means something only beside others from the same server. So one that reports no usage, always the same, or
only the text's, is never doubted.
"""

import math
import tempfile
import threading
import time
from bisect import insort
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.judge.attachments import USUAL_SIDE
from worldgauge.judge.budget import CHARACTERS_PER_TOKEN
from worldgauge.judge.cache import endpoint
from worldgauge.judge.query import Frames, Link, Picture, Request, Video
from worldgauge.judge.sender import Sender
from worldgauge.media.encode import write_video
from worldgauge.media.images import capped_size
from worldgauge.media.probe import probe
from worldgauge.scoring.provenance import plain_model_name
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

FAR_BELOW = 0.5
CLEARLY_BELOW = 0.8
USUAL_RANK = 0.8  # among equal media: high, since many replies may be blind, but below a freak count
DENSEST_BYTES_PER_TOKEN = 2
MOST_OVERHEAD = 200  # tokens of a chat template
LEAST_MEDIA_TOKENS = 64  # less than this may be an error in the estimate of a text
MOST_REMEMBERED = 64


@dataclass(frozen=True)
class Count:
    """A reply's input tokens, and the size of what they were counted for."""

    tokens: int
    kind: str  # the model, and whether it got frames or video. Counts of different kinds are never compared
    media: str  # equal where the media are of equal size
    text_bytes: int
    frames: int
    seconds: float  # of video; 0 for frames
    pixels: int  # of a frame

    @property
    def text_tokens(self) -> float:
        return self.text_bytes / CHARACTERS_PER_TOKEN

    def least_beside(self, other: "Count") -> float:
        """The fewest tokens that this request should have, given the other's: it may have less text and media."""
        tokens = other.tokens - max(0, other.text_bytes - self.text_bytes) / DENSEST_BYTES_PER_TOKEN
        length = min(_share(self.frames, other.frames), _share(self.seconds, other.seconds))
        return tokens * length * _share(self.pixels, other.pixels)


def count_of(request: Request, model: str, tokens: int | None) -> Count | None:
    """None if there is nothing to tell by."""
    clips = [part for part in request.parts if isinstance(part, Frames | Video)]
    if not tokens or not clips or any(isinstance(part, Link) for part in request.parts):
        return None
    texts = [request.system, *(part for part in request.parts if isinstance(part, str))]
    texts += [caption for part in clips if isinstance(part, Frames) for caption in part.captions]
    sizes = [_size(part) for part in clips]
    pictures = [part.digest for part in request.parts if isinstance(part, Picture)]  # whose sizes are unknown here
    form = f"video at {clips[0].fps}" if isinstance(clips[0], Video) else "frames"
    return Count(
        tokens=tokens,
        kind=f"{request.model} as {model}, {form}",
        media=digest([sizes, pictures])[:16],
        text_bytes=sum(len(text.encode(errors="replace")) for text in texts),
        frames=sum(frames for frames, _, _ in sizes),
        seconds=sum(seconds for _, seconds, _ in sizes),
        pixels=min(math.prod(sides) for _, _, sides in sizes),
    )


class Sight:
    """The highest counts are kept in the store, for a job in which every reply is blind."""

    def __init__(self, judge: JudgeSettings, store: Store) -> None:
        self._store, self._key = store, digest(["counts", endpoint(judge), judge.extra_body])
        self._remembered = [Count(*fields) for fields in store.get("probes", self._key) or []]
        self._highest = {(each.kind, each.media): each for each in self._remembered}
        self._of_equal_media: dict[tuple[str, str], list[Count]] = {}  # in this job, from the lowest
        self._trusted: dict[str, Count] = {}  # by the key of the answer
        self._lock = threading.Lock()

    def trusts(self, key: str, count: Count) -> bool:
        with self._lock:
            if self._is_blind(count):
                self._trusted.pop(key, None)
                return False
            if key not in self._trusted:
                self._trusted[key], like = count, (count.kind, count.media)
                insort(self._of_equal_media.setdefault(like, []), count, key=lambda each: each.tokens)
                self._highest[like] = max(self._highest.get(like, count), count, key=lambda each: each.tokens)
            return True

    def withdraw_trust(self) -> bool:
        """From the replies that later ones have shown to be blind. Returns whether there were any."""
        with self._lock:
            blind = [key for key, count in self._trusted.items() if self._is_blind(count)]
            for key in blind:
                del self._trusted[key]
            return bool(blind)

    def remember(self) -> None:
        highest = list(self._highest.values())[-MOST_REMEMBERED:]
        if highest != self._remembered:
            self._store.put("probes", self._key, [list(astuple(each)) for each in highest])
            self._remembered = highest

    def _is_blind(self, count: Count) -> bool:
        equals = self._of_equal_media.get((count.kind, count.media))
        if equals and count.tokens < FAR_BELOW * count.least_beside(equals[int(USUAL_RANK * len(equals))]):
            return True
        if count.tokens > count.text_bytes / DENSEST_BYTES_PER_TOKEN + MOST_OVERHEAD:
            return False  # some media arrived, and servers scale other sizes in ways of their own
        return any(_is_text_alone(count, other) for other in self._highest.values() if other.kind == count.kind)


def _is_text_alone(count: Count, other: Count) -> bool:
    """For a count that its text could explain: whether the other shows that this server would have added more."""
    if count.tokens < FAR_BELOW * count.least_beside(other):
        return True
    if count.tokens == other.tokens or CLEARLY_BELOW * count.tokens > count.text_tokens:
        return False
    if count.media == other.media:
        return count.tokens < CLEARLY_BELOW * count.least_beside(other)
    # Each image costs tokens of its own, so even the probe's two show what more of them would cost.
    for_media = other.tokens - other.text_tokens - max(0, count.tokens - count.text_tokens)
    expected = for_media * count.frames / other.frames * _share(count.pixels, other.pixels)
    is_about_its_text = count.tokens > FAR_BELOW * count.text_tokens
    return not count.seconds and is_about_its_text and for_media > LEAST_MEDIA_TOKENS and count.tokens < expected / 2


def _size(part: Frames | Video) -> tuple[int, float, tuple[int, int]]:
    clip = part.clip
    if isinstance(part, Video):
        return clip.frames, clip.duration, (clip.width, clip.height)
    return len(part.indices), 0.0, capped_size(clip.width, clip.height, part.max_side)


def _share(own: float, other: float) -> float:
    return min(1.0, own / other) if other else 1.0


# MERGED: Confirms that a judge answers and receives the media. Gateways have dropped videos and answered anyway.
QUESTION = "One flat colour is shown, and then another. Name the two colours, in order, and say nothing else."
COLOURS = {"green": (0, 170, 0), "yellow": (255, 235, 0)}
LEAST_PROBE_TOKENS = 8
VALID_SECONDS = 24 * 3600


def confirm_media(sender: Sender, store: Store, sight: Sight, like: Request, answering: str = "") -> None:
    """Passes if the judge names the colours, or else if the media raise the count of input tokens.

    It uses the model and sampling of the first real request, so rejected parameters show up here too. A pass
    holds for the model that answered it; `answering` is the one that a real reply has named.
    """
    judge = sender.judge

    def key(model: str) -> str:
        return digest(["judge", endpoint(judge), like.model, judge.sends_video, judge.extra_body, model])

    # A batch names its model only once all of it is paid for, so no earlier pass will do.
    if not judge.uses_batches and time.time() - (store.get("probes", key(answering)) or 0) < VALID_SECONDS:
        return
    like = replace(like, system="", purpose="probe", json_schema=None)
    video = next((part for part in like.parts if isinstance(part, Video)), None)
    with tempfile.TemporaryDirectory() as scratch:
        frames = [np.full((224, 224, 3), colour, np.uint8) for colour in COLOURS.values() for _ in range(8)]
        write_video(path := Path(scratch, "colours.mp4"), frames, fps=8)
        clip = probe(str(path), MediaSettings(), Store(Path(scratch)))
        shown = replace(video, clip=clip) if video else Frames(clip, (0, 15), judge.max_side or USUAL_SIDE)
        request = replace(like, parts=[shown, QUESTION])
        seeing = sender.send(request)
    if not all(name in seeing.text.casefold() for name in COLOURS):
        captions = shown.captions if isinstance(shown, Frames) else []
        blind = sender.send(replace(like, parts=[*captions, QUESTION]))
        if (seeing.input_tokens or 0) - (blind.input_tokens or 0) < LEAST_PROBE_TOKENS:
            raise UserError(
                f"The judge does not seem to receive {'video' if judge.sends_video else 'images'}: asked to name two "
                f"colours it said {seeing.text[:80]!r}, and it counted {seeing.input_tokens} input tokens with them "
                f"and {blind.input_tokens} without. Check that the model and any gateway take this kind of media "
                "(judge.media). If you are sure that they do, set judge.probe: false."
            )
    if count := count_of(request, plain_model_name(seeing.model), seeing.input_tokens):
        sight.trusts(key(seeing.model), count)
    for model in {"", seeing.model}:
        store.put("probes", key(model), time.time())
