"""manifest.csv: every clip that a generator should have, and what became of it."""

from collections.abc import Mapping

from worldgauge.layout import Layout
from worldgauge.media.clip import Clip
from worldgauge.outputs import write_csv

FIELDS = ("path", "frames", "width", "height", "fps", "status", "reason", "flag")


def write_manifest(layout: Layout, generator: str, clips: Mapping[str, Clip]) -> None:
    rows = [
        {"id": name, **{field: getattr(clip, field) or None for field in FIELDS}}
        | {"warnings": "; ".join(clip.warnings), "sha256": clip.digest}
        for name, clip in clips.items()
    ]
    write_csv(layout.manifest(generator), rows, ["id", *FIELDS])
