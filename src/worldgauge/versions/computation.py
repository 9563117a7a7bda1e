"""The version of a computation: the code that some functions can reach, and the packages that this code uses.

It is part of a stored feature's key. It changes with what is computed, but not with comments, with the file that a
function lies in, or with other code in that file.
"""

import ast
import copy
import re
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from worldgauge.io.hashing import digest

# MERGED: Reads the library's modules as top-level definitions and imported names, without running them.
PACKAGE = Path(__file__).parent.parent
MARKER = "AFFECTS_FEATURES"
_PARSER_LOCK = threading.Lock()  # Python 3.11's ast.parse fails when threads overlap


@dataclass(frozen=True)
class Imported:
    module: str
    name: str | None  # None: the module itself


@dataclass
class Module:
    definitions: dict[str, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))
    side_effects: list[ast.stmt] = field(default_factory=list)  # top-level statements that define no name
    imports: dict[str, list[Imported]] = field(default_factory=lambda: defaultdict(list))


def is_own(module: str) -> bool:
    return module.partition(".")[0] == PACKAGE.name


def module_file(module: str) -> Path:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def affects_features(module: str) -> bool:
    """A module or package that only carries values about says so with `AFFECTS_FEATURES = False`."""
    if MARKER in read_module(module).definitions:
        return False
    package = module.rpartition(".")[0]
    return not package or affects_features(package)


@cache
def read_module(name: str) -> Module:
    with _PARSER_LOCK:
        tree = ast.parse(module_file(name).read_bytes())
    module = Module(imports=imported_names(tree))
    for statement in _WithoutImportsAndDocstrings().visit(tree).body:
        names = _defined_names(statement)
        for defined in names:
            module.definitions[defined].append(statement)
        if not names and not _only_holds_imports(statement):
            module.side_effects.append(statement)
    return module


def imported_names(tree: ast.AST) -> dict[str, list[Imported]]:
    """By the name that each import binds. Imports inside functions count too."""
    names: dict[str, list[Imported]] = defaultdict(list)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                names[alias.asname or alias.name.partition(".")[0]].append(Imported(alias.name, None))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                names[alias.asname or alias.name].append(Imported(node.module or "", alias.name))
    return names


class _WithoutImportsAndDocstrings(ast.NodeTransformer):
    """Where a name comes from, and what is said about it, do not change what it computes."""

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None

    def visit_Import(self, node: ast.Import) -> ast.AST | None:
        return None

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node


def _only_holds_imports(statement: ast.stmt) -> bool:
    """As `if TYPE_CHECKING:` does."""
    return isinstance(statement, ast.If) and not statement.body and not statement.orelse


def _defined_names(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        targets = statement.targets
    elif isinstance(statement, ast.AnnAssign | ast.AugAssign):
        targets = [statement.target]
    else:
        return []
    return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]


# MERGED: The installed versions of packages, found without importing them.
# Modules that a package of another name provides.
DISTRIBUTIONS = {
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python-headless", "opencv-contrib-python"),
    "PIL": ("pillow",),
    "open_clip": ("open-clip-torch",),
    "imageio_ffmpeg": ("imageio-ffmpeg",),
    "cjm_byte_track": ("cjm-byte-track",),
    "skimage": ("scikit-image",),
    "sklearn": ("scikit-learn",),
    "yaml": ("pyyaml",),
}
# The modules whose arithmetic reaches a feature, a score or a table.
NUMERIC_MODULES = (
    *("numpy", "numba", "scipy", "pandas", "matplotlib", "cv2", "PIL", "imageio_ffmpeg", "torch", "torchvision"),
    *("transformers", "tokenizers", "safetensors", "kornia", "open_clip", "lpips", "cjm_byte_track", "mapanything"),
)


def package_versions(modules: Iterable[str]) -> dict[str, str]:
    """By package name, for those of the top-level modules that an installed package provides."""
    versions = {}
    for module in sorted(set(modules) - sys.stdlib_module_names):
        for package in DISTRIBUTIONS.get(module, (module,)):
            version = _installed_version(package)
            if version:
                versions[package] = version
    return versions


@cache
def _installed_version(package: str) -> str | None:
    """`metadata.version` parses a package's whole description, which would slow the start of every run."""
    try:
        distribution = metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return None
    stated = re.search(r"^Version: *(\S+)", distribution.read_text("METADATA") or "", re.MULTILINE)
    return stated[1] if stated else distribution.version


@dataclass(frozen=True)
class MadeWith:
    code: str
    packages: dict[str, str]


@cache
def made_with(*functions: Callable[..., Any]) -> MadeWith:
    """`functions` are top-level functions of the library, or classes with all of their methods."""
    reach = _Reach()
    for function in functions:
        reach.follow_name(function.__module__, function.__name__)
        if isinstance(function, type):
            reach.attributes |= set(vars(function))
    reach.follow_methods()
    code = sorted(ast.unparse(node) for node in reach.nodes)
    return MadeWith(digest(code)[:16], package_versions(reach.outside_modules))


class _Reach:
    def __init__(self) -> None:
        self.nodes: list[ast.AST] = []
        self.outside_modules: set[str] = set()
        self._modules: set[str] = set()
        self._names: set[tuple[str, str]] = set()
        self.attributes: set[str] = set()
        self._unused_methods: list[tuple[str, ast.FunctionDef]] = []

    def follow_name(self, module_name: str, name: str) -> None:
        if (module_name, name) in self._names or not affects_features(module_name):
            return
        self._names.add((module_name, name))
        module = read_module(module_name)
        if module_name not in self._modules:
            self._modules.add(module_name)
            for statement in module.side_effects:
                self._add(module_name, statement)
        for statement in module.definitions.get(name, []):
            self._add_definition(module_name, statement)
        for imported in module.imports.get(name, []):
            self._follow_import(imported)

    def follow_methods(self) -> None:
        """A method counts once any reached code uses an attribute of its name."""
        while used := [each for each in self._unused_methods if each[1].name in self.attributes]:
            self._unused_methods = [each for each in self._unused_methods if each not in used]
            for module_name, method in used:
                self._add(module_name, method)

    def _follow_import(self, imported: Imported) -> None:
        if not is_own(imported.module):
            self.outside_modules.add(imported.module.partition(".")[0])
        elif imported.name is None:
            self._follow_module(imported.module)
        elif module_file(f"{imported.module}.{imported.name}").is_file():
            self._follow_module(f"{imported.module}.{imported.name}")
        else:
            self.follow_name(imported.module, imported.name)

    def _follow_module(self, module_name: str) -> None:
        for name in read_module(module_name).definitions:
            self.follow_name(module_name, name)

    def _add_definition(self, module_name: str, statement: ast.stmt) -> None:
        # A base class may call any method, as torch calls `forward`, so a subclass counts whole.
        if not isinstance(statement, ast.ClassDef) or statement.bases:
            self._add(module_name, statement)
            return
        without_methods = copy.copy(statement)
        without_methods.body = []
        for member in statement.body:
            if isinstance(member, ast.FunctionDef) and not member.name.startswith("__"):
                self._unused_methods.append((module_name, member))
            else:
                without_methods.body.append(member)
        self._add(module_name, without_methods)

    def _add(self, module_name: str, node: ast.AST) -> None:
        if node in self.nodes:  # one statement can define several names
            return
        self.nodes.append(node)
        for inner in ast.walk(node):
            if isinstance(inner, ast.Attribute):
                self.attributes.add(inner.attr)
            elif isinstance(inner, ast.Name):
                self.follow_name(module_name, inner.id)
            elif isinstance(inner, ast.arg | ast.FunctionDef):
                self._follow_quoted_type(module_name, inner.annotation if isinstance(inner, ast.arg) else inner.returns)

    def _follow_quoted_type(self, module_name: str, annotation: ast.expr | None) -> None:
        if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
            self.follow_name(module_name, annotation.value)
