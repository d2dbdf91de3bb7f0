"""Python's operators, by the names that `ast` has for them."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.numbers.real import Real
from drotheory.verify.kernel.reader import hooks as exact
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula import products
from drotheory.verify.kernel.reader.formula.constants import from_exact
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Symbolic,
    Tensor,
    is_infinite,
    is_number,
    quantities,
    tensor,
)
from drotheory.verify.kernel.reader.objects import is_twin

Binary = Callable[[Any, Any], Any]

#: The name of each one's method, and its meaning.
ARITHMETIC: dict[str, tuple[str, Binary]] = {
    "Add": ("add", E.add),
    "Sub": ("sub", E.subtract),
    "Mult": ("mul", E.multiply),
    "Div": ("truediv", E.divide),
    "Pow": ("pow", E.power),
    "FloorDiv": ("floordiv", E.floor_divide),
    "Mod": ("mod", E.remainder),
    "MatMult": ("matmul", products.matmul),
    "BitAnd": ("and", E.both),
    "BitOr": ("or", partial(E.bitwise, B.either)),
    "BitXor": ("xor", partial(E.bitwise, E.either_but_not_both)),
}
ORDER: dict[str, tuple[str, Binary]] = {
    "Eq": ("eq", partial(E.compare, B.eq)),
    "NotEq": ("ne", partial(E.compare, E.unequal)),
    "Lt": ("lt", partial(E.compare, B.lt)),
    "LtE": ("le", partial(E.compare, B.le)),
    "Gt": ("gt", partial(E.compare, B.gt)),
    "GtE": ("ge", partial(E.compare, B.ge)),
}


def _of_tensors(meaning: Binary, a: object, b: object) -> Any:
    for x, other in ((a, b), (b, a)):
        is_array = type(other) is Tensor and other.shape
        if not (is_number(x) or is_infinite(x) or is_array):
            refuse("only an array takes a list entry by entry: make it one with np.array")
    return meaning(a, b)


def binary(name: str, a: object, b: object) -> Any:
    if type(a) is bool is type(b) and not name.startswith("Bit"):
        E.operands(a, b)
    if type(a) is int is type(b) and (name == "Div" or (name == "Pow" and b < 0)):
        a = tensor(a)
    if is_twin(type(a)) or not (isinstance(a, Symbolic) or isinstance(b, Symbolic)):
        found = exact.binary(name, a, b)
        return from_exact(found) if type(found) is Real else found
    if name not in ARITHMETIC:
        refuse("shifts have no formula: multiply by a power of 2")
    return _of_tensors(ARITHMETIC[name][1], a, b)


def compare(name: str, a: object, b: object) -> Any:
    if not (isinstance(a, Symbolic) or isinstance(b, Symbolic)):
        return exact.compare(name, a, b)
    if name in ("Is", "IsNot"):
        if a is not None and b is not None:
            refuse("`is` asks for an identity: write ==")
        return name == "IsNot"
    if name in ("In", "NotIn"):
        return exact.compare(name, a, b)
    for x, other in ((a, b), (b, a)):
        is_scalar = type(x) is Tensor and not x.shape
        if is_scalar and type(other) in (str, type(None)) and name in ("Eq", "NotEq"):
            return name == "NotEq"
    return _of_tensors(ORDER[name][1], a, b)


def invert(x: Any) -> Any:
    if type(x) is bool or (type(x) is Tensor and not x.shape):
        refuse("~ of one truth is -2 in Python and False in NumPy: write `not`")
    return E.bitwise(B.negated, x) if type(x) is Tensor else operator.invert(x)


def _method(function: Callable[..., object], *first: object, is_reflected: bool = False) -> Any:
    return lambda *xs: function(*first, *(xs[::-1] if is_reflected else xs))


# What is not rewritten, such as `sorted` or a chain of comparisons, comes by these.
for _name, (_dunder, _) in ARITHMETIC.items():
    setattr(Tensor, f"__{_dunder}__", _method(binary, _name))
    setattr(
        Tensor, f"__r{_dunder}__", _method(_of_tensors, ARITHMETIC[_name][1], is_reflected=True)
    )
for _name, (_dunder, _) in ORDER.items():
    setattr(Tensor, f"__{_dunder}__", _method(compare, _name))
for _dunder, _function in (("neg", E.negative), ("pos", quantities), ("abs", E.absolute)):
    setattr(Tensor, f"__{_dunder}__", _method(_function))
