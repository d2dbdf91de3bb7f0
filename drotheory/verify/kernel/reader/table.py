"""What each function of Python, `math`, NumPy and SciPy means. Any other ends an exact run."""

import builtins
import math
import operator
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial, reduce
from itertools import accumulate
from types import FunctionType
from typing import Any, get_args

import numpy as np

from drotheory.verify.kernel.numbers.real import constant, real
from drotheory.verify.kernel.reader import (
    arrays,
    chances,
    functions,
    hooks,
    laws,
    matrices,
    open_order,
    order_statistics,
    special,
    spectral,
)
from drotheory.verify.kernel.reader.arithmetic import (
    Subscripts,
    absolute,
    apply,
    array,
    checked,
    compare,
    counting_truths,
    invert,
    lifted,
)
from drotheory.verify.kernel.reader.arrays import (
    Analytic,
    Entrywise,
    Operator,
    Test,
    full_like,
    joining,
    making,
    moving,
)
from drotheory.verify.kernel.reader.functions import analytic
from drotheory.verify.kernel.reader.objects import original
from drotheory.verify.language import relations

Function = Callable[..., Any]

#: In place of a meaning: the function is exact as it stands, on whatever an exact run holds.
SAME = object()
#: By the name that a function is imported under. A library is looked at once the user has it.
MEANINGS: dict[str, Any] = {}
#: The floats that libraries give for constants, known by identity.
CONSTANTS = {
    id(x): (x, meaning)
    for module in (math, np)
    for x, meaning in (
        (module.pi, lambda: constant("pi")),
        (module.e, lambda: real(1).exp()),
        (math.tau, lambda: 2 * constant("pi")),
        (np.euler_gamma, lambda: constant("const_euler")),
    )
}


def rows(module: str, same: str = "", /, **meanings: object) -> None:
    named = dict.fromkeys(same.split(), SAME) | meanings
    MEANINGS.update({f"{module}.{name}": meaning for name, meaning in named.items()})


def _numpy(shape: Callable[[Function], Function], names: str) -> None:
    rows("numpy", **{name: shape(getattr(np, name)) for name in names.split()})


_add, _multiply = partial(apply, operator.add), partial(apply, operator.mul)
_OPERATORS = "add sub mul truediv floordiv mod pow matmul and_ or_ xor lshift rshift"
_ANALYTIC = "sqrt exp expm1 log1p sin cos tan sinh cosh tanh"
_INVERSES = "sin cos tan sinh cosh tanh"

_EXACT_BUILTINS = (
    "all any bool chr classmethod dict enumerate filter frozenset iter len list map max min "
    "next object ord property range reversed slice sorted staticmethod super tuple zip"
)
rows(
    "builtins",
    _EXACT_BUILTINS,
    abs=absolute,
    set=open_order.distinct,
    int=functions.whole,
    float=functions.real_number,
    round=functions.rounded,
    sum=lambda xs, start=0: reduce(_add, xs, start),
    pow=lambda a, b, m=None: apply(operator.pow, a, b) if m is None else pow(a, b, m),
    divmod=lambda a, b: (apply(operator.floordiv, a, b), apply(operator.mod, a, b)),
    str=lambda x="": str(hooks.text(x)),
    format=lambda x, form="": format(hooks.text(x), form),
    bin=lambda n: bin(n),
    print=lambda *_, **__: None,
    isinstance=functions.is_instance,
    getattr=partial(functions.asking, getattr, hooks.of),
    hasattr=partial(functions.asking, hasattr, hooks.of),
)
rows("builtins", " ".join(n for n in dir(builtins) if n.endswith(("Error", "Exception", "tion"))))
rows(
    "operator",
    "neg pos not_ truth index",
    abs=absolute,
    **{name: partial(apply, getattr(operator, name)) for name in _OPERATORS.split()},
    **{
        name: partial(compare, getattr(operator, name))
        for name in ["lt", "le", "eq", "ne", "ge", "gt"]
    },
    invert=invert,
    inv=invert,
    itemgetter=lambda i: lambda x: hooks.at(x)[i],
)
rows(
    "itertools",
    "chain combinations combinations_with_replacement compress count cycle dropwhile filterfalse "
    "groupby islice pairwise permutations product repeat starmap takewhile tee zip_longest",
    accumulate=lambda xs, func=_add, *, initial=None: accumulate(xs, func, initial=initial),
)
rows("functools", "partial reduce wraps", cache=functions.cache, lru_cache=functions.cache)
rows("collections", "Counter OrderedDict defaultdict deque namedtuple")
rows("dataclasses", "dataclass field replace")
rows("copy", "copy deepcopy")
rows("bisect", "bisect_left bisect_right insort")
rows("heapq", "heapify heappop heappush nlargest nsmallest")
rows("typing", cast=lambda _, x: x, get_args=lambda x: checked(get_args(original(x))))
rows("fractions", Fraction=functions.ratio)
rows(
    "statistics",
    mean=functions.in_kind_of_data(arrays.mean),
    fmean=lambda xs: arrays.mean(list(xs)),
    median=order_statistics.middle,
    variance=functions.in_kind_of_data(partial(arrays.variance, ddof=1)),
    pvariance=functions.in_kind_of_data(arrays.variance),
    stdev=partial(functions.deviation, 1),
    pstdev=partial(functions.deviation, 0),
)

_OF_ONE: dict[str, Function] = {
    **{name: analytic(name) for name in _ANALYTIC.split()},
    "log2": lambda x: functions.log(x, 2),
    "log10": lambda x: functions.log(x, 10),
    "exp2": lambda x: apply(operator.pow, real(2), x),
    "cbrt": functions.cube_root,
    "fabs": lambda x: lifted(abs(x)),
    "isinf": lambda x: x in (math.inf, -math.inf),
    "isfinite": lambda x: x not in (math.inf, -math.inf),
    "isnan": lambda _: False,
}
rows(
    "math",
    "ceil floor trunc gcd lcm isqrt",
    **{name: functions.on_numbers(f) for name, f in _OF_ONE.items()},
    **{name: analytic(name) for name in ("erf", "erfc", "gamma", "lgamma")},
    **{f"a{name}": analytic(f"arc{name}") for name in _INVERSES.split()},
    **{name: functions.counting(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    log=functions.log,
    pow=lambda a, b: apply(operator.pow, lifted(a), b),
    hypot=lambda *xs: arrays.norm(xs),
    dist=lambda p, q: arrays.norm([apply(operator.sub, *xs) for xs in zip(p, q, strict=True)]),
    fsum=lambda xs: reduce(_add, xs, real(0)),
    prod=lambda xs, start=1: reduce(_multiply, xs, start),
    isclose=functions.are_close,
)

rows(
    "numpy",
    "ndindex",
    **{name: (Test if name.startswith("is") else Analytic)(f) for name, f in _OF_ONE.items()},
    **{f"arc{name}": Analytic(analytic(f"arc{name}")) for name in _INVERSES.split()},
    **{name: Entrywise(functions.keeping_kind(getattr(math, name))) for name in ("floor", "ceil")},
    log=Analytic(functions.log),
    trunc=Entrywise(functions.keeping_kind(math.trunc)),
    rint=Analytic(lambda x: lifted(round(x))),
    round=lambda x, decimals=0: Analytic(lambda y: functions.rounded(y, decimals))(x),
    sign=Entrywise(functions.keeping_kind(lambda x: int(x > 0) - int(x < 0))),
    absolute=moving(np.absolute),
    negative=moving(np.negative),
    square=lambda x: arrays.power(array(x), 2),
    invert=lambda x: invert(array(x)),
    add=Operator(operator.add, 0),
    subtract=Operator(operator.sub),
    multiply=Operator(operator.mul, 1),
    divide=Operator(operator.truediv),
    floor_divide=Operator(operator.floordiv),
    remainder=Operator(operator.mod),
    power=Operator(operator.pow),
    float_power=lambda x, p: arrays.power(lifted(array(x)), p),
    matmul=lambda a, b: apply(operator.matmul, array(a), array(b)),
    maximum=Entrywise(functions.of_one_kind(max), 2),
    minimum=Entrywise(functions.of_one_kind(min), 2),
    gcd=arrays.OfIntegers(math.gcd, 2, 0),
    hypot=Analytic(lambda x, y: arrays.norm([x, y]), 2, 0),
    logaddexp=Analytic(lambda x, y: functions.log(_add(*map(analytic("exp"), (x, y)))), 2),
    logical_and=Test(lambda a, b: bool(a and b), 2, True),
    logical_or=Test(lambda a, b: bool(a or b), 2, False),
    logical_xor=Test(lambda a, b: bool(a) != bool(b), 2, False),
    logical_not=Test(operator.not_),
    isclose=functions.is_close,
    allclose=lambda *given, **named: bool(np.all(functions.is_close(*given, **named))),
    all=moving(lambda x, *rest, **named: x.astype(bool).all(*rest, **named)),
    any=moving(lambda x, *rest, **named: x.astype(bool).any(*rest, **named)),
    argsort=open_order.argsort,
    argpartition=functions.smallest_first,
    dtype=functions.dtype,
    einsum=lambda rule, *xs: moving(partial(np.einsum, rule), len(xs))(*xs),
    array=arrays.new_array,
    asarray=partial(arrays.new_array, copy=False),
    ascontiguousarray=partial(arrays.new_array, copy=False, ndmin=1, order="C"),
    fromiter=lambda xs, dtype: arrays.new_array(list(xs), dtype),
    float64=lambda x: arrays.new_array(x, float, copy=False)[()],
    int64=lambda x: arrays.new_array(x, int, copy=False)[()],
    empty=arrays.unfilled(making(np.zeros)),
    full=arrays.full,
    full_like=full_like,
    zeros_like=lambda x, dtype=None: full_like(x, 0, dtype),
    empty_like=arrays.unfilled(lambda x, dtype=None: full_like(x, 0, dtype)),
    ones_like=lambda x, dtype=None: full_like(x, 1, dtype),
    arange=arrays.arange,
    linspace=arrays.linspace,
    mean=arrays.mean,
    average=arrays.average,
    var=arrays.variance,
    std=lambda *given, **named: arrays.power(arrays.variance(*given, **named), real(1) / 2),
    cov=arrays.covariance,
    fill_diagonal=arrays.fill_diagonal,
    where=lambda test, *xs: moving(partial(np.where, array(test).astype(bool)), 2)(*xs),
    vdot=moving(lambda a, b: np.dot(a.ravel(), b.ravel()), 2),
    vectorize=arrays.vectorised,
    frompyfunc=arrays.giving_objects,
    errstate=lambda **_: nullcontext(),
)
_numpy(making, "zeros ones eye identity tri")
_numpy(joining, "concatenate stack hstack vstack column_stack")
_numpy(partial(moving, data=0), "bincount ix_ indices triu_indices tril_indices diag_indices")
_numpy(
    moving,
    "sum prod cumsum cumprod diff trace max min amax amin ptp argmax argmin sort unique nonzero "
    "flatnonzero argwhere count_nonzero reshape ravel transpose swapaxes moveaxis squeeze "
    "expand_dims atleast_1d atleast_2d broadcast_to flip roll tile repeat resize take "
    "take_along_axis delete split array_split diag diagonal triu tril copy shape ndim size",
)
_numpy(
    partial(moving, data=2),
    "dot inner outer kron tensordot cross convolve polyval append searchsorted isin "
    "array_equal equal not_equal less less_equal greater greater_equal",
)
_numpy(partial(moving, data=3), "clip")
_numpy(partial(moving, data=3, mixes=False), "meshgrid broadcast_arrays")
_LINEAR: dict[str, Function] = {
    "det": matrices.determinant,
    "inv": matrices.inverse,
    "solve": matrices.solve,
    "pinv": matrices.pseudoinverse,
    "svdvals": spectral.singular_values,
}
rows(
    "numpy.linalg",
    **_LINEAR,
    norm=spectral.norm,
    slogdet=matrices.signed_log_determinant,
    matrix_power=matrices.power,
    matrix_rank=matrices.rank,
    multi_dot=matrices.chain,
    cholesky=matrices.cholesky,
    eigvalsh=spectral.eigenvalues,
    eigh=spectral.eigenpairs,
    svd=spectral.decomposition,
    cond=spectral.condition,
    matrix_norm=lambda x, *, keepdims=False, ord="fro": spectral.norm(x, ord, (-2, -1), keepdims),
)
rows(
    "scipy.linalg",
    **_LINEAR,
    norm=lambda a, *rest, **named: spectral.norm(matrices.finite(array(a)), *rest, **named),
    cholesky=lambda a, lower=False: matrices.cholesky(a, upper=not lower),
    eigvalsh=lambda a, *, lower=True: spectral.scipy_eigenpairs(a, lower=lower, eigvals_only=True),
    eigh=spectral.scipy_eigenpairs,
    svd=spectral.decomposition,
    expm=spectral.exponential,
    logm=spectral.logarithm,
    sqrtm=lambda a: spectral.fractional_power(a, real(1) / 2),
    fractional_matrix_power=spectral.fractional_power,
)
for _name in [name for name in MEANINGS if name.startswith("scipy.linalg.")]:
    MEANINGS[_name] = matrices.not_of_truths(MEANINGS[_name])
rows(
    "numpy",
    real=functions.real_part,
    quantile=order_statistics.quantile,
    percentile=order_statistics.percentile,
    median=order_statistics.median,
    partition=order_statistics.partition,
)
for _name in ["sum", "mean", "all", "any", "count_nonzero", "where"]:
    MEANINGS[f"numpy.{_name}"] = counting_truths(MEANINGS[f"numpy.{_name}"])
for _name in ["sum", "prod", "mean", "var", "std", "max", "min", "amax", "amin", "sort"]:
    MEANINGS[f"numpy.{_name}"] = order_statistics.in_any_order(MEANINGS[f"numpy.{_name}"])
MEANINGS["builtins.sum"] = order_statistics.in_any_order(MEANINGS["builtins.sum"])
rows(
    "scipy.special",
    **{
        name: special.on_reals(getattr(special, name))
        for name in ["entr", "expit", "logit", "gamma", "gammaln", "digamma", "ndtr", "ndtri"]
    },
    **{
        name: special.on_reals(getattr(special, name), 2)
        for name in ("xlogy", "rel_entr", "kl_div", "huber")
    },
    **{name: getattr(special, name) for name in ("logsumexp", "softmax", "comb", "factorial")},
    **{name: Analytic(analytic(name)) for name in ("erf", "erfc")},
    xlog1py=special.on_reals(lambda x, y: special.xlogy(x, 1 + y), 2),
    binom=special.on_reals(special.binomial, 2),
    log_expit=special.on_reals(lambda x: special.log(special.expit(x))),
    log_ndtr=special.on_reals(lambda x: special.log(special.ndtr(x))),
    log_softmax=lambda x, axis=None: special.on_reals(special.log)(special.softmax(x, axis)),
)
rows("scipy.stats", entropy=special.entropy, **laws.FAMILIES)
rows("numpy.random", default_rng=functions.Seeded)

_LANGUAGE = relations.__package__
rows(
    f"{_LANGUAGE}.relations",
    "assume invariant step expectation with_probability Comparison",
    use=functions.use,
)
rows(
    f"{_LANGUAGE}.relations",
    **{
        name: functions.relating(getattr(relations, name))
        for name in ["le", "lt", "ge", "gt", "eq"]
    },
)
rows(f"{_LANGUAGE}.functions", **{f: MEANINGS[f"numpy.{f}"] for f in ("sqrt", "exp", "log")})
rows(f"{_LANGUAGE}.copies", "as_it_stands")
rows(f"{_LANGUAGE}.domains.box", "reals vectors matrices")
rows(f"{_LANGUAGE}.domains.symmetric", "symmetric psd")
rows(f"{_LANGUAGE}.loewner", loewner=spectral.loewner)
rows(f"{_LANGUAGE}.domains.classes", "convex smooth")
rows(f"{_LANGUAGE}.domains.discrete", "integers")
rows(f"{_LANGUAGE}.domains.laws", "laws")
rows(f"{_LANGUAGE}.domains.tables", functions=chances.functions)
rows(f"{_LANGUAGE}.laws", **{f: getattr(chances, f) for f in ("law", "iid", "signs", "subsets")})
rows(f"{_LANGUAGE}.expectations", E=chances.E, Pr=chances.Pr)

_AS_METHODS = (
    "sum prod cumsum cumprod trace max min argmax argmin argsort argpartition nonzero "
    "ravel swapaxes squeeze repeat take diagonal dot searchsorted all any mean var "
    "std round"
)
_ONLY_METHODS = "reshape transpose flatten copy tolist item"
arrays.METHODS.update(
    {name: MEANINGS[f"numpy.{name}"] for name in _AS_METHODS.split()},
    **{name: moving(getattr(np.ndarray, name)) for name in _ONLY_METHODS.split()},
    clip=moving(np.ndarray.clip, 3),
    astype=arrays.new_array,
    sort=arrays.sort_in_place,
    fill=lambda x, value: Subscripts(x).__setitem__(..., value),
    conjugate=lambda x: x[()],
    setflags=lambda x, **_: None,
)

_found: dict[int, tuple[Any, Any]] = {}
_waiting = dict(MEANINGS)


def meaning(x: Any) -> Any:
    """The row for a function or a class, or None."""
    if type(x) is FunctionType and "_makes_a_domain" in vars(x):
        return SAME
    if id(x) not in _found:
        for name in [name for name in _waiting if name.rpartition(".")[0] in sys.modules]:
            module, _, last = name.rpartition(".")
            row = _waiting.pop(name)
            if (function := getattr(sys.modules[module], last, None)) is not None:
                _found[id(function)] = (function, row)
    return _found.get(id(x), (None, None))[1]
