"""A seeded subset of a benchmark's cases."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from worldgauge.benchmarks.listing import Listing
from worldgauge.hashing import digest
from worldgauge.notes import Note
from worldgauge.settings.root import Settings

Case = TypeVar("Case")


def sampled(
    settings: Settings,
    cases: Mapping[str, Case],
    categories_of: Callable[[Case], Sequence[str]],
    listing: Listing[Any],
    noun: str = "cases",
) -> dict[str, Case]:
    """In their own order. `categories_of` gives the broadest category first, and as many for every case."""
    if settings.sample is None or settings.sample >= len(cases):
        return dict(cases)
    order = sampling_order({key: categories_of(case) for key, case in cases.items()}, settings.sample_seed)
    chosen = set(order[: settings.sample])
    listing.is_cut_short = True
    text = f"Only a sample of {len(chosen)} of the {len(cases)} {noun} is scored (sample_seed {settings.sample_seed})."
    listing.deviations.append(Note(text))
    return {key: case for key, case in cases.items() if key in chosen}


def sampling_order(categories: Mapping[str, Sequence[str]], seed: int) -> list[str]:
    """Every start of this order is a sample: one case of each category first, then in proportion to their sizes."""
    if not any(categories.values()):
        return sorted(categories, key=lambda key: digest([seed, key]))
    members: dict[str, dict[str, Sequence[str]]] = {}
    for key, (broadest, *finer) in categories.items():
        members.setdefault(broadest, {})[key] = finer
    turns = {}
    for category, own in members.items():
        for position, key in enumerate(sampling_order(own, seed)):
            turns[key] = (Fraction(position, len(own)), digest([seed, category]))
    return sorted(turns, key=turns.__getitem__)
