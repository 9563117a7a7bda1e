"""Runs either side, and says whether the two agree."""

import json
import math
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tools.compare_protocols.recorder import Recorder

Item = TypeVar("Item")
# Runs one script on many command lines. One that fails leaves no result, as in a shell's loop.
LAUNCHER = """
import json, runpy, sys, traceback
script, preamble, command_lines = json.load(sys.stdin)
exec(preamble)
for arguments in command_lines:
    sys.argv = [script, *arguments]
    try:
        runpy.run_path(script, run_name="__main__")
    except Exception:
        traceback.print_exc()
"""


@dataclass(frozen=True)
class Side:
    requests: Counter[str]
    scores: Mapping[str, float]  # an unscored item has none


@dataclass(frozen=True)
class Outcome:
    kind: str
    theirs: Side
    ours: Side
    has_scores: bool = True

    @property
    def is_equal(self) -> bool:
        is_empty = not self.theirs.requests or (self.has_scores and not self.theirs.scores)
        return not is_empty and self.theirs.requests == self.ours.requests and not self._other_scores()

    def in_words(self) -> str:
        theirs, ours, other = self.theirs.requests, self.ours.requests, self._other_scores()
        scores = len(self.theirs.scores.keys() | self.ours.scores.keys())
        lines = [
            f"{self.kind}: {(theirs & ours).total()} of {(theirs | ours).total()} requests are equal, "
            f"and {scores - len(other)} of {scores} scores"
        ]
        if theirs != ours:
            unmatched = {"theirs": min(theirs - ours, default=""), "ours": min(ours - theirs, default="")}
            start = max(0, len(os.path.commonprefix(list(unmatched.values()))) - 60)
            lines += [f"  only {side}: ...{request[start : start + 200]!r}" for side, request in unmatched.items()]
        lines += [
            f"  {key}: theirs {self.theirs.scores.get(key)}, ours {self.ours.scores.get(key)}" for key in other[:5]
        ]
        return "\n".join(lines)

    def _other_scores(self) -> list[str]:
        theirs, ours = self.theirs.scores, self.ours.scores
        keys = sorted(theirs.keys() | ours.keys())
        return [key for key in keys if not abs(theirs.get(key, math.nan) - ours.get(key, math.nan)) < 1e-9]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    return list(items[:: max(1, len(items) // count)][:count])


def numbers_in(value: Any, name: str = "") -> dict[str, float]:
    """Every number in a JSON document, by its path."""
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return {path: number for key, inner in members for path, number in numbers_in(inner, f"{name}/{key}").items()}
    return {name: value} if isinstance(value, int | float) else {}


def run_theirs(copy: Path, judge: Recorder, script: str, command_lines: list[list[str]], preamble: str = "") -> str:
    job = json.dumps([str(copy / script), preamble, command_lines])
    return _run([sys.executable, "-c", LAUNCHER], copy, judge, job)


def run_ours(copy: Path, judge: Recorder, target: str, config: dict[str, Any], file: str = "") -> Path:
    """Returns the benchmark's results. The config names no protocol, so this also shows which is the default.

    With a `file` of the results, the run makes that in place of the scorecards.
    """
    results = copy.parent / f"results-{len(list(copy.parent.glob('results-*')))}"
    judged = config | {"results": str(results), "audit": False, "judge": config["judge"] | {"probe": False}}
    (copy.parent / "config.json").write_text(json.dumps(judged))
    wanted = str(results / file) if file else f"{target}_score"
    command = [sys.executable, "-m", "worldgauge", "run", wanted, "--configfile", "config.json"]
    _run(command, copy.parent, judge, "")
    return results / target


def _run(command: list[str], folder: Path, judge: Recorder, given: str) -> str:
    """No real key or address reaches either side."""
    env = {name: os.environ[name] for name in ("PATH", "HOME", "PYTHONPATH") if name in os.environ}
    env |= dict.fromkeys(["OPENAI_API_KEY", "GEMINI_API_KEY", "ANTHROPIC_API_KEY"], "none")
    env |= dict.fromkeys(["OPENAI_API_BASE", "GOOGLE_GEMINI_BASE_URL", "ANTHROPIC_BASE_URL"], judge.url)
    done = subprocess.run(command, cwd=folder, env=env, input=given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout
