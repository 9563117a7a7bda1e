"""Fails unless two results folders hold the same scores: python tools/same_scores.py A B"""

import json
import sys
from pathlib import Path

TOLERANCE = 1e-4  # another thread count can move the last rounded digit


def scores(folder: Path) -> dict[tuple[str, str], float]:
    return {
        (str(path.parent.relative_to(folder)), metric): score
        for path in folder.glob("*/*/scorecard.json")
        for metric, score in json.loads(path.read_bytes())["metrics"]["leaderboard"].items()
    }


def main(first: Path, second: Path) -> None:
    a, b = scores(first), scores(second)
    if not a or a.keys() != b.keys():
        sys.exit(f"{first} has {len(a)} scores and {second} has {len(b)}; unmatched: {sorted(a.keys() ^ b.keys())}")
    worst = max(a, key=lambda key: abs(a[key] - b[key]))
    if (difference := abs(a[worst] - b[worst])) > TOLERANCE:
        sys.exit(f"{worst} is {a[worst]} in {first}, but {b[worst]} in {second}")
    print(f"The same {len(a)} scores in {first} and {second}; the largest difference is {difference:g}.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
