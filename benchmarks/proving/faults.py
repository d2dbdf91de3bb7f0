"""The faults that planted.py plants: a file of the kernel, its text, and what replaces that."""

READER = {
    "a sum is a mean": (
        "reader/formula/reductions.py",
        '_reduction("sum", numbers), ',
        '_reduction("mean", numbers), ',
    ),
    "a mean along an axis divides by the whole size": (
        "reader/formula/reductions.py",
        "n = _count(x := numbers(x), axis)",
        "n = _count(x := numbers(x), None)",
    ),
    "an axis counts from the end": (
        "reader/formula/reductions.py",
        "return k % count",
        "return (-1 - k) % count",
    ),
    "a variance divides by n + 1": (
        "reader/formula/reductions.py",
        "B.sub(_count(x, axis), lost.at())",
        "B.sub(_count(x, axis), B.sub(lost.at(), 1))",
    ),
    "argmin is argmax": (
        "reader/formula/reductions.py",
        "argmax(E.negative(numbers(x)), axis",
        "argmax(numbers(x), axis",
    ),
    "the maximum norm keeps signs": (
        "reader/formula/reductions.py",
        "else least)(E.absolute(x), **where)",
        "else least)(x, **where)",
    ),
    "a running sum leaves out its last entry": (
        "reader/formula/reductions.py",
        "B.le(j[0], i[k])",
        "B.lt(j[0], i[k])",
    ),
    "an outer product is transposed": (
        "reader/formula/products.py",
        'einsum("i,j", a, b)',
        'einsum("j,i", a, b)',
    ),
    "a trace sums every entry": (
        "reader/formula/products.py",
        'einsum("ii", a)',
        'einsum("ij->", a)',
    ),
    "> is ≥": (
        "reader/formula/operators.py",
        '"Gt": ("gt", partial(E.compare, B.gt))',
        '"Gt": ("gt", partial(E.compare, B.ge))',
    ),
    "≤ is <": (
        "reader/formula/operators.py",
        '"LtE": ("le", partial(E.compare, B.le))',
        '"LtE": ("le", partial(E.compare, B.lt))',
    ),
    "a range leaves out its upper end": (
        "reader/formula/variables.py",
        "E.compare(B.le, entries, hi)",
        "E.compare(B.lt, entries, hi)",
    ),
    "the sign of 0 is 1": (
        "reader/formula/entrywise.py",
        "B.indicator(B.gt(t, 0)), B.indicator(B.lt",
        "B.indicator(B.ge(t, 0)), B.indicator(B.lt",
    ),
    "np.maximum is np.minimum": (
        "reader/formula/entrywise.py",
        "axes.larger if side > 0 else axes.smaller",
        "axes.smaller",
    ),
    "a quotient needs no divisor": (
        "reader/formula/entrywise.py",
        "    require(_is_not_zero, b)\n",
        "",
    ),
}
LOGIC = {
    "an instance may lie outside its range": (
        "logic/rules.py",
        "is_inside = nf.contains(every.args[0], x)",
        "is_inside = True",
    ),
    "a product of signs is strict if one is": (
        "logic/rules.py",
        '"lt" if a.op == b.op == "lt" else',
        '"lt" if "lt" in (a.op, b.op) else',
    ),
    "a minimum bounds each value from above": (
        "logic/rules.py",
        'require(most.op == "max" and nf.is_proper(most))\n    over',
        "require(nf.is_proper(most))\n    over",
    ),
    "induction needs no first case": (
        "logic/rules.py",
        "B.both(every.at(B.ZERO), ",
        "B.both(",
    ),
    "Hoeffding's lemma has 1/10 for 1/8": ("logic/rules.py", "Fraction(1, 8)", "Fraction(1, 10)"),
    "the sum of 1 is 1": (
        "logic/sums.py",
        'return nf.poly(over.args[0]) if over.op == "below" else P.constant(1)',
        "return P.constant(1)",
    ),
    "a negative factor leaves a maximum": (
        "logic/binders.py",
        " and nf.atom_signs(a) <= signs}",
        "}",
    ),
    "x/x is 1 at 0": ("logic/functions.py", "if 0 in signs and not is_sure:", "if False:"),
    "a batch is drawn with replacement": (
        "logic/draws.py",
        'if law.op == "subsets":  #',
        "if False:  #",
    ),
    "a product of negatives is negative": (
        "logic/signs.py",
        '(a.op != "product" and inside <= NONPOSITIVE)',
        "inside <= NONPOSITIVE",
    ),
    "an empty range has a point": (
        "logic/ranges.py",
        "        return _is_count(nf, args[0], 1)",
        "        return True",
    ),
    "every number is whole in a strict comparison": (
        "logic/truths.py",
        'if op == "lt" and nf.is_whole(p):',
        'if op == "lt":',
    ),
    "a root is never 0": (
        "logic/lowering.py",
        "POSITIVE if 0 not in self._nf.atom_signs(a) else NONNEGATIVE",
        "POSITIVE",
    ),
}
FAULTS = {"reader": READER, "logic": LOGIC}
TESTS = {
    "reader": ["tests/verify/test_formula_reader.py"],
    "logic": ["tests/verify/soundness/test_logic.py"],
}
