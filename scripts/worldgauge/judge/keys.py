"""The key of a stored answer: the request alone. Changing anything here would discard answers that were paid for."""

from dataclasses import asdict
from typing import Any

from worldgauge.hashing import digest
from worldgauge.judge.query import Frames, Part, Picture, Request
from worldgauge.settings.judge import JudgeSettings


def described(part: Part) -> Any:
    """Media by content, never by path."""
    if isinstance(part, str):
        return part
    if isinstance(part, Frames):
        return ["frames", part.clip.digest, list(part.indices), part.max_side, part.quality]
    if isinstance(part, Picture):
        return ["picture", part.digest, part.max_side]
    return ["video", part.clip.digest, part.fps and float(part.fps)]


def endpoint(judge: JudgeSettings) -> list[str | None]:
    return [judge.provider, judge.server_name or judge.base_url]


def answer_key(judge: JudgeSettings, request: Request, attempt: int) -> str:
    return digest(
        {
            "endpoint": endpoint(judge),
            "model": request.model,
            "parts": [described(part) for part in request.parts],
            "steps": [[step.text, list(step.choices)] for step in request.steps],
            "sampling": {name: float(value) for name, value in asdict(request.sampling).items() if value is not None},
            "extra_body": judge.extra_body,
            "attempt": attempt,
        }
    )
