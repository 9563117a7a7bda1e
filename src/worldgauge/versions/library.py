"""One digest of all that can change what a job does, since Snakemake watches only a rule's own script."""

import hashlib
from pathlib import Path

from worldgauge.io.hashing import digest
from worldgauge.versions.packages import NUMERIC_MODULES, package_versions

PACKAGE = Path(__file__).parent.parent
SOURCE_SUFFIXES = (".py", ".txt", ".html", ".css", ".js")


def workflow_version(home: Path, uses_conda: bool) -> str:
    """Covers the library with its prompts and templates, the scripts, and the packages that the jobs will run with."""
    files = [path for path in PACKAGE.rglob("*.*") if path.suffix in SOURCE_SUFFIXES]
    files += home.glob("scripts/*.py")
    if uses_conda:
        files += home.glob("envs/*.yaml")
    contents = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in files)
    packages = {} if uses_conda else package_versions(NUMERIC_MODULES)
    return digest([contents, packages])[:16]
