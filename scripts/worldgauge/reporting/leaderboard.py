"""One row per generator, as a CSV and as the text that ends a run."""

from worldgauge.errors import UserError
from worldgauge.outputs import write_csv, write_text
from worldgauge.reporting.summary import summary_text
from worldgauge.scoring.scorecard import Scheme, read_scorecard
from worldgauge.settings.root import Settings


def write_leaderboard(settings: Settings, scheme: Scheme, generators: list[str]) -> None:
    layout = settings.layout(scheme.target)
    cards = [read_scorecard(layout, generator) for generator in generators]
    if failed := [card["generator"] for card in cards if card["run"]["status"] == "failed" and settings.strict]:
        raise UserError(f"`strict` is set, and items are unscored for {', '.join(failed)}.")
    rows = [
        {"Model": card["generator"]}
        | {m.column or m.id: card["metrics"]["per_metric"][m.id]["raw_score"] for m in scheme.metrics.values()}
        for card in cards
    ]
    write_csv(layout.leaderboard("csv"), rows)
    write_text(layout.summary, summary_text(scheme, layout, cards))
