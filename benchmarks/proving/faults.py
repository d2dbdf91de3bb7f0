"""The faults that planted.py plants: a file of the kernel, its text, and what replaces that."""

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
FAULTS = {"logic": LOGIC}
TESTS = {"logic": ["tests/verify/soundness/test_logic.py"]}
