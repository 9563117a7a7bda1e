"""Compiles tables as a paper would."""

import shutil
import subprocess

import pytest

# The text blocks of the two conferences' style files.
PAGES = {
    "cvpr": r"\documentclass[twocolumn]{article}\textwidth=6.875in\textheight=8.875in\columnsep=0.3125in",
    "neurips": r"\documentclass{article}\textwidth=5.5in\textheight=9in",
}
MARGINS = r"\oddsidemargin=\dimexpr(6.5in-\textwidth)/2\relax\topmargin=-0.6in"


def compiled(tables, folder, packages="booktabs", page="neurips"):
    """Returns LaTeX's log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = "\n\\clearpage\n".join(tables)
    (folder / "paper.tex").write_text(
        rf"{PAGES[page]}{MARGINS}\usepackage{{{packages}}}\begin{{document}}" + f"\n{body}\\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"], cwd=folder)
    log = (folder / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log
    return log
