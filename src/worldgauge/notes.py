"""A sentence for people, with a kind for programs. Logic reads the kind, never the sentence."""

from dataclasses import dataclass
from typing import Literal

NoteKind = Literal[
    "remark",
    "suspect_clips",  # clips that are scored although they look wrong
    "not_generated",  # its clips are copies of the truth, so it takes no rank
    "case_count",  # the run has other cases than the paper
    "not_comparable",  # the rows of a ranking were not measured alike
    "judge",  # its scores cannot be trusted
    "corrected",  # a score by people's spot check
    "coverage",  # a score rests on only some of the items
    "chosen_step",  # how `table_step: best` picked a row's step
    "few_items",  # too few for an interval or a test
    "inexact",  # a search stopped short of proving its result
    "legend",  # how to read a table
]
FOR_THE_AUTHOR = "For the author, and not in the LaTeX table:"  # in a table's Markdown, over the list of such notes


@dataclass(frozen=True)
class Note:
    text: str
    kind: NoteKind = "remark"
    brief: str = ""  # the few words that a paper prints under a table; without them, the note is for the author alone

    @property
    def is_for_the_author(self) -> bool:
        return not self.brief and self.kind != "legend"
