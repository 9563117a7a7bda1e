"""Has an embedded chat model answer the requests that a job's tasks have deferred.

A reply's last digits depend on the others in its batch. So batches are made from a whole round's requests in a fixed
order, never from those that happen to be waiting. That order also brings a video's questions together, so that it is
encoded once.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, cast

from worldgauge.errors import ClipError, UserError
from worldgauge.judge.budget import CapReached, Reservation
from worldgauge.judge.cache import media_key
from worldgauge.judge.client import MOST_UNREAD_AT_FIRST, Judge
from worldgauge.progress import Progress

if TYPE_CHECKING:
    from worldgauge.backbones.chat_model import Prompt
    from worldgauge.judge.providers.embedded import EmbeddedProvider

TRIAL_REQUESTS = 2 * MOST_UNREAD_AT_FIRST


def answer_deferred(judge: Judge, label: str) -> None:
    """Stores each answer as soon as its batch is done."""
    provider = cast("EmbeddedProvider", judge.sender.provider)
    keys = _this_round(judge)
    progress = Progress(f"{label}, requests of this round", len(keys))
    for batch in _batches(judge, keys, provider.batch_size):
        prompts = {key: prompt for key in batch if (prompt := _prompt(judge, provider, key))}
        while prompts:
            for key in _answer_within_caps(judge, provider, prompts):
                del prompts[key]
                progress.advance()
    judge.deferred.clear()


def _this_round(judge: Judge) -> list[str]:
    """Until a reply has been readable, only the first few videos, so that a hopeless set-up does not run for hours."""
    media = {key: media_key(deferred.request) for key, deferred in judge.deferred.items()}
    ordered = sorted(media, key=lambda key: (media[key], key))
    if judge.has_read_a_reply or len(ordered) <= TRIAL_REQUESTS:
        return ordered
    last = media[ordered[TRIAL_REQUESTS - 1]]
    return ordered[:TRIAL_REQUESTS] + [key for key in ordered[TRIAL_REQUESTS:] if last and media[key] == last]


def _batches(judge: Judge, keys: list[str], size: int) -> Iterator[list[str]]:
    """A text is never padded to the length of a video."""
    for _, group in groupby(keys, lambda key: judge.deferred[key].request.has_media):
        alike = list(group)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


def _prompt(judge: Judge, provider: "EmbeddedProvider", key: str) -> "Prompt | None":
    """None if its media cannot be read."""
    deferred = judge.deferred[key]
    try:
        return provider.prompt(deferred.request, judge.sender.attachments.encode(deferred.request.parts))
    except ClipError as error:
        judge.unsendable[key] = str(error)
        return None
    except UserError as error:
        raise UserError(f"{error}\nThis was for {deferred.item}." if deferred.item else str(error)) from None


def _answer_within_caps(judge: Judge, provider: "EmbeddedProvider", prompts: dict[str, "Prompt"]) -> Iterator[str]:
    """Yields the key of each that it has answered. Raises CapReached if there is room for none."""
    account = judge.sender.account
    reserved: dict[str, Reservation] = {}
    try:
        for key in prompts:
            try:
                reservation = account.reserve_now(judge.deferred[key].request)
            except CapReached:
                if not reserved:
                    raise
                break
            if reservation:
                reserved[key] = reservation
        keys = list(reserved)
        requests = [judge.deferred[key].request for key in keys]
        replies = provider.reply_to(requests, [prompts[key] for key in keys])
        for key, request, reply in zip(keys, requests, replies, strict=True):
            judge.cache.put(key, request.sampling.max_tokens, request.frame_times, reply)
            judge.unread_answers.add(key)
            account.settle(reserved.pop(key), reply)
            yield key
    finally:
        for reservation in reserved.values():
            account.cancel(reservation)
