"""Reads the library's source without running it: what each name stands for, and the code that does the computing.

`stripped` leaves out of a definition all that cannot change its result: docstrings, imports, annotations, log lines,
the messages of exceptions, and the names of our own modules.
"""

import ast
import builtins
import pickle
import re
import symtable
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True, order=True)
class Symbol:
    """A top-level name of a module, or without a name the module itself."""

    module: str
    name: str = ""

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def is_own(self) -> bool:
        return self.package == PACKAGE.name


@dataclass
class SourceFile:
    definitions: dict[str, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))
    side_effects: list[ast.stmt] = field(default_factory=list)  # top-level statements that define no name
    imports: dict[str, set[Symbol]] = field(default_factory=dict)


@dataclass(frozen=True)
class Code:
    """One definition, stripped, and what it refers to."""

    text: str
    uses: list[Symbol]  # what its names stand for, in an order that follows from the text alone
    types: list[Symbol]  # the same for the names in its annotations
    attributes: set[str]  # the names that follow a dot


def module_file(module: str) -> Path:
    path = PACKAGE.parent.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def source_file(module: str) -> SourceFile:
    source, imports = SourceFile(), []
    for statement in ast.parse(module_file(module).read_bytes()).body:
        if _only_imports(statement):
            imports.append(statement)
        elif names := _defined_names(statement):
            for name in names:
                source.definitions[name].append(statement)
        elif not _is_docstring(statement):
            source.side_effects.append(statement)
    source.imports = _imported(imports)
    return source


@cache
def stripped(module: str, statement: ast.stmt) -> Code:
    stripper = _Stripper(module, statement)
    copy = pickle.loads(pickle.dumps(statement))  # several times as fast as `deepcopy`
    tree = stripper.visit(ast.Module([copy], type_ignores=[]))
    if stripper.message_names:
        _blank_message_variables(tree, stripper.message_names)
    text = ast.unparse(tree)
    names = sorted({*_global_names(symtable.symtable(text, module, "exec")), *stripper.module_members})
    return Code(
        text,
        uses=[symbol for name in names for symbol in stripper.resolve(name)],
        types=[symbol for name in stripper.type_names for symbol in stripper.resolve(name)],
        attributes=stripper.attributes,
    )


@cache
def ancestors(symbol: Symbol) -> set[Symbol]:
    """Of a class: itself, and its bases as far as the first ones that are not ours."""
    found = {symbol}
    for statement in source_file(symbol.module).definitions.get(symbol.name, []) if symbol.is_own else []:
        for base in statement.bases if isinstance(statement, ast.ClassDef) else []:
            for each in _resolve(symbol.module, base.id) if isinstance(base, ast.Name) else []:
                found |= ancestors(each)
    return found


def is_exception(symbol: Symbol) -> bool:
    built_in = (getattr(builtins, each.name) for each in ancestors(symbol) if each.module == "builtins")
    return any(isinstance(each, type) and issubclass(each, BaseException) for each in built_in)


def types_named_in(module: str, node: ast.expr) -> list[Symbol]:
    return [symbol for name in _names_in_type(node) for symbol in _resolve(module, name)]


class _Stripper(ast.NodeTransformer):
    """Strips one definition in place, and notes the names that it takes out."""

    def __init__(self, module: str, statement: ast.stmt) -> None:
        self._module, self._local_imports = module, _imported([statement])
        self._is_in_function = False
        self.type_names: list[str] = []
        self.message_names: set[str] = set()
        self.attributes: set[str] = set()
        self.module_members: dict[str, list[Symbol]] = defaultdict(list)

    def resolve(self, name: str) -> list[Symbol]:
        members = self.module_members.get(name, [])
        if name in self._local_imports:
            return members + [origin for symbol in sorted(self._local_imports[name]) for origin in _origins(symbol)]
        return members + _resolve(self._module, name)

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case) and getattr(node, "body", None) == []:
            node.body = [ast.Pass()]  # type: ignore[union-attr]
        return node

    def visit_Import(self, node: ast.Import) -> None:
        return None

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        return None

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        match node.value:
            case ast.Constant():
                return None
            case ast.Call(func=ast.Attribute(value=ast.Name(id="log"))):
                self.message_names.update(_names_in(node))
                return None
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and any(map(is_exception, self.resolve(node.func.id))):
            self._drop_message(node)
        self.generic_visit(node)
        for position, argument in enumerate(node.args):
            if isinstance(node.func, ast.Name) and _is_text(argument):
                callees = self.resolve(node.func.id)
                if callees and all(_is_only_raised(callee, position) for callee in callees):
                    node.args[position] = ast.Constant("")
        return node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):  # also of a function that makes the exception
            self._drop_message(node.exc)
        return self.generic_visit(node)

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.msg = None
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """`decode.read_frames` becomes `read_frames`, where `decode` is our module. Its `__file__` means all of it."""
        for symbol in self.resolve(node.value.id) if isinstance(node.value, ast.Name) else []:
            if symbol.is_own and not symbol.name:
                self.module_members[node.attr] += _resolve(symbol.module, node.attr) or [symbol]
                return ast.Name(node.attr, node.ctx)
        self.attributes.add(node.attr)
        return self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self._note_types(node.returns)
        node.returns = None
        was_in_function, self._is_in_function = self._is_in_function, True
        self.generic_visit(node)
        self._is_in_function = was_in_function
        return node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        self._note_types(node.annotation)
        node.annotation = None
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        """A field's type stays as text, since it can convert the field's value."""
        self._note_types(node.annotation)
        text = "" if self._is_in_function else ast.unparse(node.annotation).replace("'", "")
        node.annotation = ast.Constant(text)
        return self.generic_visit(node)

    def _drop_message(self, call: ast.Call) -> None:
        self.message_names.update(_names_in(call))
        call.args, call.keywords = [], []

    def _note_types(self, annotation: ast.expr | None) -> None:
        self.type_names += _names_in_type(annotation) if annotation else []


def _is_only_raised(function: Symbol, position: int) -> bool:
    """Whether one of our functions reads its parameter at this position in `raise` statements alone."""
    match source_file(function.module).definitions.get(function.name) if function.is_own else None:
        case [ast.FunctionDef(args=ast.arguments(posonlyargs=[], args=parameters), decorator_list=[]) as definition]:
            if position < len(parameters):
                raises = [node for node in ast.walk(definition) if isinstance(node, ast.Raise)]
                name = parameters[position].arg
                return _names_in(definition).count(name) == sum(_names_in(each).count(name) for each in raises)
    return False


def _blank_message_variables(tree: ast.AST, message_names: set[str]) -> None:
    """Empties the text in variables that only a message reads. The rest stays, since it may have an effect."""
    read = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) if name in message_names - read:
                node.value = _WithoutText().visit(node.value)


class _WithoutText(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Call):  # its arguments are not the message
            return node
        return ast.Constant("") if _is_text(node) else self.generic_visit(node)


def _resolve(module: str, name: str) -> list[Symbol]:
    """Where a global name of one of our modules is defined."""
    source = source_file(module)
    if name in source.definitions:
        return [Symbol(module, name)]
    if name in source.imports:
        return [origin for symbol in sorted(source.imports[name]) for origin in _origins(symbol)]
    return [Symbol("builtins", name)] if hasattr(builtins, name) and not name.startswith("__") else []


def _origins(imported: Symbol) -> list[Symbol]:
    if not imported.is_own or not imported.name:
        return [imported]
    submodule = f"{imported.module}.{imported.name}"
    return [Symbol(submodule)] if module_file(submodule).is_file() else _resolve(imported.module, imported.name)


def _imported(statements: Iterable[ast.stmt]) -> dict[str, set[Symbol]]:
    """By the name that each import binds."""
    names = defaultdict(set)
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        if isinstance(node, ast.Import):
            for alias in node.names:
                bound, symbol = alias.asname or alias.name.partition(".")[0], Symbol(alias.name)
                names[bound].add(symbol if alias.asname or symbol.is_own else Symbol(bound))
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                names[alias.asname or alias.name].add(Symbol(node.module or "", alias.name))
    return dict(names)


def _global_names(scope: symtable.SymbolTable) -> Iterator[str]:
    for symbol in scope.get_symbols():
        # A class's body can read a global before it binds the same name.
        if symbol.is_referenced() and (symbol.is_global() or scope.get_type() != "function"):
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _global_names(inner)


def _names_in(node: ast.AST) -> list[str]:
    return [inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name)]


def _names_in_type(annotation: ast.expr) -> list[str]:
    """Those in quotes too."""
    return re.findall(r"\w+", ast.unparse(annotation))


def _defined_names(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef() | ast.ClassDef():
            return [statement.name]
        case ast.Assign():
            targets = statement.targets
        case ast.AnnAssign() | ast.AugAssign():
            targets = [statement.target]
        case _:
            return []
    nodes = (node for target in targets for node in ast.walk(target))
    return [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _only_imports(statement: ast.stmt) -> bool:
    """As an import does, or `if TYPE_CHECKING:`."""
    if isinstance(statement, ast.If):
        return all(map(_only_imports, [*statement.body, *statement.orelse]))
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
