"""What each function of Python, `math`, NumPy and SciPy means in a formula."""

import numbers
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.reader import functions
from drotheory.verify.kernel.reader.formula import (
    draws,
    indexing,
    operators,
    products,
    quantifiers,
    relations,
    scene,
    sequences,
    shaping,
    variables,
)
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula import reductions as R
from drotheory.verify.kernel.reader.formula.purity import Pure
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    METHODS,
    PROPERTIES,
    Kind,
    Symbolic,
    Tensor,
    is_infinite,
    is_number,
    quantities,
    tensor,
    whole,
)
from drotheory.verify.kernel.reader.objects import is_twin, original

Function = Callable[..., Any]

#: By the name that a function is imported under.
MEANINGS: dict[str, Pure] = {}


def rows(module: str, /, **meanings: Function) -> None:
    for name, meaning in meanings.items():
        MEANINGS[f"{module}.{name}"] = meaning if type(meaning) is Pure else Pure(meaning)


def meaning(x: Any) -> Pure | None:
    """A library is looked at only once the user has it."""
    for name, found in MEANINGS.items():
        module, _, last = name.rpartition(".")
        if module in sys.modules and getattr(sys.modules[module], last, None) is x:
            return found
    return None


def _one(x: object) -> Tensor:
    if not (is_number(x) or is_infinite(x)) or (x := tensor(x)).shape:
        refuse("this takes one number: use NumPy's function for an array")
    return x


def _on_numbers(function: Function) -> Function:
    return lambda *xs: function(*(shaping.converted(_one(x), Kind.REAL) for x in xs))


def _log(x: object, base: object = None) -> Tensor:
    return E.log(x) if base is None else E.divide(E.log(x), E.log(base))


def _float(x: object = 0) -> Any:
    if type(x) is str and "inf" in x.lower():
        return float(x)
    return x if is_infinite(x) else shaping.converted(_one(x), Kind.REAL)


def _is_finite(x: object) -> bool:
    return not is_infinite(x) and type(_one(x)) is Tensor


def _int(x: object = 0) -> int | Tensor:
    return whole(shaping.converted(_one(x), Kind.WHOLE).at())


def is_instance(x: object, classes: object) -> bool:
    """Whether a number is an int, a float or NumPy's own depends on how it was computed."""
    if isinstance(classes := original(classes), tuple):
        return any(is_instance(x, one) for one in classes)
    if not isinstance(x, Symbolic):
        return functions.is_instance(x, classes)
    if type(x) is Tensor and (is_twin(classes) or classes in (list, tuple, dict, str)):
        return False
    is_known = classes in (np.ndarray, numbers.Real, numbers.Number)
    if not (type(x) is Tensor and (x.shape or x.kind is not Kind.TRUTH) and is_known):
        refuse("this asks for a symbol's type: compare its value instead")
    scene.active.get().note_cells(told=not x.shape)
    return bool(x.shape) == (classes is np.ndarray)


def _ufunc(function: Function, **methods: Function) -> Pure:
    return Pure(lambda a, b: function(a, b), outer=partial(shaping.pairs, function), **methods)


def _operator(name: str) -> Function:
    return {**operators.ARITHMETIC, **operators.ORDER}[name][1]


def _filled(value: int) -> Function:
    return lambda shape, dtype=None: shaping.full(shape, value, float if dtype is None else dtype)


def _stack(parts: object, axis: object = 0) -> Tensor:
    order = list(range(1, count := len((x := tensor(parts)).shape)))
    order.insert(R.position(axis, count), 0)
    return shaping.transpose(x, order)


_OF_ONE: dict[str, Function] = {
    "sqrt": E.sqrt,
    "exp": E.exp,
    "expm1": lambda x: E.subtract(E.exp(x), 1),
    "exp2": lambda x: E.power(shaping.converted(2, Kind.REAL), quantities(x)),
    "log1p": lambda x: E.log(E.add(1, quantities(x))),
    "log2": lambda x: _log(x, 2),
    "log10": lambda x: _log(x, 10),
    "fabs": lambda x: shaping.converted(E.absolute(x), Kind.REAL),
    **{name: partial(E.real, getattr(E, name)) for name in ("cosh", "sinh", "tanh")},
    **{name: E.named(name) for name in ("sin", "cos")},
}
rows(
    "builtins",
    len=sequences.length,
    sum=sequences.total,
    max=partial(sequences.extreme, 1),
    min=partial(sequences.extreme, -1),
    all=partial(sequences.quantified, "all"),
    any=partial(sequences.quantified, "any"),
    zip=sequences.zipped,
    enumerate=sequences.enumerated,
    map=sequences.mapped,
    list=sequences.listed,
    range=sequences.range_of,
    reversed=sequences.backwards,
    abs=lambda x: abs(quantities(x) if type(x) is bool else x),  # type: ignore[arg-type]
    pow=partial(operators.binary, "Pow"),
    float=_float,
    int=_int,
    isinstance=is_instance,
    print=lambda *_, **__: None,
)
rows("fractions", Fraction=lambda a, b=1: E.divide(_one(a), _one(b)))
rows(
    "operator",
    **{
        name: partial(operators.binary, op)
        for op, (name, _) in operators.ARITHMETIC.items()
        if not op.startswith("Bit")
    },
)
rows(
    "math",
    **{name: _on_numbers(f) for name, f in _OF_ONE.items()},
    log=_on_numbers(_log),
    pow=_on_numbers(E.power),
    erf=_on_numbers(E.named("erf")),
    atan=_on_numbers(E.named("atan")),
    hypot=_on_numbers(lambda *xs: R.norm(xs)),
    floor=lambda x: _int(E.floor(_one(x), Kind.WHOLE)),
    ceil=lambda x: _int(E.ceil(_one(x), Kind.WHOLE)),
    fsum=lambda x: _float(sequences.total(x)),
    prod=sequences.product,
    isinf=lambda x: not _is_finite(x),
    isfinite=_is_finite,
)

#: NumPy's functions that are methods of an array too.
_AS_METHODS: dict[str, Function] = {
    "sum": R.total,
    "prod": R.product,
    "max": R.greatest,
    "min": R.least,
    "all": R.every,
    "any": R.some,
    "mean": R.mean,
    "var": R.variance,
    "std": R.deviation,
    "argmax": R.argmax,
    "argmin": R.argmin,
    "cumsum": R.cumsum,
    "cumprod": R.cumprod,
    "dot": products.dot,
    "trace": products.trace,
    "diagonal": products.diagonal,
    "transpose": shaping.transpose,
    "ravel": shaping.ravel,
    "reshape": shaping.reshape,
    "copy": lambda x: shaping.array(x),
    "clip": E.clip,
}
_UFUNCS = {
    "add": "Add", "subtract": "Sub", "multiply": "Mult", "divide": "Div",
    "equal": "Eq", "not_equal": "NotEq", "less": "Lt", "less_equal": "LtE", "greater": "Gt",
    "greater_equal": "GtE",
}  # fmt: skip
rows(
    "numpy",
    **_OF_ONE,
    **_AS_METHODS,
    **{name: _ufunc(_operator(op)) for name, op in _UFUNCS.items()},
    power=_ufunc(partial(E.power, is_numpys=True)),
    maximum=_ufunc(partial(E.extreme, 1)),
    minimum=_ufunc(partial(E.extreme, -1)),
    logaddexp=_ufunc(E.logaddexp),
    logical_and=_ufunc(partial(E.logical, B.both)),
    logical_or=_ufunc(partial(E.logical, B.either)),
    logical_not=lambda x: E.logical(B.negated, x),
    log=E.log,
    arctan=E.named("atan"),
    absolute=E.absolute,
    negative=E.negative,
    sign=E.sign,
    floor=lambda x: shaping.converted(E.floor(x), Kind.REAL),
    ceil=lambda x: shaping.converted(E.ceil(x), Kind.REAL),
    square=lambda x: E.power(quantities(x), 2),
    where=lambda test, a, b: shaping.made(E.where(test, a, b)),
    amax=R.greatest,
    amin=R.least,
    ptp=R.ptp,
    average=R.average,
    count_nonzero=R.count_nonzero,
    cov=products.cov,
    matmul=products.matmul,
    inner=products.inner,
    vdot=products.vdot,
    outer=products.outer,
    einsum=products.einsum,
    diag=products.diag,
    diff=indexing.diff,
    flip=indexing.flip,
    array=shaping.array,
    asarray=shaping.array,
    float64=lambda x: shaping.converted(x, Kind.REAL),
    zeros=_filled(0),
    ones=_filled(1),
    full=shaping.full,
    zeros_like=lambda x, dtype=None: shaping.full_like(x, 0, dtype),
    ones_like=lambda x, dtype=None: shaping.full_like(x, 1, dtype),
    full_like=shaping.full_like,
    arange=shaping.arange,
    eye=shaping.eye,
    identity=lambda n: shaping.eye(n),
    triu=partial(shaping.triangle, B.ge),
    tril=partial(shaping.triangle, B.le),
    expand_dims=shaping.expand_dims,
    concatenate=shaping.concatenate,
    stack=_stack,
    shape=shaping.sizes,
    size=shaping.size,
    ndim=lambda x: len(tensor(x).shape),
    errstate=lambda **_: nullcontext(),
)
rows("numpy.linalg", norm=R.norm)
rows(
    "scipy.special",
    logsumexp=R.logsumexp,
    softmax=R.softmax,
    log_softmax=R.log_softmax,
    expit=partial(E.real, E.expit),
    erf=E.named("erf"),
    xlogy=E.xlogy,
    rel_entr=E.rel_entr,
    entr=E.entr,
    huber=E.huber,
)
METHODS.update(_AS_METHODS, astype=lambda x, dtype: shaping.array(x, dtype), flatten=shaping.ravel)
PROPERTIES.update(
    T=shaping.transpose, shape=shaping.sizes, size=shaping.size, ndim=MEANINGS["numpy.ndim"]
)

_LANGUAGE = "drotheory.verify.language"
rows(
    f"{_LANGUAGE}.relations",
    **{name: relations.relating(getattr(B, name)) for name in ("le", "lt", "ge", "gt", "eq")},
    assume=relations.assume,
    invariant=partial(relations.state, Role.STEP),
    step=partial(relations.state, Role.STEP),
    use=relations.use,
)
rows(f"{_LANGUAGE}.functions", sqrt=E.sqrt, exp=E.exp, log=E.log)
rows(
    f"{_LANGUAGE}.domains.box",
    reals=lambda lo, hi: variables.box((), lo, hi),
    vectors=lambda n, lo, hi, total=None: variables.box((n,), lo, hi, total),
    matrices=lambda rows, columns, lo, hi: variables.box((rows, columns), lo, hi),
)
rows(f"{_LANGUAGE}.domains.symmetric", symmetric=variables.symmetric, psd=variables.psd)
rows(
    f"{_LANGUAGE}.domains.discrete",
    integers=lambda lo, hi: variables.box((), lo, hi, is_whole=True),
    choices=variables.choices,
)
rows(
    "drotheory.verify",
    laws=variables.laws,
    functions=variables.functions,
    law=draws.law,
    iid=draws.iid,
    signs=draws.signs,
    subsets=draws.subsets,
    E=draws.expectation,
    Pr=draws.probability,
    forall=quantifiers.forall,
)
