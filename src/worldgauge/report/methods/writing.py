"""Writes methods.md, methods.tex and methods.bib: a paragraph for each benchmark, and one on the statistics."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from worldgauge.benchmarks.methods import Citation, listed
from worldgauge.io.outputs import write_text
from worldgauge.leaderboard.table_writers import escape_markdown
from worldgauge.leaderboard.typesetting import escape_latex
from worldgauge.report.contents import BenchmarkResults
from worldgauge.report.methods.benchmark_text import BenchmarkText, Sentence
from worldgauge.report.methods.statistics import statistics_sentences
from worldgauge.settings.layout import Layout

METHODS_FILES = ("methods.md", "methods.tex", "methods.bib")


def write_methods(results: Sequence[BenchmarkResults], layout: Layout, folder: Path) -> None:
    texts = [BenchmarkText(own, layout) for own in results]
    closing: list[Sentence] = [*statistics_sentences([text.leaderboard for text in texts]), *_software(results)]
    paragraphs = [each for each in [*(list(text.sentences()) for text in texts), closing] if each]
    cited = [
        part for each in paragraphs for sentence in each for part in _parts(sentence) if isinstance(part, Citation)
    ]
    entries = "\n".join(citation.bibtex for citation in cited)

    markdown = [" ".join(_written(each, escape_markdown, _markdown_citation) for each in own) for own in paragraphs]
    # A sentence to a line, as LaTeX is kept under version control.
    latex = ["\n".join(_written(each, _latex_prose, _latex_citation) for each in own) for own in paragraphs]
    if entries:
        markdown.append(f"```bibtex\n{entries}```")
    forms = ["\n\n".join(markdown) + "\n", "\n\n".join(latex) + "\n", entries]
    for name, text in zip(METHODS_FILES, forms, strict=True):
        write_text(folder / name, text)


def _software(results: Sequence[BenchmarkResults]) -> list[str]:
    """The version that made the scores, which need not be the one that writes this."""
    computed = [entry for own in results for entry in own.ranked if entry.source != "imported"]
    versions = sorted({entry.card.provenance.versions.get("worldgauge", "") for entry in computed} - {""})
    return [f"We computed our scores with worldgauge {listed(versions)}."] if versions else []


def _parts(sentence: Sentence) -> tuple[str | Citation, ...]:
    return (sentence,) if isinstance(sentence, str) else sentence


def _written(sentence: Sentence, escape: Callable[[str], str], cite: Callable[[Citation], str]) -> str:
    # Escaping strips the space that joins a part to the next.
    return "".join(
        cite(part) if isinstance(part, Citation) else escape(part) + (" " if part.endswith(" ") else "")
        for part in _parts(sentence)
    )


def _markdown_citation(citation: Citation) -> str:
    return f" ({escape_markdown(citation.in_words)})"


def _latex_citation(citation: Citation) -> str:
    return rf"~\cite{{{citation.key}}}"


def _latex_prose(text: str) -> str:
    """The author will edit it, so an apostrophe stays bare. A number of a list stays on the line of its sentence."""
    return re.sub(r"^(\(\d+\)) ", r"\1~", re.sub(r"(?<=\w)\{'\}", "'", escape_latex(text)))
