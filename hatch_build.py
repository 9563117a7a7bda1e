"""Puts the workflow inside the wheel. An editable install uses the checkout's own."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WORKFLOW = (
    "Snakefile",
    "rules/*.smk",
    "scripts/*.py",
    "envs/*.yaml",
    "captions/*.rst",
    "config/*",
    "profiles/*/*.yaml",
)


class WorkflowHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            for path in (path for pattern in WORKFLOW for path in Path(self.root).glob(pattern)):
                build_data["force_include"][str(path)] = f"worldgauge/_workflow/{path.relative_to(self.root)}"
