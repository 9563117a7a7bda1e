"""What a benchmark contributes to the methods text: whom to cite, and its own facts in a reader's words."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_origin

from worldgauge.scoring.provenance import SettingValue
from worldgauge.settings.root import Settings

if TYPE_CHECKING:
    from worldgauge.scoring.entries import Entry


@dataclass(frozen=True)
class Citation:
    """A paper on arXiv. Its texts are as BibTeX takes them."""

    key: str
    title: str
    authors: tuple[str, ...]  # each as `Family, Given`; the last may be `others`
    year: int
    arxiv: str

    @property
    def in_words(self) -> str:
        first, *others = [author.partition(",")[0] for author in self.authors]
        if len(others) == 1 and others != ["others"]:
            return f"{first} and {others[0]}, {self.year}"
        return f"{first} et al., {self.year}" if others else f"{first}, {self.year}"

    @property
    def bibtex(self) -> str:
        fields = {
            "title": f"{{{self.title}}}",  # or a style would put the benchmark's name in lower case
            "author": " and ".join(self.authors),
            "journal": f"arXiv preprint arXiv:{self.arxiv}",
            "year": self.year,
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        return f"@article{{{self.key},\n{lines}}}\n"


class Methods:
    """By default nobody is cited, and the numbers, switches and choices of the benchmark's section are stated."""

    citation: Citation | None = None
    item = "case"  # what its coverage counts
    own_item = "case"  # the same, if the user supplied them
    # For its deviations that are not fit for a reader as they are stored. `report/methods/deviations.py` has the form.
    rewordings: Mapping[str, str] = {}

    def settings_to_record(self, settings: Settings, target: str) -> dict[str, SettingValue]:
        """For the scorecard's `provenance.settings`. Free text is left out, since it may be a path or a secret."""
        section = getattr(settings, target)
        choices = {
            name for name, field in type(section).model_fields.items() if get_origin(field.annotation) is Literal
        }
        return {name: value for name, value in section if isinstance(value, bool | int | float) or name in choices}

    def set_up(self, run: "Entry") -> list[str]:
        """Sentences on how one generator was scored, besides its judge, its backbones and its deviations."""
        recorded = run.card.provenance.settings
        stated = [f"the {value_in_words(name)} to {value_in_words(value)}" for name, value in recorded.items()]
        return [f"We set {listed(stated)}."] if stated else []

    def purpose_of(self, owner: str) -> str:
        """What the videos of an unranked clip owner are for, to complete `(for ...)`."""
        return owner

    def compared_judges(self, figures: Path) -> list[str]:
        """Sentences on how judges were compared, if the benchmark has a `judge_comparison`."""
        return []


def listed(names: list[str]) -> str:
    """`a, b and c`"""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def value_in_words(value: SettingValue) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value).removesuffix(".0").replace("_", " ")
