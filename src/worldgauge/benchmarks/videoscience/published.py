"""The mean ratings by the expert raters of VideoScience's authors, who publish no table of the judge's scores."""

from worldgauge.benchmarks.videoscience.metrics import RATED
from worldgauge.scoring.evaluation import PublishedResults, PublishedRow

# In the order of RATED.
MEANS = {
    "sora-2": (3.320833, 2.560417, 3.333333, 3.73125, 3.7125),
    "veo3": (3.008929, 2.352679, 2.830357, 3.303571, 3.424107),
    "wan2.5": (2.866667, 1.835417, 2.83125, 3.360417, 3.45625),
    "klingv2.5": (2.76875, 1.90625, 2.754167, 3.3625, 3.604167),
    "seed-dance": (2.564583, 1.779167, 2.516667, 3.145833, 3.4625),
    "hailuo2.3": (2.385417, 1.66875, 2.570833, 3.158333, 3.45625),
    "ray-2": (1.645833, 1.258333, 2.127083, 2.4375, 2.925),
}

PUBLISHED = PublishedResults(
    source="the human ratings of VideoScience-Bench (arXiv 2512.02942)",
    method="They are its expert raters' means on 160 prompts, not a judge's scores; Overall is computed here.",
    rows=[PublishedRow(name, "rated by people", dict(zip(RATED, means, strict=True))) for name, means in MEANS.items()],
)
