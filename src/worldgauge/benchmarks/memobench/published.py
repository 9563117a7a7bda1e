"""The leaderboard of MemoBench's authors."""

from worldgauge.benchmarks.memobench.metrics import OFFICIAL
from worldgauge.scoring.evaluation import PublishedResults, PublishedRow

# In the order of OFFICIAL.
GROUPS = {
    "CI2V": {
        "LingBot-World": (47.4, 57.6, 59.0, 88.2, 37.4, 36.7, 38.1, 14.41, 0.490, 0.482, 64.2, 44.4, 42.1, 53.6),
        "Wan2.2": (40.0, 54.0, 50.7, 84.5, 29.8, 26.1, 32.8, 13.76, 0.469, 0.529, 50.6, 30.2, 36.8, 38.9),
        "FantasyWorld": (51.0, 55.2, 47.6, 88.7, 27.2, 30.7, 27.6, 13.23, 0.427, 0.571, 50.5, 25.6, 37.1, 33.6),
    },
    "3D-based": {
        "Matrix-Game2": (61.2, 83.6, 46.5, 93.7, 17.3, 22.3, 15.7, 13.49, 0.376, 0.550, 37.5, 12.7, 36.5, 21.8),
        "SVC": (43.3, 63.1, 59.5, 88.5, 65.2, 22.3, 29.4, 15.36, 0.523, 0.455, 49.7, 23.8, 29.6, 33.3),
    },
    "I2V": {
        "Open-SoRA": (49.7, 68.3, 47.2, 89.7, 16.8, 31.3, 18.2, 12.54, 0.384, 0.566, 43.2, 66.8, 48.3, 59.7),
        "LTX-Video": (44.9, 84.4, 81.6, 94.1, 17.1, 37.1, 33.0, 13.42, 0.455, 0.518, 41.0, 76.6, 57.0, 63.5),
        "CogVideoX": (40.1, 59.8, 54.0, 94.0, 12.0, 34.9, 25.1, 12.07, 0.480, 0.592, 40.5, 52.4, 42.7, 42.8),
    },
}

PUBLISHED = PublishedResults(
    source="the leaderboard of MemoBench (arXiv 2606.27537)",
    method="Its authors scored them on all 360 clips, with their own judge prompts; averages are computed here.",
    rows=[
        PublishedRow(name, group, {metric.id: score for metric, score in zip(OFFICIAL, scores, strict=True)})
        for group, models in GROUPS.items()
        for name, scores in models.items()
    ],
)
