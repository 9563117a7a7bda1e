"""Digests of the library code behind a result, since Snakemake watches only a rule's own script."""

import ast
import re
import threading
from functools import cache
from pathlib import Path

from worldgauge.hashing import digest

PACKAGE = Path(__file__).parent
IMPORT = re.compile(r"^\s*from worldgauge\.?([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_PARSER_LOCK = threading.Lock()  # Python 3.11's ast.parse fails when threads overlap

# These modules carry values about but compute none, so editing them keeps stored features.
PLUMBING = (
    "code_version", "errors", "hashing", "layout", "outputs", "progress", "run_state", "store", "settings", "inputs",
    "media/child", "backbones/weights", "backbones/fetch", "backbones/models", "backbones/gpus", "judge",
    "benchmarks/memobench/case.py", "benchmarks/memobench/templates.py",
)  # fmt: skip


def rule_version(*files: Path) -> str:
    """Changes with any byte of these files or of the library modules that they import."""
    return digest([_source(file) for file in _closure(files)])


def module_file(module: str) -> Path:
    """The file of a module named relative to the package, such as `media.decode`."""
    path = PACKAGE.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def extractor_version(module: str) -> str:
    """Changes with what a module and its imports compute, but not with comments, docstrings or layout."""
    files = _closure((module_file(module),), without=PLUMBING)
    return digest([_bare_code(file) for file in files])


def _closure(roots: tuple[Path, ...], without: tuple[str, ...] = ()) -> list[Path]:
    excluded = tuple(str(PACKAGE / name) for name in without)
    found, waiting = set(), list(roots)
    while waiting:
        file = waiting.pop()
        if file not in found and not str(file).startswith(excluded):
            found.add(file)
            waiting += _imports(file)
    return sorted(found, key=lambda file: file.parts[-3:])


@cache
def _imports(file: Path) -> list[Path]:
    modules = []
    for package, names in IMPORT.findall(_source(file)):
        modules += [package, *(f"{package}.{name}".lstrip(".") for name in re.findall(r"\b[a-z_\d]+\b", names))]
    return [path for path in map(module_file, modules) if path.is_file()]


@cache
def _source(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def _bare_code(file: Path) -> str:
    with _PARSER_LOCK:
        tree = ast.parse(_source(file))
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree)
