"""What a plugin's values depend on: its file, the files beside it that it imports, and its packages."""

import ast
from dataclasses import dataclass
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.hashing import digest, file_digest
from worldgauge.inputs.text import read_bytes
from worldgauge.versions.definitions import imported_names, is_own
from worldgauge.versions.packages import package_versions

LIMIT_MB = 16


@dataclass(frozen=True)
class PluginContent:
    sha256: str
    packages: dict[str, str]


def plugin_content(plugin: Path) -> PluginContent:
    """The plugin is read, not run."""
    files, outside_modules = [plugin], set()
    for file in files:  # grows as imports are found
        for module in _imported_modules(file):
            beside = _files_of(module, plugin.parent)
            files += [each for each in beside if each not in files]
            if not beside and not is_own(module):
                outside_modules.add(module)
    return PluginContent(digest(sorted(file_digest(file) for file in files)), package_versions(outside_modules))


def _imported_modules(file: Path) -> list[str]:
    """Their top-level names."""
    try:
        tree = ast.parse(read_bytes(file, LIMIT_MB))
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise UserError(f"{file}{line}: not valid Python: {error.args[0]}.") from None
    modules = {each.module.partition(".")[0] for imports in imported_names(tree).values() for each in imports}
    return sorted(modules - {""})


def _files_of(module: str, folder: Path) -> list[Path]:
    if (folder / f"{module}.py").is_file():
        return [folder / f"{module}.py"]
    return sorted((folder / module).rglob("*.py"))
