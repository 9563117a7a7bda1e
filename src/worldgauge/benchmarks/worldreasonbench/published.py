"""The results on WorldReasonBench's project page."""

from collections.abc import Sequence

from worldgauge.benchmarks.worldreasonbench.categories import CATEGORIES
from worldgauge.scoring.evaluation import PublishedResults, PublishedRow

# Score PR and S(v), in percent: overall, then in the order of CATEGORIES.
FAMILIES = {
    "closed": {
        "Sora2": ((34.3, 36.9, 44.7, 25.9, 37.3), (56.9, 62.6, 76.7, 43.0, 58.0)),
        "Kling": ((32.7, 42.2, 32.5, 22.4, 35.7), (55.4, 72.0, 87.2, 37.3, 48.8)),
        "Wan2.6": ((32.4, 35.2, 34.5, 26.2, 35.5), (50.3, 61.8, 64.2, 42.3, 42.6)),
        "Seedance2.0": ((39.8, 43.2, 35.9, 31.7, 47.6), (59.4, 70.4, 83.9, 56.7, 42.5)),
        "Veo3.1-Fast": ((35.3, 55.0, 35.1, 25.7, 28.6), (54.8, 80.1, 77.2, 31.5, 47.2)),
    },
    "open": {
        "LTX2.3": ((16.8, 15.6, 19.3, 11.9, 22.7), (28.1, 35.1, 27.8, 24.7, 25.8)),
        "Wan2.2-14B": ((17.5, 22.9, 14.5, 16.4, 15.0), (30.0, 39.4, 38.1, 19.5, 30.5)),
        "UniVideo": ((14.4, 13.8, 15.8, 11.2, 17.3), (21.3, 29.4, 37.2, 14.4, 16.0)),
        "HunyuanVideo-1.5": ((17.9, 21.6, 8.1, 12.7, 24.2), (27.0, 37.7, 35.3, 19.8, 22.5)),
        "Cosmos-Predict2.5": ((16.9, 15.2, 22.2, 7.1, 24.7), (30.5, 40.8, 30.8, 26.7, 26.1)),
        "LongCat-Video": ((17.4, 13.3, 22.8, 12.6, 22.8), (25.3, 35.1, 42.8, 16.3, 20.2)),
    },
}


def _row(name: str, family: str, score_pr: Sequence[float], pointwise: Sequence[float]) -> PublishedRow:
    overall, *by_category = (
        {"score_pr": share / 100, "pointwise_score": 1 + 4 * rating / 100}
        for share, rating in zip(score_pr, pointwise, strict=True)
    )
    rows = [{"category": category, **scores} for category, scores in zip(CATEGORIES, by_category, strict=True)]
    return PublishedRow(name, f"{family} models", overall, {"by_category": rows})


PUBLISHED = PublishedResults(
    source="the project page of WorldReasonBench (arXiv 2605.10434)",
    method="Its authors scored them on 436 cases, with their own judge prompts; the public files have 428.",
    rows=[_row(name, family, *scores) for family, models in FAMILIES.items() for name, scores in models.items()],
)
