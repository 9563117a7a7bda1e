"""The judge's stored answers, and their keys.

A key is a digest of the request alone, with media by their content. Changing how it is made would discard answers that
users have paid for.
"""

import math
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from worldgauge.io.hashing import digest
from worldgauge.io.outputs import write_text
from worldgauge.io.store import Store
from worldgauge.judge.query import Finish, Frames, Link, Part, Picture, Reply, Request
from worldgauge.judge.responses import finish_of, finish_word
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.secrets import revealed

# A store may hold answers about the wrong pictures under the plain key: unconverted ones, or up to MOST_MISCOUNTED
# that ffmpeg's `select` picked from a stream that changes. This mark sets exactly those requests apart.
AS_PLAYED = "as played"
MOST_MISCOUNTED = 48


def answer_key(judge: JudgeSettings, request: Request, attempt: int) -> str:
    fields: dict[str, Any] = {
        "endpoint": endpoint(judge),
        "model": request.model,
        "parts": [part_key(part) for part in request.parts],
        "steps": [[step.text, list(step.choices)] for step in request.steps],
        "sampling": {name: float(value) for name, value in vars(request.sampling).items() if value is not None},
        "extra_body": revealed(judge.extra_body),
        "attempt": attempt,
    }
    # Each of these is left out unless it is used, so that answers from before it existed keep their keys.
    if request.system:
        fields["system"] = request.system
    if request.repeat:
        fields["repeat"] = request.repeat
    if request.json_schema is not None:
        fields["json_schema"] = request.json_schema
    return digest(fields)


def endpoint(judge: JudgeSettings) -> list[str | None]:
    """What stands for the server in keys."""
    return [judge.provider, judge.server_name or judge.serve or judge.base_url]


def part_key(part: Part) -> Any:
    """What stands for a part in a key: media by their content, never by their path."""
    if isinstance(part, str):
        return part
    if isinstance(part, Frames):
        plain = ["frames", part.clip.digest, list(part.indices), part.max_side, part.quality, *part.own_captions]
        plain += [part.retouch.key] if part.retouch else []
        plain += ["as a video"] if part.is_video else []
        is_converted = part.clip.is_anamorphic or any(map(part.clip.colours_of, part.indices))
        return [*plain, AS_PLAYED] if is_converted or _can_be_miscounted(part) else plain
    if isinstance(part, Picture):
        return ["picture", part.digest, part.max_side]
    if isinstance(part, Link):
        return ["link", part.url]
    plain = ["video", part.clip.digest, part.fps and float(part.fps)]
    return [*plain, AS_PLAYED] if part.clip.is_converted else plain


def media_key(request: Request) -> str:
    """Equal for requests that show the same media. Empty if it has none."""
    media = [part_key(part) for part in request.parts if not isinstance(part, str)]
    return digest(media) if media else ""


def _can_be_miscounted(part: Frames) -> bool:
    """Whether counting frames from 0 again at each change of the stream would pick others than these."""
    if not part.clip.changes or len(part.indices) > MOST_MISCOUNTED:
        return False
    runs = pairwise([0, *part.clip.changes, part.clip.frames])
    picked = [start + index for start, stop in runs for index in part.indices if start + index < stop]
    return picked[: len(part.indices)] != list(part.indices)


@dataclass(frozen=True)
class StoredAnswer:
    key: str
    saved: dict[str, Any]  # a `Reply`, with `frame_times` and `answered_at`

    @property
    def finish(self) -> Finish:
        """From the service's own document where it was taken for a normal end, as an earlier release may have."""
        if self.saved["finish"] == "stop":
            return finish_of(finish_word(self.saved["raw"]))
        return self.saved["finish"]


class AnswerCache:
    """The cap on a reply's length is part of its key, but an answer under another cap is used where it still holds.

    A key cannot be taken apart, so the store lists the caps that its answers were given under. `run` names this run.
    """

    def __init__(self, judge: JudgeSettings, store: Store, run: str) -> None:
        self._judge, self._store, self._run = judge, store, run
        # The flag changes no answer, so adding it to a server's command must not cost those that are stored.
        plain = re.sub(r"\s+--enable-prefix-caching(?!\S)", "", judge.serve or "")
        self._earlier = (
            AnswerCache(judge.model_copy(update={"serve": plain}), store, run) if plain != (judge.serve or "") else None
        )
        self._caps = {int(path.name) for path in store.reply_caps_folder.glob("[0-9]*") if path.name.isdecimal()}

    def find(self, request: Request, attempt: int, usual_cap: int) -> StoredAnswer | None:
        """`usual_cap` is the protocol's own."""
        own_cap = request.sampling.max_tokens
        if answer := self.get(answer_key(self._judge, request, attempt)):
            return answer
        if request.steps:  # SmolVLM has no cap
            return None
        for cap in sorted((self._caps | {usual_cap}) - {own_cap}):
            other = replace(request, sampling=replace(request.sampling, max_tokens=cap))
            answer = self.get(answer_key(self._judge, other, attempt))
            if answer and _holds(answer, cap or math.inf, own_cap or math.inf):
                return answer
        return self._earlier.find(request, attempt, usual_cap) if self._earlier else None

    def get(self, key: str) -> StoredAnswer | None:
        """A blind reply is the server's fault, which may pass. So it uses up an attempt in its own run alone."""
        saved = self._store.get("answers", key)
        if saved is None or (saved["finish"] == "blind" and saved["run"] != self._run):
            return None
        return StoredAnswer(key, saved)

    def put(self, key: str, cap: int, frame_times: list[list[float]], reply: Reply) -> StoredAnswer:
        answered_at = datetime.now(UTC).isoformat(timespec="seconds")
        saved = vars(reply) | {"frame_times": frame_times, "answered_at": answered_at}
        self._store.put("answers", key, saved)
        if cap not in self._caps:
            write_text(self._store.reply_caps_folder / str(cap), "")
            self._caps = self._caps | {cap}
        return StoredAnswer(key, saved)

    def mark_blind(self, answer: StoredAnswer) -> None:
        self._store.put("answers", answer.key, answer.saved | {"finish": "blind", "run": self._run})


def _holds(answer: StoredAnswer, its_cap: float, cap: float) -> bool:
    """Whether an answer that was given under `its_cap` would be the same under another `cap`."""
    if answer.finish == "length":
        return its_cap > cap  # it would be cut off sooner
    if answer.finish in ("interrupted", "blind"):
        return False
    return (answer.saved["output_tokens"] or its_cap) <= cap or its_cap < cap
