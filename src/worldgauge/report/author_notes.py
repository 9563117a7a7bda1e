"""Gathers for the terminal what the tables' Markdown tells the author, and their LaTeX does not print."""

import re
import textwrap
from pathlib import Path

from worldgauge.notes import FOR_THE_AUTHOR

WRAPPER = textwrap.TextWrapper(116, initial_indent=" " * 4, subsequent_indent=" " * 6, break_on_hyphens=False)


def notes_for_the_author(folder: Path) -> str:
    """Of the tables that the folder's contents.txt lists. A note that several share stands under the first."""
    names = [name for name in (folder / "contents.txt").read_text(encoding="utf-8").split() if name.endswith(".md")]
    names = [name for name in names if not name.endswith("_submission.md")]  # which goes into no paper
    lines: list[str] = []
    said: list[str] = []
    for name in sorted(names, key=lambda name: name == "consensus.md"):
        listed = (folder / name).read_text(encoding="utf-8").partition(f"\n{FOR_THE_AUTHOR}\n\n")[2]
        notes = [re.sub(r"\\(.)", r"\1", line) for line in listed.splitlines()]
        # The consensus repeats each benchmark's notes, and adds whose they are.
        notes = [note for note in notes if re.sub(r" \(in [^()]*\)\.$", ".", note) not in said]
        said += notes
        if notes:
            lines.append(f"  {name}")
            lines += [WRAPPER.fill(note) for note in notes]
    return "\n".join(["Notes on the tables for you, which their LaTeX does not print:", *lines, ""]) if lines else ""
