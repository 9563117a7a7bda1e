"""The order of a folder's frames, from the numbers in their names: a count, or a time in seconds."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

NUMBER = re.compile(r"[0-9]+")
DECIMAL = re.compile(r"[0-9]+(?:\.[0-9]+)?")
GAP = 1.75  # times the usual step; rounded times are not evenly spaced


def natural_key(name: str) -> list[str | int]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name))]


def seconds_in(stems: Sequence[str]) -> list[float] | None:
    """Each frame's time, if the names differ in one decimal number alone, as 0.0625 and 0.125 do."""
    if len({DECIMAL.sub("#", stem) for stem in stems}) != 1:
        return None
    varying = [column for column in zip(*map(DECIMAL.findall, stems), strict=True) if len(set(column)) > 1]
    if len(varying) != 1:
        return None
    fractions = [text.partition(".")[2] for text in varying[0]]
    # No program writes a time as 7.10 beside 7.9, so those are frames 9 and 10 of clip 7.
    is_count = len(set(map(len, fractions))) > 1 and any(len(each) > 1 and each[-1] == "0" for each in fractions)
    return [float(text) for text in varying[0]] if any(fractions) and not is_count else None


def series_of(stems: Sequence[str]) -> Counter[str]:
    """How many names there are of each shape, such as `rgb_#` and `depth_#`."""
    number = DECIMAL if seconds_in(stems) else NUMBER
    return Counter(number.sub("#", stem) for stem in stems)


def twins_in(stems: Sequence[str]) -> list[str]:
    """Names that differ at most in their padding, as 1 and 001 do."""
    counts = Counter(tuple(natural_key(stem)) for stem in stems)
    return [] if seconds_in(stems) else [stem for stem in stems if counts[tuple(natural_key(stem))] > 1]


def gaps_and_duplicates(stems: Sequence[str]) -> tuple[list[str], list[str]]:
    """The numbers after which some are lacking, and those that two frames have."""
    seconds = seconds_in(stems)
    # The frame number is the number that varies most; others may be a seed or a clip's id.
    columns = [seconds] if seconds else zip(*(map(int, NUMBER.findall(stem)) for stem in stems), strict=False)
    counts: Counter[float] = max(map(Counter, columns), key=len, default=Counter())
    steps = {low: high - low for low, high in pairwise(sorted(counts))}
    usual = median(steps.values()) if seconds and steps else 1
    gaps = [str(low) for low, step in steps.items() if step > GAP * usual]
    return gaps, [str(number) for number in sorted(counts) if counts[number] > 1]
