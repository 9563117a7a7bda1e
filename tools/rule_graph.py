"""Writes docs/rules.md: the example's graph of rules, as Snakemake reports it. Run by `make generated`."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
INTRODUCTION = """<!-- Generated from the rules by `make generated`. -->
# Rule graph

The rules that the example runs, after `start_run`. Other configs add `generate_videos`, `videoscience_evidence`,
`make_controls`, `import_results`, `check_caps`, `judge_all`, `send_to_trackers`, and the rules for plugins, checks on
the judge, drafting questions and people's ratings. `snakemake --rulegraph` draws your own.
"""


def generated_files() -> dict[str, str]:
    command = [sys.executable, "-m", "snakemake", "--rulegraph", "--snakefile", str(ROOT / "Snakefile")]
    with tempfile.TemporaryDirectory() as scratch:
        dot = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True).stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', dot))
    edges = sorted({f"    {names[start]} --> {names[end]}\n" for start, end in re.findall(r"(\d+) -> (\d+)", dot)})
    return {"docs/rules.md": f"{INTRODUCTION}\n```mermaid\nflowchart TD\n{''.join(edges)}```\n"}


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).write_text(text, encoding="utf-8")
