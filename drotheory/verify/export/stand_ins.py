"""Which part of `standalone` replaces which function, and the text of those parts."""

import ast
import math
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import numpy as np

from drotheory.verify.language import expectations, functions, laws, loewner, relations
from drotheory.verify.language.domains import box, discrete, symmetric
from drotheory.verify.language.domains import laws as every_law

_ROUNDING = "sqrt log log2 log10 log1p exp expm1 sin cos tan sinh cosh tanh hypot pi e"
_SAME_NAMES = (
    (relations, "le lt ge gt eq assume"),
    (functions, "sqrt log exp"),
    (box, "reals vectors matrices"),
    (discrete, "integers choices"),
    (math, f"{_ROUNDING} gamma"),
    (np, f"{_ROUNDING} power mean var std zeros ones eye linspace"),
    (np.linalg, "norm eigvalsh det inv"),
    (symmetric, "symmetric psd"),
    (loewner, "loewner"),
    (every_law, "laws"),
    (laws, "law iid signs subsets"),
    (expectations, "E Pr"),
)
# By identity, since a user's values need be neither hashable nor comparable.
_STAND_INS = {
    id(getattr(module, name)): name for module, names in _SAME_NAMES for name in names.split()
} | {id(float): "exact", id(math.pow): "power", id(math.fabs): "abs", id(math.fsum): "sum"}

#: Stands before the name of a part until the user's own names are all known.
PENDING = "\0"


def stand_in(value: Any) -> str | None:
    return _STAND_INS.get(id(value))


def part(name: str) -> ast.Name:
    return ast.Name(PENDING + name, ast.Load())


def call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(part(name), list(arguments), [])


class _Unannotated(ast.NodeTransformer):
    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)


def unannotated(node: ast.AST) -> Any:
    return _Unannotated().visit(node)


def _all_parts() -> dict[str, ast.stmt]:
    source = files("drotheory.verify.export").joinpath("standalone.py").read_text("utf-8")
    found: dict[str, ast.stmt] = {}
    for node in unannotated(ast.parse(source)).body:
        match node:
            case ast.Import(names=[alias]):
                found[alias.asname or alias.name] = node
            case ast.ImportFrom(module=module, names=aliases):
                found |= {alias.name: ast.ImportFrom(module, [alias], 0) for alias in aliases}
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = node
            case ast.Assign(targets=[ast.Name(id=name)]):
                found[name] = node
    return found


def parts(wanted: Iterable[str]) -> dict[str, ast.stmt]:
    """The named parts and those that they use, in the order of their file."""
    known, used, queue = _all_parts(), set(), list(wanted)
    while queue:
        if (name := queue.pop()) in known and name not in used:
            used.add(name)
            queue += (node.id for node in ast.walk(known[name]) if isinstance(node, ast.Name))
    return {name: node for name, node in known.items() if name in used}
