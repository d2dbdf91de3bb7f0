"""Products of vectors and matrices. Each is a case of `einsum`."""

from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.terms import Term
from drotheory.verify.kernel.reader.formula import axes, reductions, shaping
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.axes import Axis, Index
from drotheory.verify.kernel.reader.formula.scene import decide, refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Tensor,
    numbers,
    plain,
    quantities,
    stacked,
    tensor,
)

_LETTERS = "abcdefgh"


def einsum(rule: object, *given: object) -> Tensor:
    if type(rule) is not str or "." in rule:
        refuse("np.einsum has a formula with a letter for each axis: write them out")
    left, arrow, out = rule.replace(" ", "").partition("->")
    words, xs = left.split(","), [tensor(x) for x in given]
    if (kind := max(x.kind for x in xs)) is Kind.TRUTH:
        quantities(xs[0])
    lengths: dict[str, Axis] = {}
    if [len(word) for word in words] != [len(x.shape) for x in xs]:
        refuse("these arrays have the wrong number of axes for this product")
    for word, x in zip(words, xs, strict=True):
        for letter, axis in zip(word, x.shape, strict=True):
            lengths[letter] = axes.common(lengths.get(letter, axis), axis)
    out = out if arrow else "".join(sorted(c for c in lengths if left.count(c) == 1))
    if len(set(out)) < len(out) or not "".join(lengths).isalpha():
        refuse(f"{rule!r} is no rule for np.einsum")
    summed, factors = [c for c in lengths if c not in out], [numbers(x) for x in xs]

    def entry(*outer: Index) -> Term:
        def inner(*index: Index) -> Term:
            at = dict(zip([*out, *summed], outer + index, strict=True))
            pairs = zip(factors, words, strict=True)
            return B.mul(*(x.at(*(at[c] for c in word)) for x, word in pairs))

        return axes.over("sum", [lengths[c] for c in summed], inner)

    return Tensor(tuple(lengths[c] for c in out), kind, entry)


def matmul(a: object, b: object) -> Tensor:
    a, b = tensor(a), tensor(b)
    if not (len(a.shape) in (1, 2) and len(b.shape) in (1, 2)):
        refuse("@ has a formula for vectors and matrices: write np.einsum for more axes")
    return einsum(f"{'ij'[-len(a.shape) :]},{'jk'[: len(b.shape)]}", a, b)


def dot(a: object, b: object) -> Tensor:
    a, b = tensor(a), tensor(b)
    return matmul(a, b) if a.shape and b.shape else E.multiply(a, b)


def inner(a: object, b: object) -> Tensor:
    return dot(a, shaping.transpose(b) if tensor(a).shape else b)


def vdot(a: object, b: object) -> Tensor:
    word = _LETTERS[: len((a := tensor(a)).shape)]
    return einsum(f"{word},{word}", a, b)


def outer(a: object, b: object) -> Tensor:
    return einsum("i,j", a, b)


def trace(a: object) -> Tensor:
    return einsum("ii", a)


def diagonal(a: object) -> Tensor:
    return einsum("ii->i", a)


def diag(a: object) -> Tensor:
    if len((a := quantities(a)).shape) != 1:
        return diagonal(a)
    square = (plain(a.shape[0]),) * 2
    return Tensor(square, a.kind, lambda i, j: B.choose(B.eq(i, j), a.at(i), 0))


def cov(
    m: object, y: object = None, rowvar: object = True, bias: object = False, ddof: Any = None
) -> Tensor:
    x = numbers(m if y is None else stacked([tensor(m), tensor(y)]))
    ddof = int(not bias) if ddof is None else shaping.fixed(ddof)
    if len(x.shape) == 1:
        return shaping.made(reductions.variance(x, ddof=ddof))
    x = x if rowvar or y is not None else shaping.transpose(x)
    # NumPy drops axes of length 1, and its versions differ on a single row.
    if len(x.shape) != 2 or not all(
        decide(B.ge(plain(n), 2), everywhere=True) for n in x.shape[: 1 if rowvar else 2]
    ):
        refuse("np.cov has a formula for two variables or more: start the sizes from 2")
    n, away = reductions.freedom(x, 1, ddof), reductions.centred(x, 1)
    return E.real(lambda t: B.div(t, n), einsum("ik,jk", away, away))
