"""Where each file lies under the results folder. Rules and library both take their paths from here."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    """The files of one benchmark."""

    results: Path
    target: str

    @property
    def root(self) -> Path:
        return self.results / self.target

    def shard(self, shard: str) -> Path:
        return self.root / "clips" / f"{shard}.json"

    def controls(self, shard: str) -> Path:
        return self.root / "controls" / f"{shard}.json"

    @property
    def check(self) -> Path:
        return self.root / "check.json"

    @property
    def admitted(self) -> Path:
        return self.root / "check.txt"

    @property
    def weights_checked(self) -> Path:
        return self.root / "weights" / "available.txt"

    def weights(self, name: str) -> Path:
        return self.root / "weights" / f"{name}.json"

    def features(self, backbone: str, shard: str) -> Path:
        return self.root / "features" / backbone / f"{shard}.json"

    def generator(self, name: str) -> Path:
        return self.root / name

    def manifest(self, generator: str) -> Path:
        return self.root / generator / "manifest.csv"

    def metrics(self, generator: str, group: str) -> Path:
        return self.root / generator / "metrics" / f"{group}.csv"

    def judged(self, generator: str) -> Path:
        return self.root / generator / "judge"

    def scorecard(self, generator: str) -> Path:
        return self.root / generator / "scorecard.json"

    def metric_table(self, generator: str) -> Path:
        return self.root / generator / "raw_metric_table.jsonl"

    def samples(self, generator: str) -> Path:
        return self.root / generator / "per_sample_scores.jsonl"

    def leaderboard(self, suffix: str) -> Path:
        return self.root / f"leaderboard.{suffix}"

    @property
    def comparisons(self) -> Path:
        return self.root / "comparisons.csv"

    @property
    def agreement(self) -> Path:
        return self.root / "human_agreement.csv"

    @property
    def people(self) -> Path:
        return self.root / "people.txt"

    @property
    def imports(self) -> Path:
        return self.root / "imports.json"

    @property
    def summary(self) -> Path:
        return self.root / "summary.txt"


# A generator's folder lies beside these, so it cannot take their names.
RESERVED_NAMES = frozenset(
    {"clips", "weights", "features", "controls", "worldrewardbench", "check.json", "check.txt", "summary.txt"}
    | {"leaderboard.csv", "leaderboard.md", "leaderboard.tex", "comparisons.csv", "imports.json"}
    | {"human_means.csv", "human_elo.csv", "human_agreement.csv", "people.txt"}
)
