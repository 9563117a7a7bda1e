"""What a plugin's values depend on: its file, the files beside it that it imports, and its packages."""

import ast
from collections.abc import Sequence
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
    files, modules = _follow_imports(plugin)
    outside_modules = {module for module in modules if not _files_of(module, plugin.parent) and not is_own(module)}
    return PluginContent(digest(sorted(file_digest(file) for file in files)), package_versions(outside_modules))


def refuse_ambiguous_imports(plugins: Sequence[Path]) -> None:
    """Plugins share one Python process, so a file beside one of them could answer another's import."""
    for plugin in plugins:
        _, modules = _follow_imports(plugin)
        for other in plugins:
            if other.parent.samefile(plugin.parent):
                continue
            for module in sorted(modules):
                if _files_of(module, other.parent) and not is_own(module):
                    raise UserError(
                        f"{plugin}: it imports {module}, and could get the {module} beside {other} instead. "
                        "Rename that one, or put both plugins in one folder."
                    )


def _follow_imports(plugin: Path) -> tuple[list[Path], set[str]]:
    """The plugin with the files beside it that it imports, and all modules that these import."""
    files, modules = [plugin], set()
    for file in files:  # grows as imports are found
        for module in _imported_modules(file):
            modules.add(module)
            files += [each for each in _files_of(module, plugin.parent) if each not in files]
    return files, modules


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
