"""Every row of the reader's tables gives what its library does, in value and in kind, or refuses.

A case is a call, `lambda f: ...`, or a tuple of arguments. A row must agree in at least one.
"""

import copy
import importlib
import itertools
import math
import warnings
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import pytest

from drotheory import verify as v
from drotheory.verify.kernel.numbers.real import Real
from drotheory.verify.kernel.numbers.run import Run, Unread
from drotheory.verify.kernel.reader import arrays, laws, order_statistics, table
from drotheory.verify.kernel.reader.chances import ExactLaw
from drotheory.verify.kernel.reader.state import State
from drotheory.verify.kernel.reader.world import World
from drotheory.verify.language.errors import TooLong, Undecided, Unprovable
from drotheory.verify.language.laws import Law
from drotheory.verify.language.relations import Comparison

INF, LANGUAGE = math.inf, "drotheory.verify.language"
X, N = np.array([0.75, -0.25, 2.5, 0.75]), np.array([3, 0, -2, 3])
P, B = np.array([0.25, 0, 0.5, 0.25]), np.array([True, False, True, True])
A, W = np.array([[2, 0.5], [0.5, 1]]), np.array([[1, -2, 0.5, 3], [0, 4, -1.5, 3]])
K, FAR, NONE = np.array([[1, 2], [3, -4]]), np.array([1.5, INF, -INF, 0]), np.zeros(0)

NUMBERS = [0.0, 0.5, 1.0, -1.0, 2.5, -1.5, 0, 1, 3, -2, True, False, INF, -INF]
FEW = [0.0, 0.5, 2.0, -1.5, 0, 3, -2, True, INF, -INF]
ARRAYS = [X, N, P, B, A, W, K, FAR, NONE, X[:1], K > 1, np.array(0.5), [1, 0.5], [True, 2], []]
SOME = [X, N, B, A, FAR, NONE, [1, 0.5, 2, 3], 2, 0.5]
SQUARES = [A, K, -A, np.ones((2, 2)), np.zeros((2, 2)), np.array([[4.0]]), np.eye(2) > 0]
LISTS = [[3, 1, 2], [1, 2], [0.5, 2, -1.5, 2], [True, True], [2.5], [], [1.0, INF]]

CASES = defaultdict(list)


def cases(module, names, *calls):
    for name in names.split():
        CASES[f"{module}.{name}"] += calls


def each(*pools):
    return itertools.product(*pools)


ONE, TWO = [*each(NUMBERS)], [*each(FEW, FEW)]
OF_ARRAY, OF_ARRAYS = [*each(ARRAYS)], [*each(SOME, SOME)]
ALONG = [*each([W, K, K > 1, np.zeros((0, 2))], [0, -1])]
KEEPING = [lambda f: f(W, axis=1, keepdims=True), lambda f: f(W, axis=(0, 1))]
ANALYTIC = "sqrt exp expm1 log1p sin cos tan sinh cosh tanh log2 log10 exp2 cbrt fabs log "
ANALYTIC += "isinf isfinite isnan"

cases("builtins", "abs int float round str format bin", *ONE, ("12",), ("-inf",))
cases("builtins", "round", *each([2.5, 0.125, 25, -35], [0, 2, -1]))
cases("builtins", "pow divmod", *TWO, (3, 4, 5))
cases("builtins", "sum", *each(LISTS), (X, 1), (W,), (B,))
cases("builtins", "set", lambda f: sorted(f([1, 2, 1.0, 0.5])), lambda f: len(f([0.5, 1 / 2])))
cases("builtins", "print", ("",))
cases("builtins", "isinstance", *each([X, [1], 1, 0.5, "a"], [np.ndarray, list, str, int, float]))
cases("builtins", "getattr hasattr", (W, "shape"), ([1], "nothing"), ((1,), "shape", 2))
cases("builtins", "hasattr", ([1], "append"))
cases("operator", "abs invert inv", *each([0.5, -2, INF, N, B]))
BINARY = "add sub mul truediv floordiv mod pow matmul and_ or_ xor lshift rshift lt le eq ne ge gt"
cases("operator", BINARY, *TWO, *OF_ARRAYS)
cases("operator", "itemgetter", lambda f: f(1)(X), lambda f: f(-1)([1, 2]), lambda f: f(B)(X))
cases("itertools", "accumulate", *each(LISTS), (X, max), lambda f: f(N, initial=0.5))
cases("functools", "cache lru_cache", lambda f: [*map(f(lambda x: x / 2), (1, 3, 1))])
cases("typing", "cast", (int, 0.5))
cases("typing", "get_args", (list,))
cases("fractions", "Fraction", (1, 3), (1, 0), (0.5,), ("0.1",), (INF,), ())
cases("statistics", "mean fmean median variance pvariance stdev pstdev", *each(LISTS), (X,), (N,))

cases("math", f"{ANALYTIC} erf erfc gamma lgamma factorial", *ONE)
cases("math", "asin acos atan asinh acosh atanh", *ONE)
cases("math", "comb perm log pow hypot isclose", *TWO)
cases("math", "isclose", (1, 1 + 2**-40), lambda f: f(1, 1.5, rel_tol=0.25, abs_tol=0.5))
cases("math", "dist", *each(LISTS, LISTS))
cases("math", "fsum prod", *each(LISTS))

cases("numpy", f"{ANALYTIC} arcsin arccos arctan arcsinh arccosh arctanh", *ONE, *OF_ARRAY)
UNARY = "floor ceil trunc rint round sign absolute negative square invert logical_not real"
cases("numpy", f"{UNARY} int64 array asarray ascontiguousarray copy", *ONE, *OF_ARRAY)
# Whether float64 of an array with one entry is a number depends on NumPy's version.
cases("numpy", "float64", *ONE, *(case for case in OF_ARRAY if np.shape(case[0]) != (1,)))
cases("numpy", "round", *each([X, 25 * N], [1, -1]))
UFUNCS = "add subtract multiply divide floor_divide remainder power maximum minimum gcd hypot "
UFUNCS += "logaddexp logical_and logical_or logical_xor"
cases("numpy", f"{UFUNCS} float_power isclose allclose", *TWO, *OF_ARRAYS)
for x in (X, N, B, W, NONE):
    cases("numpy", UFUNCS, lambda f, x=x: f.reduce(x), lambda f, x=x: f.accumulate(x))
    cases("numpy", UFUNCS, lambda f, x=x: f.outer(x, N), lambda f, x=x: f.reduceat(x, [0, 1]))
cases("numpy", UFUNCS, lambda f: (y := P + 1, f.at(y, [0, 0, 2], 2))[0])
FOLDS = "sum prod max min amax amin ptp mean var std all any count_nonzero median"
cases("numpy", FOLDS, *OF_ARRAY, *ALONG, *KEEPING)
cases("numpy", "cumsum cumprod argmax argmin sort average flip", *OF_ARRAY, *ALONG)
cases("numpy", "var std", lambda f: f(X, ddof=1), lambda f: f(X[:1], ddof=1))
cases("numpy", "average", *each([X, W], [-1], [P, N, 0 * P]))
cases("numpy", "argsort", (X[:3],), (W, 0), (NONE,), (FAR,), lambda f: f(X, kind="stable"))
cases("numpy", "partition", lambda f: f(X, 1)[1], lambda f: f(N, 2)[2:].sum())
SHAPING = "diff trace unique nonzero flatnonzero argwhere ravel transpose squeeze atleast_1d "
SHAPING += "atleast_2d diag diagonal triu tril shape ndim size zeros_like ones_like cov bincount"
cases("numpy", SHAPING, *OF_ARRAY, (abs(N),))
cases("numpy", "diff", (X, 2), lambda f: f(N, prepend=0.5), lambda f: f(B, append=1))
cases("numpy", "unique", lambda f: f(X, return_counts=True, return_inverse=True))
cases("numpy", "cov", (X, P), (W, X), (W, None, False), (X, None, True, True))
cases("numpy", "reshape expand_dims broadcast_to roll tile repeat", *each(SOME, [1, -1, (2, 4)]))
cases("numpy", "resize take delete split array_split", *each(SOME[:6], [0, 2, 5, [1, 3]]))
cases("numpy", "swapaxes moveaxis", (W, 0, 1), (K > 1, -1, 0))
cases("numpy", "take_along_axis", (W, np.array([[0], [3]]), 1))
PAIRED = "dot vdot inner outer kron matmul convolve polyval append isin array_equal equal "
PAIRED += "not_equal less less_equal greater greater_equal meshgrid broadcast_arrays"
cases("numpy", PAIRED, *OF_ARRAYS)
cases("numpy", "tensordot", (A, K), (A, W, 1), (B, B, 1))
cases("numpy", "cross", (X[:3], N[:3]), (N[:3], N[1:]))
cases("numpy", "searchsorted", *each([np.sort(X), NONE], [0.75, N, INF], ["left", "right"]))
cases("numpy", "clip", *each([X, N, B, FAR], [0, 0.5, None], [1, -1, INF]))
cases("numpy", "where", (B,), (X,), *each([B, N], [X, 1, True], [N, 0.5, INF, False]))
cases("numpy", "einsum", ("i,i", X, N), ("ij->j", W), ("ii", K), ("i,i", B, B), ("i->", B))
cases("numpy", "concatenate stack hstack vstack column_stack", *each(OF_ARRAYS))
TYPES = [int, float, bool, np.uint8, np.int32, np.float32]
cases("numpy", "array asarray zeros_like ones_like fromiter", *each([X, N, B, FAR], TYPES))
cases("numpy", "zeros ones identity", *each([0, 2, (1, 2)]), *each([2], TYPES))
cases("numpy", "eye tri triu_indices tril_indices diag_indices", (0,), (3,), (2, 3), (3, 2, 1))
cases("numpy", "indices", ((2, 3),))
cases("numpy", "ix_", ([0, 1], N), (B,))
cases("numpy", "full", *each([2, (2, 4)], [*FEW, X]))
cases("numpy", "full_like", *each([X, N, B, NONE], FEW))
cases("numpy", "arange", *ONE, *each([0, 0.5, 3], [2, -1.0], [1, 0.25, -1, 0]))
cases("numpy", "linspace", *each([0, X], [1, -0.5], [0, 1, 3, -1], [True, False]))
cases("numpy", "fill_diagonal", lambda f: (y := 1 * W, f(y, 0.5))[0])
cases("numpy", "dtype", lambda f: np.ones(2, f(int)), lambda f: np.ones(2, f("float64")))
cases("numpy", "vectorize", lambda f: f(lambda x: x / 2)(N), lambda f: f(abs, [float])(N))
cases("numpy", "frompyfunc", lambda f: f(max, 2, 1)(X, P).astype(float))
for method in order_statistics._POSITIONS:
    for x, q in each([X, N, FAR, X[:1]], [0.0, 0.375, 0.5, 1.0, 1.5]):
        cases("numpy", "quantile", lambda f, x=x, q=q, method=method: f(x, q, method=method))
cases("numpy", "percentile", *each([X, N, W, FAR], [0, 37.5, [50, 100]]))


def quietly(errstate):
    with errstate(all="ignore"):
        return X / 2


cases("numpy", "errstate", quietly)
DRAWS = [lambda f: f(1).random(2), lambda f: f(2).standard_normal(), lambda f: f(3).integers(9)]
DRAWS += [lambda f: f(4).permutation(X), lambda f: f(5).choice(X, 2), lambda f: f(6).permuted(N)]
cases("numpy.random", "default_rng", *DRAWS)

for module in ("numpy.linalg", "scipy.linalg"):
    cases(module, "det inv pinv svdvals eigvalsh cholesky", *each(SQUARES), (W,))
    cases(module, "solve", *each(SQUARES, [X[:2], W]))
    cases(module, "norm", *each([X, N, W, FAR], [None, 0, 1, 2, 3, -1, INF, -INF, "fro", "nuc"]))
    cases(module, "eigh", lambda f: f(A)[0], lambda f: f(K)[1] ** 2)
    cases(module, "svd", lambda f: f(W)[1], lambda f: f(K, compute_uv=False))
cases("numpy.linalg", "slogdet matrix_rank matrix_norm", *each(SQUARES), (W,))
cases("numpy.linalg", "cond", (A,), (K,), (W,), (np.diag([1.0, 0]),))
cases("numpy.linalg", "matrix_power", *each(SQUARES, [0, 1, 3, -2]))
cases("numpy.linalg", "multi_dot", ([X[:2], A, W],), ([K, K],))
cases("scipy.linalg", "expm logm sqrtm", (A,), (K,), (-A,), (np.diag([4.0, 1]),))
cases("scipy.linalg", "fractional_matrix_power", *each([A, K], [0, 0.5, -1.25, 2]))

SPECIAL = "entr expit logit gamma gammaln digamma ndtr ndtri erf erfc log_expit log_ndtr factorial"
cases("scipy.special", SPECIAL, *ONE, (X,), (N,))
cases("scipy.special", "xlogy xlog1py rel_entr kl_div huber binom comb", *TWO, (P, X))
cases("scipy.special", "comb", lambda f: f(7, 3, exact=True), lambda f: f(2, 3, exact=True))
cases("scipy.special", "logsumexp softmax log_softmax", (X,), (N,), (FAR,), (FAR[2:],), (W, 0))
cases("scipy.stats", "entropy", (P,), (X,), (0 * P,), (P, P[::-1]), (abs(N), P + 1, 2))
PARAMETERS = {"norm": [(), (1, 0.5), (0, 0)], "binom": [(3, 0.25), (0, 0.5), (2, 1.0), (2, 1.5)]}
for name, law in laws.FAMILIES.items():
    for method, given in each(law.methods, PARAMETERS[name]):
        for at in [()] if method in ("mean", "var", "std") else each([0, 0.375, 1, -1, INF]):
            call = lambda f, m=method, xs=(*at, *given): getattr(f, m)(*xs)  # noqa: E731
            cases("scipy.stats", name, call)

cases(f"{LANGUAGE}.relations", "le lt ge gt eq", (0.5, 2), (X, N), ([1, 2], 0.5), (1, INF))
cases(f"{LANGUAGE}.functions", "sqrt exp log", *ONE, (P + 1,), ([1, 4],))
cases(f"{LANGUAGE}.loewner", "loewner", (A, K), (0, A), (K, 2))
LAWS = [v.law(X, P), v.law(N), v.law(W), v.iid(v.law(N, P), 3), v.signs(6), v.subsets(4, 2)]
cases(f"{LANGUAGE}.laws", "law", *each([X, N, B, W.T, range(4)], [None, P, X]))
cases(f"{LANGUAGE}.laws", "iid", *each(LAWS[:3], [1, 2, -1]))
cases(f"{LANGUAGE}.laws", "signs", (1,), (3,), (0.5,))
cases(f"{LANGUAGE}.laws", "subsets", *each([3], [1, 2, 4]))
cases(f"{LANGUAGE}.expectations", "E", *each(LAWS, [None, abs, np.max]))
for law in LAWS:
    cases(f"{LANGUAGE}.expectations", "Pr", lambda f, S=law: f(S, lambda x: np.max(x) > 2))


def is_of_array(case):
    return callable(case) or isinstance(case[0], np.ndarray)


# A method takes the cases of NumPy's function, where there is one.
cases("method", "flatten copy tolist item conjugate", *OF_ARRAY)
cases("method", "astype", *each([X, N, B, FAR], TYPES))
for name, given in [("sort", ()), ("fill", (2,)), ("fill", (0.5,)), ("setflags", ())]:
    for x in (X, N, B):
        cases("method", name, lambda f, x=x, given=given: (y := x.copy(), f(y, *given))[0])
for name in arrays.METHODS:
    if f"method.{name}" not in CASES and f"numpy.{name}" in CASES:
        cases("method", name, *filter(is_of_array, CASES[f"numpy.{name}"]))

#: Rows that a user's body cannot call, or that give no number, each with a call that shows it.
REFUSED = {
    "numpy.empty": (2,),
    "numpy.empty_like": (X,),
    "numpy.argpartition": (X, 1),
    "method.argpartition": (X, 1),
}
#: These give no value, or a domain. The tests of proofs and of laws show what they do.
ELSEWHERE = {f"{LANGUAGE}.relations.use", f"{LANGUAGE}.domains.tables.functions"}
# A row that is SAME runs the library's own function, so there is nothing to compare.
ROWS = [name for name, meaning in table.MEANINGS.items() if meaning is not table.SAME]
ROWS += [f"method.{name}" for name in arrays.METHODS]
ROWS = [name for name in ROWS if name not in ELSEWHERE]


def function_of(row):
    module, _, name = row.rpartition(".")
    if module == "method":
        return lambda x, *given, **named: getattr(x, name)(*given, **named)
    return getattr(importlib.import_module(module), name)


def shown(x):
    """Its shape, and the kind and value of each entry."""
    if isinstance(x, Law | ExactLaw):
        return [shown(x.atoms), shown(x.masses)]
    if isinstance(x, Comparison):
        return [shown(np.array(x.left)), x.sign, shown(np.array(x.right))]
    if getattr(getattr(x, "dtype", None), "char", "") in set("bhiefBHILQ") and x.size:
        return "a narrow type"
    if isinstance(x, np.ndarray):
        return [x.shape, *map(shown, x.flat)] if x.ndim else shown(x[()])
    if isinstance(x, tuple | list | Iterator):
        return list(map(shown, x))
    if isinstance(x, Real | Fraction | float | np.floating):
        return x.approximate() if type(x) is Real else float(x)
    return x.item() if isinstance(x, np.generic) else x


def is_same(ours, theirs, *, has_no_kind=False):
    """An empty array has no entry to tell its kind. Its sum is whole, so fractions are refused."""
    if type(ours) is list is type(theirs):
        pairs = (is_same(*pair, has_no_kind=has_no_kind) for pair in zip(ours, theirs, strict=True))
        return len(ours) == len(theirs) and all(pairs)
    if type(ours) is float is type(theirs):
        return math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-12)
    if has_no_kind and isinstance(theirs, Exception):
        return type(ours) is list and len(ours) == 1  # a shape, and no entries
    return (type(ours) is type(theirs) or (has_no_kind and type(ours) is int)) and ours == theirs


def has_empty(case):
    if isinstance(case, tuple):
        return any(map(has_empty, case))
    if callable(case):
        return has_empty(getattr(case, "__defaults__", None))
    return not case.size if isinstance(case, np.ndarray) else case == []


def called(case, function, admit):
    if callable(case):
        return shown(admit(case)(admit(function)))
    return shown(admit(function)(*admit(copy.deepcopy(case))))


def read(case, function, state):
    try:
        with Run().active(64), warnings.catch_warnings(action="ignore"):
            return called(case, function, World(state).admit)
    except (Unread, Undecided, Unprovable, TooLong, Exception):
        return Unread


def run(case, function):
    try:
        with warnings.catch_warnings(action="ignore"):
            return called(case, function, lambda x: x)
    except Exception as error:
        return error


@pytest.fixture(scope="module")
def state():
    return State([case for calls in CASES.values() for case in calls if callable(case)])


@pytest.mark.parametrize("row", ROWS)
def test_a_row_agrees_with_its_library_or_refuses(row, state):
    function = function_of(row)
    if row in REFUSED:
        assert not isinstance(run(REFUSED[row], function), Exception)
        assert read(REFUSED[row], function, state) is Unread
        return
    answered = [(c, x) for c in CASES[row] if (x := read(c, function, state)) is not Unread]
    assert answered, "this row answers no case: add some by cases(), in this file"
    compared = ((case, ours, run(case, function)) for case, ours in answered)
    assert not [
        found for found in compared if not is_same(*found[1:], has_no_kind=has_empty(found[0]))
    ]
