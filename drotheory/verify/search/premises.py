"""A body run on floats so that a broken premise says how far it is from holding."""

import ast
import itertools
import operator
from contextvars import ContextVar
from fractions import Fraction
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from drotheory.verify.kernel.reader.source import Change, recompiled

SIGNS = {ast.Eq: "eq", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
#: Floats this close meet an equality. Only the search takes their word for it.
ROUNDING = 1e-14


class Miss(NamedTuple):
    """A comparison that failed within `assume`."""

    #: Its place in the source.
    where: str
    #: Left minus right.
    residual: float
    is_equality: bool


#: The latest comparison of real numbers that failed.
latest: ContextVar[Miss | None] = ContextVar("miss", default=None)


def hook(module: str, name: str, *arguments: ast.expr) -> ast.Call:
    """The function keeps its own globals, so it finds the module by an import."""
    found = ast.parse(f"__import__({module!r}, fromlist='.').{name}", mode="eval").body
    return ast.Call(found, list(arguments), [])


def is_assume(node: ast.Call) -> bool:
    return getattr(node.func, "attr", getattr(node.func, "id", None)) == "assume"


class Comparisons(ast.NodeTransformer):
    def __init__(self, _: list[str]) -> None:
        self._depth = 0

    def visit_Call(self, node: ast.Call) -> ast.expr:
        is_premise = is_assume(node)
        self._depth += is_premise
        self.generic_visit(node)
        self._depth -= is_premise
        if not is_premise and isinstance(node.func, ast.Name):
            node.func = hook(__name__, "measuring", node.func, ast.Name("__name__", ast.Load()))
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        if not self._depth or not all(type(op) in SIGNS for op in node.ops):
            return node
        signs = ast.Constant(" ".join(SIGNS[type(op)] for op in node.ops))
        where = ast.Constant(f"{node.lineno}:{node.col_offset}")
        return hook(__name__, "compare", where, signs, node.left, *node.comparators)


def measuring(f: Any, module: str | None = None) -> Any:
    """A function that measures its premises, as do the helpers that it calls in its own module."""
    return rewritten(f, Comparisons, module)


def rewritten(f: Any, change: Change, module: str | None) -> Any:
    if isinstance(f, MethodType):
        return MethodType(rewritten(f.__func__, change, module), f.__self__)
    if hasattr(f, "with_body"):
        return f.with_body(lambda body: rewritten(body, change, None))
    if not isinstance(f, FunctionType) or module not in (None, f.__globals__.get("__name__")):
        return f
    if (code := recompiled(f.__code__, f.__code__.co_filename, change)) is None:
        return f
    twin = FunctionType(code, f.__globals__, None, f.__defaults__, f.__closure__)
    twin.__kwdefaults__ = f.__kwdefaults__
    return twin


def compare(where: str, signs: str, *sides: Any) -> Any:
    for sign, (a, b) in zip(signs.split(), itertools.pairwise(sides), strict=True):
        holds = getattr(operator, sign)(a, b)
        if not _are_reals(a, b) or holds:
            if len(sides) > 2 and not holds:
                return holds
            continue
        if sign == "eq" and abs(a - b) <= ROUNDING * max(abs(a), abs(b), 1.0):
            holds = True
            continue
        latest.set(Miss(where, a - b, sign == "eq"))
        return holds
    return holds


def _are_reals(a: Any, b: Any) -> bool:
    """Whether both are single numbers, and one of them can move continuously."""
    numbers = all(isinstance(x, int | float | Fraction) for x in (a, b))
    return numbers and any(isinstance(x, float) for x in (a, b))
