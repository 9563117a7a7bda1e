"""Compiles tables as a paper would."""

import shutil
import subprocess

import pytest


def compiled(tables, folder, packages="booktabs"):
    """Returns LaTeX's log."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    body = "\n\\clearpage\n".join(tables)
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}" + f"\n{body}\\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"], cwd=folder)
    log = (folder / "paper.log").read_text(errors="replace")
    assert done.returncode == 0, log
    return log
