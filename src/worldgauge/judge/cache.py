"""Stored answers, and which of those given under another cap on a reply's length hold under this one."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from worldgauge.io.hashing import digest
from worldgauge.io.outputs import read_json, write_text
from worldgauge.io.store import Store
from worldgauge.judge.query import Finish, Frames, Link, Part, Picture, Reply, Request
from worldgauge.judge.responses import finish_of, finish_word
from worldgauge.settings.judge import JudgeSettings
from worldgauge.settings.secrets import revealed

# MERGED: The key of a stored answer: the request alone. Changing anything here would discard answers that were paid for.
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


@dataclass(frozen=True)
class Answer:
    key: str
    saved: dict[str, Any]  # a `Reply`, with its frames' times and its own

    @property
    def finish(self) -> Finish:
        """From the service's own document where it was taken for a normal end, as an earlier release may have."""
        if self.saved["finish"] == "stop":
            return finish_of(finish_word(self.saved["raw"]))
        return self.saved["finish"]


class Answers:
    def __init__(self, judge: JudgeSettings, store: Store, run: str = "") -> None:
        self._judge, self._store, self._run = judge, store, run
        self._caps = {int(path.name) for path in _caps_folder(store).glob("[0-9]*") if path.name.isdecimal()}

    def key(self, request: Request, attempt: int) -> str:
        return answer_key(self._judge, request, attempt)

    def find(self, request: Request, attempt: int, usual_cap: int) -> Answer | None:
        """`usual_cap` is the protocol's own."""
        own_cap = request.sampling.max_tokens
        other_caps = sorted((self._caps | {usual_cap}) - {own_cap}) if not request.steps else []
        for cap in [own_cap, *other_caps]:
            key = self.key(replace(request, sampling=replace(request.sampling, max_tokens=cap)), attempt)
            saved = self._stored(key)
            if saved is not None and _holds(Answer(key, saved), cap or math.inf, own_cap or math.inf):
                return Answer(key, saved)
        return None

    def has(self, key: str) -> bool:
        return self._stored(key) is not None

    def mark_blind(self, answer: Answer) -> None:
        self._store.put("answers", answer.key, answer.saved | {"finish": "blind", "run": self._run})

    def _stored(self, key: str) -> dict[str, Any] | None:
        """A blind reply is the server's fault, which may pass. So it uses up a try in its own run alone."""
        saved = self._store.get("answers", key)
        return None if saved and saved["finish"] == "blind" and saved["run"] != self._run else saved

    def put(self, request: Request, attempt: int, reply: Reply) -> Answer:
        return self.keep(self.key(request, attempt), request.sampling.max_tokens, request.frame_times, reply)

    def keep(self, key: str, cap: int, frame_times: list[list[float]], reply: Reply) -> Answer:
        """For a reply whose request is no longer at hand."""
        saved = asdict(reply)
        saved["frame_times"] = frame_times
        saved["answered_at"] = datetime.now(UTC).isoformat(timespec="seconds")
        self._store.put("answers", key, saved)
        if cap not in self._caps:
            _note_cap(self._store, cap)
            self._caps = self._caps | {cap}
        return Answer(key, saved)


def note_caps_of_results(store: Store, results: Path) -> None:
    """A store from before caps were noted has only its results to tell of them, until a run replaces those."""
    for cap in _caps_in(results):
        if not (_caps_folder(store) / str(cap)).exists():
            _note_cap(store, cap)


def _caps_in(results: Path) -> Iterator[int]:
    for path in results.glob("*/*/judge/judge.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            yield int(read_json(path)["judge"]["max_tokens"])


def _holds(answer: Answer, its_cap: float, cap: float) -> bool:
    if its_cap == cap:
        return True
    if answer.finish == "length":
        return its_cap > cap  # it would be cut off sooner
    if answer.finish in ("interrupted", "blind"):
        return False
    return (answer.saved["output_tokens"] or its_cap) <= cap or its_cap < cap


def _note_cap(store: Store, cap: int) -> None:
    """A key is a digest, so the caps to look under must be listed apart."""
    write_text(_caps_folder(store) / str(cap), "")


def _caps_folder(store: Store) -> Path:
    return store.root / "reply_caps"
