"""A user's functions and constants, copied so that they run without drotheory and do not round."""

import ast
import builtins
import linecache
import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from types import FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

from drotheory.verify.export.stand_ins import call, part, stand_in, unannotated
from drotheory.verify.kernel.reader.source import global_names
from drotheory.verify.language import blame
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.ends import given
from drotheory.verify.language.errors import ExportError
from drotheory.verify.language.laws import Law


def _is_portable(module: str | None) -> bool:
    return (module or "").split(".")[0] in {"numpy", *sys.stdlib_module_names} - {"__main__"}


def _refusal(name: str, module: str) -> ExportError:
    if module.split(".")[0] == "drotheory":
        return ExportError(
            f"it uses {name}, which is part of drotheory. Write that step out in the claim's "
            "file, or re-check the witness with `drotheory recertify`"
        )
    return ExportError(
        f"it uses {name}, from {module}. A script can hold functions, numbers and arrays, "
        "and import NumPy and the standard library"
    )


def fraction(x: Fraction) -> ast.expr:
    terms = (x.numerator, x.denominator)[: 1 + (x.denominator != 1)]
    return call("Fraction", *(ast.Constant(int(n)) for n in terms))


class Transcript:
    """The definitions of a script, each after those that it needs.

    A `plain` one leaves `**`, `max` and `min` as they are: it reads better, and may need no mpmath.
    """

    def __init__(self, home: str, reserved: Iterable[str], *, plain: bool) -> None:
        self.home, self.plain = home, plain
        self.statements: list[ast.stmt] = []
        self._values: dict[str, Any] = dict.fromkeys(reserved, object())

    def name(self, name: str, value: Any, scope: "_Scope | None" = None) -> ast.Name:
        """Define `value` under `name`, or under a name like it if that is taken."""
        given = name
        while self._values.get(name, value) is not value:
            name += "_"
        if name not in self._values:
            self._values[name] = value
            try:
                self.statements.append(self._definition(name, value, given, scope))
            except ExportError:
                del self._values[name]
                raise
        return ast.Name(name, ast.Load())

    def _definition(self, name: str, value: Any, given: str, scope: "_Scope | None") -> ast.stmt:
        if isinstance(value, Claim):
            value = value.body.function
        if hasattr(value, "cache_info"):
            value = value.__wrapped__
        if self.is_copied(value):
            return self._function(name, value)
        if isinstance(value, ModuleType):
            if not _is_portable(value.__name__):
                raise _refusal(given, value.__name__)
            return ast.Import([ast.alias(value.__name__, None if name == value.__name__ else name)])
        if callable(value):
            return _imported(name, value, given)
        computed = scope and isinstance(value, float) and scope.assigned(given)
        return ast.Assign([ast.Name(name, ast.Store())], computed or self.literal(value), lineno=0)

    def is_copied(self, value: Any) -> bool:
        if not isinstance(value, FunctionType):
            return False
        return value.__code__.co_filename == self.home or blame.is_users(value.__code__.co_filename)

    def _function(self, name: str, function: FunctionType) -> ast.stmt:
        node = blame.definition(function.__code__)
        if node is None:
            raise ExportError(f"the source of {name} is not known. Put it in a file or a notebook")
        body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
        scope, arguments = _Scope(self, function), unannotated(node.args)
        # Defaults were computed where the function was defined, so their values are copied.
        arguments.defaults = [self.literal(x) for x in function.__defaults__ or ()]
        named = function.__kwdefaults__ or {}
        arguments.kw_defaults = [
            self.literal(named[a.arg]) if a.arg in named else None for a in arguments.kwonlyargs
        ]
        copy: Any = ast.parse("def f(): ...").body[0]
        copy.name, copy.args = name, arguments
        copy.body = [scope.visit(unannotated(statement)) for statement in body]
        return copy  # type: ignore[no-any-return]

    def literal(self, x: Any) -> ast.expr:
        """An expression for a value. A float is read as the simple fraction that rounds to it."""
        if name := stand_in(x):
            return part(name)
        if isinstance(x, np.generic):
            x = x.item()
        match x:
            case None | int() | str():
                return ast.Constant(x)
            case float() if math.isinf(x):
                infinity = ast.Attribute(part("math"), "inf", ast.Load())
                return infinity if x > 0 else ast.UnaryOp(ast.USub(), infinity)
            case float() if math.isfinite(x):
                return fraction(given(x))
            case Fraction():
                return fraction(x)
            case np.ndarray():
                array = ast.Attribute(part("np"), "array", ast.Load())
                return ast.Call(array, [self.literal(x.tolist())], [])
        return self._compound(x)

    def _compound(self, x: Any) -> ast.expr:
        if isinstance(x, Law):
            make, arguments = x.declaration()
            return ast.Call(self.literal(make), list(map(self.literal, arguments)), [])
        if type(x) in (list, tuple):
            return (ast.List if type(x) is list else ast.Tuple)(list(map(self.literal, x)))
        if type(x) in (dict, MappingProxyType):
            return ast.Dict(list(map(self.literal, x)), list(map(self.literal, x.values())))
        if type(x) is range:
            return ast.parse(repr(x), mode="eval").body
        if callable(x) and hasattr(x, "__name__"):
            return self.name(x.__name__ if x.__name__.isidentifier() else "function", x)
        raise _refusal(f"a {type(x).__name__}", type(x).__module__)


def _imported(name: str, value: Any, given: str) -> ast.stmt:
    module = getattr(value, "__module__", None) or type(value).__module__
    module = module.removeprefix("_") if module.removeprefix("_") in sys.modules else module
    own = getattr(value, "__name__", "")
    if isinstance(value, np.ufunc) and not hasattr(np, own):  # SciPy's do not name their module
        module = "another library" if module == "numpy" else module
    if not _is_portable(module) or getattr(sys.modules.get(module), own, None) is not value:
        raise _refusal(given, module)
    return ast.ImportFrom(module, [ast.alias(own, None if own == name else name)], 0)


class _Scope(ast.NodeTransformer):
    """Rewrites one function's code, and defines each name that it takes from outside."""

    def __init__(self, transcript: Transcript, function: FunctionType) -> None:
        self._transcript, self._function = transcript, function
        code, everything = function.__code__, vars(builtins) | function.__globals__
        names = global_names(code) & everything.keys()
        self._outer: dict[str, Any] = {name: everything[name] for name in names}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # an empty cell
                self._outer[name] = cell.cell_contents

    def assigned(self, name: str) -> ast.expr | None:
        """The expression that a global float was computed from, if its file has only one."""
        code = self._function.__code__
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        writes = [node for node in names if node.id == name and isinstance(node.ctx, ast.Store)]
        for node in tree.body:
            if isinstance(node, ast.Assign) and node.targets == writes:
                top = _Scope(self._transcript, self._function)
                top._outer = vars(builtins) | self._function.__globals__
                with suppress(ExportError):  # then its value is copied
                    return None if name in code.co_freevars else top.visit(node.value)
        return None

    def _resolved(self, node: ast.expr) -> list[Any]:
        """What a name or a module's attribute stands for, in a list that is empty for a local."""
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            return [self._outer[node.id]] if node.id in self._outer else []
        if isinstance(node, ast.Attribute):
            modules = (x for x in self._resolved(node.value) if isinstance(x, ModuleType))
            return [getattr(x, node.attr) for x in modules if hasattr(x, node.attr)]
        return []

    def visit_Name(self, node: ast.Name) -> ast.AST:
        for value in self._resolved(node):
            if name := stand_in(value):
                return part(name)
            if (value is max or value is min) and not self._transcript.plain:
                return part("greatest" if value is max else "least")
            if value is not vars(builtins).get(node.id, node):
                return self._transcript.name(node.id, value, self)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        for value in self._resolved(node):
            [module] = self._resolved(node.value)
            if name := stand_in(value):
                return part(name)
            if not _is_portable(module.__name__):
                if not blame.is_users(getattr(module, "__file__", None) or "<frozen>"):
                    raise _refusal(ast.unparse(node), module.__name__)
                return self._transcript.name(ast.unparse(node).replace(".", "_"), value)
        return self.generic_visit(node)

    def visit_Import(self, node: ast.Import | ast.ImportFrom) -> ast.AST:
        for module in [node.module or "."] if isinstance(node, ast.ImportFrom) else node.names:
            if not _is_portable(name := getattr(module, "name", str(module))):
                raise _refusal(f"`{ast.unparse(node)}`", name)
        return node

    visit_ImportFrom = visit_Import

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, float) and math.isfinite(node.value):
            return call("Fraction", ast.Constant(repr(node.value)))
        return node

    def visit_keyword(self, node: ast.keyword) -> ast.AST:
        values = self._resolved(node.value) if node.arg == "dtype" else []
        if any(x is float or x is np.float64 for x in values):
            return ast.keyword(node.arg, ast.Name("object", ast.Load()))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name("float"), args=[ast.Constant(value=str(text))]):
                return self._transcript.literal(float(text))
            case ast.Call(func=ast.Attribute(array, "mean" | "var" | "std" as method)):
                if not self._resolved(node.func):
                    node.func, node.args = part(method), [array, *node.args]
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div) and not _is_fraction(node.left):
            if isinstance(node.left, ast.Constant):
                node.left = _exact(node.left)
            else:
                node.right = _exact(node.right)
        elif isinstance(node.op, ast.Pow) and not _is_small(node.right):
            if not self._transcript.plain:
                return call("power", node.left, node.right)
            node.left = node.left if _counts(node) else _exact(node.left)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            node.value = _exact(node.value)
        return node


def _is_small(exponent: ast.expr) -> bool:
    return isinstance(exponent, ast.Constant) and exponent.value in range(100)


def _counts(power: ast.BinOp) -> bool:
    """Whether a power such as 2**n may be wanted as a whole number, for `range` or an index."""
    may_be_negative = any(isinstance(node, ast.USub) for node in ast.walk(power.right))
    return isinstance(power.left, ast.Constant) and not may_be_negative


def _is_fraction(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and ast.dump(node.func) == ast.dump(part("Fraction"))


def _exact(node: ast.expr) -> ast.expr:
    if _is_fraction(node):
        return node
    return call("Fraction" if isinstance(node, ast.Constant) else "exact", node)
