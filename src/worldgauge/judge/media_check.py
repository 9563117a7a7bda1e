"""Checks that a judge really receives the media. Gateways have dropped videos and answered anyway.

`MediaProbe` shows the judge two colours before the first real request. `TokenCheck` then watches each reply's count of
input tokens. A reply whose media never reached the model is called blind.
"""

import math
import tempfile
import threading
import time
from bisect import insort
from dataclasses import astuple, dataclass, replace
from pathlib import Path

import numpy as np

from worldgauge.errors import ClipError, MachineFault, UserError
from worldgauge.io.hashing import digest
from worldgauge.io.store import Store
from worldgauge.judge.attachments import USUAL_SIDE
from worldgauge.judge.budget import CHARACTERS_PER_TOKEN
from worldgauge.judge.cache import endpoint
from worldgauge.judge.query import Frames, Link, Picture, Request, Video
from worldgauge.judge.responses import Rejected, Unusable
from worldgauge.judge.sender import Sender
from worldgauge.media.clip import ProbedClip
from worldgauge.media.images import capped_size
from worldgauge.scoring.provenance import plain_model_name
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.root import MediaSettings

QUESTION = "One flat colour is shown, and then another. Name the two colours, in order, and say nothing else."
COLOURS = {"green": (0, 170, 0), "yellow": (255, 235, 0)}
LEAST_PROBE_TOKENS = 8  # that the probe's media must add, if the judge does not name the colours
PROBE_VALID_SECONDS = 24 * 3600

FAR_BELOW = 0.5  # this and the next are shares of the count that is expected
CLEARLY_BELOW = 0.8
USUAL_RANK = 0.8  # among equal media: high, since many replies may be blind, but below a freak count
DENSEST_BYTES_PER_TOKEN = 2
MOST_OVERHEAD = 200  # tokens of a chat template
LEAST_MEDIA_TOKENS = 64  # less than this may be an error in the estimate of a text
MOST_SAVED = 64


@dataclass(frozen=True)
class InputCount:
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

    def least_beside(self, other: "InputCount") -> float:
        """The fewest tokens that this request should have, given the other's: it may have less text and media."""
        tokens = other.tokens - max(0, other.text_bytes - self.text_bytes) / DENSEST_BYTES_PER_TOKEN
        length = min(_share(self.frames, other.frames), _share(self.seconds, other.seconds))
        return tokens * length * _share(self.pixels, other.pixels)


def input_count(request: Request, model: str, tokens: int | None) -> InputCount | None:
    """None if there is nothing to tell by. `model` is the one that the reply names."""
    clips = [part for part in request.parts if isinstance(part, Frames | Video)]
    if not tokens or not clips or any(isinstance(part, Link) for part in request.parts):
        return None
    texts = [request.system, *(part for part in request.parts if isinstance(part, str))]
    texts += [caption for part in clips if isinstance(part, Frames) for caption in part.captions]
    sizes = [_size(part) for part in clips]
    pictures = [part.digest for part in request.parts if isinstance(part, Picture)]  # whose sizes are unknown here
    form = f"video at {clips[0].fps}" if isinstance(clips[0], Video) else "frames"
    return InputCount(
        tokens=tokens,
        kind=f"{request.model} as {plain_model_name(model)}, {form}",
        media=digest([sizes, pictures])[:16],
        text_bytes=sum(len(text.encode(errors="replace")) for text in texts),
        frames=sum(frames for frames, _, _ in sizes),
        seconds=sum(seconds for _, seconds, _ in sizes),
        pixels=min(math.prod(sides) for _, _, sides in sizes),
    )


class TokenCheck:
    """Tells from a reply's count of input tokens whether it is blind.

    A count means something only beside others from the same server. So a server that reports no usage, always the same,
    or only the text's, is never doubted. The highest counts are kept in the store, for a job in which every reply is
    blind.
    """

    def __init__(self, judge: JudgeSettings, store: Store) -> None:
        self._store, self._key = store, digest(["counts", endpoint(judge), judge.extra_body])
        self._saved = [InputCount(*fields) for fields in store.get("probes", self._key) or []]
        self._highest = {(each.kind, each.media): each for each in self._saved}
        self._of_equal_media: dict[tuple[str, str], list[InputCount]] = {}  # in this job, from the lowest
        self._accepted: dict[str, InputCount] = {}  # by the key of the answer
        self._lock = threading.Lock()

    def accepts(self, key: str, count: InputCount) -> bool:
        """Whether the answer under this key saw its media, as far as the counts so far can tell."""
        with self._lock:
            if self._is_blind(count):
                self._accepted.pop(key, None)
                return False
            if key not in self._accepted:
                self._accepted[key], like = count, (count.kind, count.media)
                insort(self._of_equal_media.setdefault(like, []), count, key=lambda each: each.tokens)
                self._highest[like] = max(self._highest.get(like, count), count, key=lambda each: each.tokens)
            return True

    def recheck(self) -> bool:
        """Returns whether later counts have shown an accepted reply to be blind, and then forgets it."""
        with self._lock:
            blind = [key for key, count in self._accepted.items() if self._is_blind(count)]
            for key in blind:
                del self._accepted[key]
            return bool(blind)

    def save(self) -> None:
        highest = list(self._highest.values())[-MOST_SAVED:]
        if highest != self._saved:
            self._store.put("probes", self._key, [list(astuple(each)) for each in highest])
            self._saved = highest

    def _is_blind(self, count: InputCount) -> bool:
        equals = self._of_equal_media.get((count.kind, count.media))
        if equals and count.tokens < FAR_BELOW * count.least_beside(equals[int(USUAL_RANK * len(equals))]):
            return True
        if count.tokens > count.text_bytes / DENSEST_BYTES_PER_TOKEN + MOST_OVERHEAD:
            return False  # some media arrived, and servers scale other sizes in ways of their own
        return any(_is_text_alone(count, other) for other in self._highest.values() if other.kind == count.kind)


class MediaProbe:
    """Passes if the judge names the colours, or else if the media raise the count of input tokens.

    It uses the model and sampling of the first real request, so rejected parameters show up here too. A pass holds only
    for the model that answered it.
    """

    def __init__(self, store: Store, token_check: TokenCheck) -> None:
        self._store, self._token_check = store, token_check
        self._passed: set[tuple[str, str]] = set()  # the model that was asked, and the one that answered
        self._lock = threading.Lock()

    def confirm(self, sender: Sender, request: Request, answering: str = "") -> None:
        """Probes if that is due, and raises if it fails. `answering` is the model that a real reply has named."""
        judge = sender.settings
        with self._lock:  # no request goes out while a probe is under way
            is_needed = judge.probe and not judge.is_embedded and request.has_media
            if not is_needed or (request.model, answering) in self._passed:
                return
            try:
                # A batch names its model only once all of it is paid for, so no earlier pass will do.
                if judge.uses_batches or not self._has_passed_lately(_probe_key(judge, request, answering)):
                    self._probe(sender, request)
            except Exception as error:
                if isinstance(error, MachineFault) and judge.serve:
                    raise
                sender.stopped.set()  # before the waiting threads each probe again
                if isinstance(error, ClipError | Rejected):  # which would pass for a fault of this item alone
                    raise Unusable(f"The judge's probe failed: {error}") from None
                raise
            self._passed.add((request.model, answering))

    def _has_passed_lately(self, key: str) -> bool:
        return time.time() - (self._store.get("probes", key) or 0) < PROBE_VALID_SECONDS

    def _probe(self, sender: Sender, like: Request) -> None:
        judge, like = sender.settings, replace(like, system="", purpose="probe", json_schema=None)
        video = next((part for part in like.parts if isinstance(part, Video)), None)
        with tempfile.TemporaryDirectory() as scratch:
            clip = _colours_clip(Path(scratch))
            shown = replace(video, clip=clip) if video else Frames(clip, (0, 15), judge.max_side or USUAL_SIDE)
            request = replace(like, parts=[shown, QUESTION])
            seeing = sender.send(request)
        if not all(name in seeing.text.casefold() for name in COLOURS):
            captions = shown.captions if isinstance(shown, Frames) else []
            blind = sender.send(replace(like, parts=[*captions, QUESTION]))
            if (seeing.input_tokens or 0) - (blind.input_tokens or 0) < LEAST_PROBE_TOKENS:
                raise UserError(
                    f"The judge does not seem to receive {'video' if judge.sends_video else 'images'}: asked to name "
                    f"two colours it said {seeing.text[:80]!r}, and it counted {seeing.input_tokens} input tokens with "
                    f"them and {blind.input_tokens} without. Check that the model and any gateway take this kind of "
                    "media (judge.media). If you are sure that they do, set judge.probe: false."
                )
        if count := input_count(request, seeing.model, seeing.input_tokens):
            self._token_check.accepts(_probe_key(judge, like, seeing.model), count)
        for model in {"", seeing.model}:
            self._store.put("probes", _probe_key(judge, like, model), time.time())


def _probe_key(judge: JudgeSettings, request: Request, answering: str) -> str:
    return digest(["judge", endpoint(judge), request.model, judge.sends_video, judge.extra_body, answering])


def _colours_clip(folder: Path) -> ProbedClip:
    from worldgauge.media.encode import write_video
    from worldgauge.media.probe import probe

    frames = [np.full((224, 224, 3), colour, np.uint8) for colour in COLOURS.values() for _ in range(8)]
    write_video(path := folder / "colours.mp4", frames, fps=8)
    return probe(str(path), MediaSettings(), Store(folder))


def _is_text_alone(count: InputCount, other: InputCount) -> bool:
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
