"""Reads the library's modules as top-level definitions and imported names, without running them."""

import ast
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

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
