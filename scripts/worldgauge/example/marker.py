"""The file that says an example folder is whole, and which renderer made it."""

from pathlib import Path

from worldgauge.code_version import module_file, rule_version

MARKER = "rendered.txt"


def marker_text() -> str:
    renderer = rule_version(module_file("example.render"))[:12]
    return f"The inputs of worldgauge's example, from renderer {renderer}. Delete this file to render them again.\n"


def is_rendered(folder: str) -> bool:
    marker = Path(folder, MARKER)
    return marker.exists() and marker.read_text() == marker_text()
