"""What rewritten code calls, when it is read as a formula."""

from typing import Any, NoReturn

from drotheory.verify.kernel.reader import hooks as exact
from drotheory.verify.kernel.reader.formula import indexing, scene, sequences
from drotheory.verify.kernel.reader.formula.constants import from_exact
from drotheory.verify.kernel.reader.formula.loops import Loop
from drotheory.verify.kernel.reader.formula.operators import ARITHMETIC, binary, compare, invert
from drotheory.verify.kernel.reader.formula.purity import effect, given, seen
from drotheory.verify.kernel.reader.formula.sequences import each
from drotheory.verify.kernel.reader.formula.tensor import Symbolic, Tensor, is_number
from drotheory.verify.kernel.reader.formula.values import Items
from drotheory.verify.kernel.reader.hooks import manager, of, refuse, step, text

__all__ = [
    "Loop", "binary", "compare", "each", "effect", "given", "invert", "manager", "of", "refuse",
    "seen", "step", "text",
]  # fmt: skip

Unbound = NameError
_IN_PLACE = "changing an array in place has no formula: write x = x + y, or np.where"


def decimal(written: str, value: str) -> Any:
    return from_exact(exact.decimal(written, value))


def distinct(_: Any) -> NoReturn:
    refuse("a set has no formula: use a tuple")


def update(name: str, a: object, b: object) -> Any:
    if type(a) is Tensor and not a.shape:
        scene.active.get().note_cells(told=True)
    elif isinstance(a, Symbolic):
        refuse(_IN_PLACE)
    elif name in ARITHMETIC and (in_place := getattr(type(a), f"__i{ARITHMETIC[name][0]}__", None)):
        effect()
        if isinstance(b, Symbolic) and isinstance(a, list):
            refuse(_IN_PLACE)
        if (changed := in_place(a, b)) is not NotImplemented:
            return changed
    elif name not in ARITHMETIC and not is_number(a):
        refuse("shifts have no formula: multiply by a power of 2")
    return binary(name, a, b)


class _Subscripts:
    def __init__(self, x: Any) -> None:
        self._of = x

    def __getitem__(self, subscript: Any) -> Any:
        x = self._of
        if type(x) is Tensor:
            return indexing.subscripted(x, subscript)
        if type(x) is not Items and type(subscript) is Tensor and subscript.constant is None:
            if not all(is_number(part) for part in x):
                refuse("only a list of numbers or arrays has a formula at a symbolic index")
            x = sequences.items(x)
        return sequences.subscripted(x, subscript) if type(x) is Items else x[subscript]


def at(x: Any) -> Any:
    return _Subscripts(x) if type(x) in (Tensor, Items, list, tuple, range) else x


def changing(x: Any) -> Any:
    effect()
    return refuse(_IN_PLACE) if isinstance(x, Symbolic) else x


def settable(x: Any) -> Any:
    effect()
    return refuse(_IN_PLACE) if isinstance(x, Symbolic) else exact.settable(x)


def matched(x: Any) -> Any:
    """`match` asks for a type, which symbols cannot answer."""
    if isinstance(x, tuple | list):
        for part in x:
            matched(part)
    elif isinstance(x, Symbolic):
        refuse("`match` on a symbol has no formula: write `if`")
    return x
