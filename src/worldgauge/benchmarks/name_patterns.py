"""Patterns such as `{id}_*`, which say where a file's name holds its case."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from worldgauge.media.clip_files import LESSER_SUFFIXES, STILL_OR_ANIMATED_SUFFIXES, VIDEO_SUFFIXES

KEYS = ("{id}", "{prompt}")
SUFFIXES = VIDEO_SUFFIXES + LESSER_SUFFIXES + STILL_OR_ANIMATED_SUFFIXES
WILDCARDS = {"*": "[^/]*", "?": "[^/]", "{run}": "(?P<run>[0-9]+)"}
MOST_STARS = 4  # matching takes time to the power of their number


@dataclass(frozen=True)
class Reading:
    """One way to see a name."""

    text: str  # what stands in the place of {id} or {prompt}
    start: int
    stop: int
    run: int | None

    def lies_within(self, other: "Reading") -> bool:
        return self != other and other.start <= self.start and self.stop <= other.stop


def is_pattern(text: str) -> bool:
    return any(key in text for key in KEYS)


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(SUFFIXES) else name


class NamePattern:
    def __init__(self, text: str, numbers: dict[str, int | None]) -> None:
        """`numbers` are the generator's seed and step. Raises ValueError for a pattern that cannot work."""
        if sum(text.count(key) for key in KEYS) != 1 or text.count("{run}") > 1:
            raise ValueError("it must hold {id} or {prompt} once, and {run} at most once")
        if text.count("*") > MOST_STARS:
            raise ValueError(f"it can hold at most {MOST_STARS} stars")
        text = unicodedata.normalize("NFC", text)
        self.holds_prompt = "{prompt}" in text
        self.depth = text.count("/") + 1
        before, after = without_suffix(text).split("{prompt}" if self.holds_prompt else "{id}")
        self._before, self._after = (re.compile(_as_regex(side, numbers), re.IGNORECASE) for side in (before, after))

    def readings(self, name: str) -> Iterator[Reading]:
        """None of them cuts a number or a word in two, so 17 is never read as 1."""
        name = unicodedata.normalize("NFC", name)
        edges = [position for position in range(len(name) + 1) if _is_edge(name, position)]
        starts = [(start, found) for start in edges if (found := self._before.fullmatch(name[:start]))]
        stops = [(stop, found) for stop in edges if (found := self._after.fullmatch(name[stop:]))]
        for start, before in starts:
            for stop, after in stops:
                run = (before.groupdict() | after.groupdict()).get("run")
                if start < stop and "/" not in name[start:stop]:
                    yield Reading(name[start:stop], start, stop, int(run) if run else None)


def letters_of(text: str) -> str:
    """Scripts that name files after prompts drop or replace spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def _as_regex(text: str, numbers: dict[str, int | None]) -> str:
    parts = []
    for piece in re.split(r"(\*|\?|\{\w*\})", text):
        name = piece[1:-1] if re.fullmatch(r"\{\w*\}", piece) else None
        if piece in WILDCARDS:
            parts.append(WILDCARDS[piece])
        elif name is None:
            parts.append(re.escape(piece))
        elif numbers.get(name) is not None:
            parts.append(f"0*{numbers[name]}(?![0-9])")
        elif name in numbers:
            raise ValueError(f"{piece} needs a generator with a `{name}`, or with {piece} in its folder; or use *")
        else:
            raise ValueError(f"{piece} is none of {{id}}, {{prompt}}, {{run}}, {{seed}} and {{step}}")
    return "".join(parts)


def _is_edge(name: str, position: int) -> bool:
    if position in (0, len(name)):
        return True
    pair = name[position - 1 : position + 1]
    return not (pair.isdigit() or pair.isalpha())
