"""The version of a computation: the code that some functions can reach, and the packages that this code uses.

It is part of a stored feature's key. It changes with what is computed, but not with comments, with the file that a
function lies in, or with other code in that file.
"""

import ast
import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from worldgauge.hashing import digest
from worldgauge.versions.definitions import Imported, affects_features, is_own, module_file, read_module
from worldgauge.versions.packages import package_versions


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
