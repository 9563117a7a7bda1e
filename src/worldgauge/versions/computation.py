"""The version of a computation: the code that some functions can reach, and the packages that this code uses.

It is part of a stored feature's key, so it must change with what is computed, and should change with nothing else.
It goes by definitions and not by files, and leaves out what `definitions.stripped` does. From the given functions on:

- Every function, constant and class that reached code names is reached.
- A method counts once reached code uses an attribute of its name.
- A class that is only named in annotations is made by other code and passed in, as a task or the settings are. Of its
  fields, too, only those that are used count. A setting's default never does, since the value in use is an input.
"""

import ast
import copy
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from worldgauge.io.hashing import digest
from worldgauge.versions.definitions import Symbol, ancestors, is_exception, source_file, stripped, types_named_in
from worldgauge.versions.packages import package_versions

_PARSER_LOCK = threading.Lock()  # Python 3.11's ast.parse fails when threads overlap


@dataclass(frozen=True)
class MadeWith:
    code: str
    packages: dict[str, str]


@cache
def made_with(*functions: Callable[..., Any]) -> MadeWith:
    """`functions` are top-level functions of the library, or classes with all of their methods."""
    reach = _Reach()
    with _PARSER_LOCK:
        for function in functions:
            reach.follow(Symbol(function.__module__, function.__name__))
            if isinstance(function, type):
                reach.attributes.update(vars(function))
        reach.follow_members()
    return MadeWith(digest(reach.texts)[:16], package_versions(reach.packages))


@dataclass(frozen=True)
class _Member:
    """A method or a field that counts once its name is used."""

    name: str
    module: str
    statement: ast.stmt
    is_setting: bool = False


class _Reach:
    def __init__(self) -> None:
        # In the order in which they were reached, which tells apart two files' definitions of one name.
        self.texts: list[str] = []
        self.packages: set[str] = set()
        self.attributes: set[str] = set()
        self._followed: set[Symbol] = set()
        self._followed_types: set[Symbol] = set()
        self._added: set[ast.stmt] = set()
        self._unused: list[_Member] = []

    def follow(self, symbol: Symbol) -> None:
        if symbol in self._followed:
            return
        self._followed.add(symbol)
        if not symbol.is_own:
            self.texts.append(f"{symbol.module}.{symbol.name}")
            self.packages.add(symbol.package)
            return
        source = source_file(symbol.module)
        for statement in source.side_effects:
            self._add(symbol.module, statement)
        if not symbol.name:
            for name in sorted(source.definitions):
                self.follow(Symbol(symbol.module, name))
        elif not is_exception(symbol):
            for statement in source.definitions.get(symbol.name, []):
                self._add_definition(symbol.module, statement)

    def follow_members(self) -> None:
        while used := [member for member in self._unused if member.name in self.attributes]:
            self._unused = [member for member in self._unused if member.name not in self.attributes]
            for member in used:
                if member.is_setting and isinstance(member.statement, ast.AnnAssign):
                    self._follow_types(types_named_in(member.module, member.statement.annotation))
                else:
                    self._add(member.module, member.statement)

    def _add_definition(self, module: str, statement: ast.stmt) -> None:
        # A base class may call any method, as torch calls `forward`, so a subclass counts whole.
        if not isinstance(statement, ast.ClassDef) or statement.bases:
            self._add(module, statement)
            return
        without_methods = copy.copy(statement)
        without_methods.body = [each for each in statement.body if not isinstance(each, ast.FunctionDef)]
        self._add(module, without_methods)
        self._add_members(module, statement, is_setting=False)

    def _follow_types(self, symbols: list[Symbol]) -> None:
        for symbol in symbols:
            if symbol in self._followed_types or not symbol.is_own or is_exception(symbol):
                continue
            self._followed_types.add(symbol)
            for statement in source_file(symbol.module).definitions.get(symbol.name, []):
                if isinstance(statement, ast.ClassDef):
                    is_setting = any(each.package == "pydantic" for each in ancestors(symbol))
                    self._add_members(symbol.module, statement, is_setting)
                    for base in statement.bases:
                        self._follow_types(types_named_in(symbol.module, base))
                elif isinstance(statement, ast.Assign):  # an alias
                    self._follow_types(types_named_in(symbol.module, statement.value))

    def _add_members(self, module: str, definition: ast.ClassDef, is_setting: bool) -> None:
        members = []
        for statement in definition.body:
            name = _member_name(statement)
            if name and not name.startswith("__"):
                members.append(_Member(name, module, statement, is_setting))
            elif not is_setting:
                self._add(module, statement)
            # Within the class's own body, one member names another without a dot.
            values = statement.args.defaults if isinstance(statement, ast.FunctionDef) else []
            for value in filter(None, [*values, getattr(statement, "value", None)]):
                self.attributes.update(node.id for node in ast.walk(value) if isinstance(node, ast.Name))
        self._unused += sorted(members, key=lambda member: member.name)

    def _add(self, module: str, statement: ast.stmt) -> None:
        if statement in self._added:
            return
        self._added.add(statement)
        code = stripped(module, statement)
        if code.text:
            self.texts.append(code.text)
        self.attributes |= code.attributes
        for symbol in code.uses:
            self.follow(symbol)
        self._follow_types(code.types)


def _member_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None
