"""The key of a stored answer: the request alone. Changing anything here would discard answers that were paid for."""

from dataclasses import asdict
from itertools import pairwise
from typing import Any

from worldgauge.io.hashing import digest
from worldgauge.judge.query import Frames, Link, Part, Picture, Request
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.secrets import revealed

# A store may hold answers about the wrong pictures under the plain key: unconverted ones, or up to MOST_MISCOUNTED
# that ffmpeg's `select` picked from a stream that changes. This mark sets exactly those requests apart.
AS_PLAYED = "as played"
MOST_MISCOUNTED = 48


def described(part: Part) -> Any:
    """Media by content, never by path."""
    if isinstance(part, str):
        return part
    if isinstance(part, Frames):
        plain = ["frames", part.clip.digest, list(part.indices), part.max_side, part.quality, *part.own_captions]
        is_converted = part.clip.is_anamorphic or any(map(part.clip.colours_of, part.indices))
        return [*plain, AS_PLAYED] if is_converted or _can_be_miscounted(part) else plain
    if isinstance(part, Picture):
        return ["picture", part.digest, part.max_side]
    if isinstance(part, Link):
        return ["link", part.url]
    plain = ["video", part.clip.digest, part.fps and float(part.fps)]
    return [*plain, AS_PLAYED] if part.clip.is_converted else plain


def _can_be_miscounted(part: Frames) -> bool:
    """Whether counting frames from 0 again at each change of the stream would pick others than these."""
    if not part.clip.changes or len(part.indices) > MOST_MISCOUNTED:
        return False
    runs = pairwise([0, *part.clip.changes, part.clip.frames])
    picked = [start + index for start, stop in runs for index in part.indices if start + index < stop]
    return picked[: len(part.indices)] != list(part.indices)


def endpoint(judge: JudgeSettings) -> list[str | None]:
    return [judge.provider, judge.server_name or judge.serve or judge.base_url]


def answer_key(judge: JudgeSettings, request: Request, attempt: int) -> str:
    system = {"system": request.system} if request.system else {}
    repeat = {"repeat": request.repeat} if request.repeat else {}
    schema = {} if request.json_schema is None else {"json_schema": request.json_schema}
    return digest(
        {
            **schema,
            **system,
            **repeat,
            "endpoint": endpoint(judge),
            "model": request.model,
            "parts": [described(part) for part in request.parts],
            "steps": [[step.text, list(step.choices)] for step in request.steps],
            "sampling": {name: float(value) for name, value in asdict(request.sampling).items() if value is not None},
            "extra_body": revealed(judge.extra_body),
            "attempt": attempt,
        }
    )
