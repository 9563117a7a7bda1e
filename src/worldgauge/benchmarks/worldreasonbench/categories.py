"""The benchmark's four categories."""

from worldgauge.io.rows import column_key

CATEGORIES = ("World-Knowledge", "Human-Centric", "Logic-Reasoning", "Information-based-reasoning")


def category_in(text: str) -> str:
    """The category that a label, file name or path mentions, if any."""
    for category in CATEGORIES:
        if column_key(category) in column_key(text):
            return category
    return ""
