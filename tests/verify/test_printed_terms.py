"""A printed term means what the term does."""

import random
import re
import shutil
import subprocess
from fractions import Fraction

import pytest
import sympy as sp

from drotheory import verify as v
from drotheory.report.mathml import typeset
from drotheory.verify.export.formula.printer import FormulaPrinter
from drotheory.verify.export.formula.translation import Translation
from drotheory.verify.export.names import spelt
from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.evaluate import Model
from drotheory.verify.kernel.formula.terms import NUMBER, SET, VECTOR, term

n, a, b = B.variable("n", is_whole=True), B.variable("a"), B.variable("i")
x, w, A = B.variable("x", VECTOR), B.variable("w", VECTOR), B.variable("A", (NUMBER, NUMBER))
VALUES = {n: 2, a: Fraction(3, 4), b: Fraction(-5, 3), x: (3, -2), A: ((1, 2), (-3, 5))}
VALUES[w] = (Fraction(1, 4), Fraction(3, 4))
N, P = B.below(n), B.variable("P", SET)
SIGNS = term("iid", B.SIGN, n)


def over(op, body, points=N):
    return B.binder(op, points, body)


def at(array):
    return lambda i: B.entry(array, i)


def loop(start, step):
    states = term("anything", data=NUMBER)
    return term("iterate", start, over("array", lambda t: over("array", step(t), states)), n)


def shown(t):
    translated = Translation([t], [n])
    return FormulaPrinter(translated.names)(translated(t))


def value(t):
    expression = Translation([t], [n], ["i"])(t).xreplace({sp.Symbol("n"): sp.Integer(2)}).doit()
    values = {sp.Symbol(y.data[0]): sp.Rational(VALUES[y]) for y in (a, b)}
    for y in (x, w, A):
        array, base = sp.Array(VALUES[y]), sp.IndexedBase(y.data[0])
        indices = [(i, j)[: array.rank()] for i in range(2) for j in range(2)]
        values |= {base[i]: array[i] for i in indices}
    for _ in range(3):  # an index may itself be an argmax
        expression = expression.xreplace(values).doit()
    return expression


def drawn(rng, depth, indices=(), is_plain=False):
    """A term of every op that a number can have, or only of arithmetic."""

    def part(*more):
        return drawn(rng, depth - 1, (*indices, *more), is_plain)

    def test():
        one = rng.choice([B.le, B.lt, B.ge, B.gt, B.eq])(part(), rng.choice([a, b]))
        return rng.choice([one, B.negated(one), B.implies(B.lt(a, part()), one)])

    def positive():
        return B.add(term("abs", part()), 1) if not is_plain else B.add(B.power(part(), 2), 1)

    leaves = [a, b, n, *map(B.number, (2, -3, Fraction(-2, 7), Fraction(1, 1000)))]
    leaves += [B.entry(x, i) for i in indices] + [B.entry(A, i, indices[0]) for i in indices]
    plain = [
        lambda: B.add(part(), part(), part()),
        lambda: B.sub(part(), part()),
        lambda: B.mul(part(), part(), part()),
        lambda: B.div(part(), positive()),
        lambda: B.neg(part()),
        lambda: B.power(part(), rng.choice([2, 3])),
        lambda: B.power(positive(), rng.choice([-2, Fraction(1, 2), Fraction(-1, 3), a])),
    ]
    others = [
        lambda: B.log(positive()),
        lambda: B.exp(B.neg(positive())),
        lambda: term("function", part(), data="atan"),
        lambda: term("larger", part(), part()),
        lambda: B.neg(term("larger", B.neg(part()), B.neg(part()))),
        lambda: B.choose(test(), part(), part()),
        lambda: B.indicator(over("all", lambda i: B.both(B.le(part(i), a), B.lt(b, part())))),
        lambda: over(rng.choice(["sum", "product", "max", "min", "mean"]), part),
        lambda: over("sum", part, B.below(B.sub(n, rng.choice([1, 4])))),
        lambda: over("mean", part, term("weighted", n, w)),
        lambda: over("mean", lambda s: B.power(B.add(B.entry(s, 1), part()), 2), SIGNS),
        lambda: over("mean", lambda s: part(B.entry(s, 0)), term("subsets", n, B.ONE)),
        lambda: B.entry(over("array", part), over("argmax", at(x))),
        lambda: B.entry(term("list", part(), part()), over("argmax", at(w))),
        lambda: loop(part(), lambda t: lambda u: B.add(B.mul(u, a), part(t))),
    ]
    return rng.choice(plain + others * (not is_plain))() if depth else rng.choice(leaves)


@pytest.mark.parametrize("seed", range(3))
def test_sympy_evaluates_as_the_model_does(seed):
    rng = random.Random(seed)
    for _ in range(30):
        t = drawn(rng, rng.choice([1, 2, 2]))
        assert float(value(t)) == pytest.approx(float(Model(VALUES)(t))), shown(t).text


def test_the_text_reads_back_as_the_same_number():
    rng = random.Random(0)
    spelling = {"−": "-", "·": "*", "^": "**", "²": "**2", "³": "**3", "√": "sqrt"}
    for _ in range(200):
        t = drawn(rng, 3, is_plain=True)
        python = re.sub(r"√([\w.]+)", r"√(\1)", shown(t).text).translate(str.maketrans(spelling))
        found = eval(python, {"a": 0.75, "i": -5 / 3, "n": 2, "sqrt": lambda y: y**0.5})
        assert found == pytest.approx(float(Model(VALUES)(t))), python


TEXTS = {
    "a/a": B.div(a, a),
    "(√a)²": B.power(B.power(a, Fraction(1, 2)), 2),
    "a − a": B.sub(a, a),
    "log(exp(a))": B.log(B.exp(a)),
    "Σ_{i<n} (x[i] − Σ_{j<n} x[j])": over("sum", lambda i: B.sub(at(x)(i), over("sum", at(x)))),
    "Σ_{j<n} i·x[j]": over("sum", lambda j: B.mul(b, at(x)(j))),
    "(Σ_{i<n} x[i])·a": B.mul(over("sum", at(x)), a),
    "(1/n) Σ_{i<n} x[i]": B.div(over("sum", at(x)), n),
    "sup_{p∈P} p[0]": over("max", lambda p: B.entry(p, 0), term("points", P, n)),
    "𝔼_{i∼Cat(w)}[x[i]]": over("mean", at(x), term("weighted", n, w)),
    "Pr_{σ∼{±1}ⁿ}[σ[0] > a]": over("mean", lambda s: B.indicator(B.gt(B.entry(s, 0), a)), SIGNS),
    "(t after t ← t·x[i] for each i<n in turn, from a)": loop(
        a, lambda t: lambda u: B.mul(u, at(x)(t))
    ),
    "f_1(P, a)": term("apply", P, a, data=("f_1", NUMBER)),
    "x ∈ [0, ∞)^n": B.within(x, term("arrays", term("reals", B.ZERO, B.infinity(1)), n)),
    "x ∈ conv(P)": B.within(x, term("hull", P, n)),
    "n ∈ {1, 2, …}": B.within(n, term("integers", B.ONE, B.infinity(1))),
    "π·pi": B.mul(term("pi"), B.variable("pi")),
}


@pytest.mark.parametrize("text", TEXTS)
def test_a_term_is_printed_as_it_was_written(text):
    assert shown(TEXTS[text]).text == text
    assert "<code>" not in typeset(shown(TEXTS[text]).latex)


def test_no_two_names_look_alike():
    names = ["x", "x1", "x_1", "y1", "y_1", "z2", "lambda_", "rho", "ρ", "pi", "π", "E", "a_b"]
    latex = [spelt(name, names) for name in names]
    assert len({*latex, "x_{1}", r"\pi", r"\mathbf{E}"}) == len(names) + 3
    assert {r"\lambda", "z_{2}", r"\rho"} <= set(latex)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_op_compiles_with_no_package(tmp_path):
    rng = random.Random(0)
    terms = [*TEXTS.values(), *(drawn(rng, 2) for _ in range(100))]
    body = "\n\n".join(f"${shown(t).latex}$" for t in terms)
    (tmp_path / "t.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\n\\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "t.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_only_a_claim_has_a_formula():
    with pytest.raises(v.ClaimError, match="takes a claim, not function"):
        v.formula(lambda: None)
