"""Says of which rows a sentence holds, where they were not all scored alike."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from worldgauge.benchmarks.methods import counted, listed
from worldgauge.scoring.entries import Entry

MOST_NAMED = 12


@dataclass(frozen=True)
class Rows:
    """Rows of one benchmark's tables. A fact belongs to a run, and a row has one run for each seed."""

    entries: Sequence[Entry]
    are_the_subject: bool = True  # whether a sentence that names no row is read as being about all of them

    @property
    def runs(self) -> list[Entry]:
        return [run for entry in self.entries for run in entry.runs]

    def sentences(self, of_run: Callable[[Entry], Iterable[str]]) -> list[str]:
        """Each once. One that holds only for some runs ends with their names."""
        holders: dict[str, list[Entry]] = {}
        for run in self.runs:
            for sentence in dict.fromkeys(filter(None, of_run(run))):
                holders.setdefault(sentence, []).append(run)
        return [self._qualified(sentence, runs) for sentence, runs in holders.items()]

    def _qualified(self, sentence: str, runs: list[Entry]) -> str:
        rest = [run for run in self.runs if run not in runs]
        if self.are_the_subject and not rest:
            return sentence
        names, others = self._names(runs), self._names(rest)
        if self.are_the_subject and len(names) > max(3, len(others)):
            return qualified(sentence, f"all but {some_named(others)}")
        return qualified(sentence, some_named(names))

    def _names(self, runs: list[Entry]) -> list[str]:
        names = []
        for entry in self.entries:
            seeds = [run.card.as_variant.seed for run in entry.runs if run in runs]
            if len(seeds) == len(entry.runs):
                names.append(entry.label)
            elif None in seeds:
                names.append(f"{counted(len(seeds), 'run')} of {entry.label}")
            elif seeds:
                names.append(f"seed{'s' if len(seeds) > 1 else ''} {listed(list(map(str, seeds)))} of {entry.label}")
        return names


def qualified(sentence: str, whom: str) -> str:
    return f"{sentence.removesuffix('.')} (for {whom})."


def some_named(names: list[str]) -> str:
    if len(names) <= MOST_NAMED:
        return listed(names)
    return listed([*names[: MOST_NAMED - 2], f"{len(names) - MOST_NAMED + 2} others"])


def labels_of(entries: Iterable[Entry]) -> str:
    return some_named([entry.label for entry in entries])
