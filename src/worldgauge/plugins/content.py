"""What a plugin's values depend on: its file, the files beside it that it imports, and its packages."""

import ast
import glob
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from worldgauge.errors import UserError
from worldgauge.io.hashing import digest, file_digest
from worldgauge.io.text import read_bytes
from worldgauge.versions.computation import imported_names, is_own, package_versions

LIMIT_MB = 16


@dataclass(frozen=True)
class PluginContent:
    sha256: str
    packages: dict[str, str]


def plugin_content(plugin: Path) -> PluginContent:
    """The plugin is read, not run."""
    files, modules = _follow_imports(plugin)
    outside_modules = {module for module in modules if not _files_of(module, plugin.parent) and not is_own(module)}
    return PluginContent(digest(sorted(file_digest(file) for file in files)), _versions(outside_modules))


def _versions(modules: set[str]) -> dict[str, str]:
    """A module may come from a package of another name. Finding out is slow, so it is tried last."""
    versions = package_versions(modules)
    unknown = [module for module in modules - sys.stdlib_module_names if not package_versions([module])]
    providers = metadata.packages_distributions() if unknown else {}
    return versions | package_versions(package for module in unknown for package in providers.get(module, []))


def env_content(env: str | None) -> list[str]:
    """Digests of `plugin_env`, and of the files beside it from which Snakemake builds that env.

    The versions of a plugin's own imports would miss all that those import in turn, and programs.
    """
    if not env:
        return []
    file = Path(env)
    beside = [*file.parent.glob(f"{glob.escape(file.stem)}.*.pin.txt"), file.with_suffix(".post-deploy.sh")]
    if not file.is_file():
        raise UserError(f"plugin_env: there is no file {env}.")
    return [file_digest(each) for each in [file, *sorted(beside)] if each.exists()]


def defined_names(plugin: Path) -> set[str]:
    """All that could be its metrics' ids, for a process that lacks the packages to run it."""
    names = set()
    for file in _follow_imports(plugin)[0]:
        for node in ast.walk(ast.parse(read_bytes(file, LIMIT_MB))):
            if isinstance(node, ast.FunctionDef):
                names.add(node.name)
            elif isinstance(node, ast.alias):
                names.add(node.asname or node.name)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
    return names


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
