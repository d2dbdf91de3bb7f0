"""A witness exported by drotheory, format 1.

It refutes squaring_shrinks, from mine.py. This script exits with 0 if the witness lies in the
domain, meets the premises and breaks the claim; else with 1.
"""

import math
import operator
from collections import namedtuple
from decimal import Context
from fractions import Fraction
from numbers import Rational


# The claim as it was written, but with Fractions wherever Python would round.
def squaring_shrinks(x):
    return le(x * x, x)


# The witness, its domain, and the claim there.
def main():
    x = Fraction(2)
    assume(reals(0, 2)(x), 'the domain of x')
    report(squaring_shrinks(x=x))


# The rest is the same for every claim.
Relation = namedtuple('Relation', 'left sign right')


def le(left, right, trivial=None):
    return Relation(left, '<=', right)


def assume(premise, what='a premise'):
    if not premise:
        raise SystemExit(f'Not a witness: it breaks {what}.')


def reals(lo, hi):
    return lambda x: isinstance(x, Rational) and lo <= x <= hi


def entries(left, right):
    if not hasattr(left, '__len__') and (not hasattr(right, '__len__')):
        return [(left, right)]
    import numpy
    return numpy.broadcast(left, right)


def shown(x):
    if isinstance(x, Rational) and max(abs(int(x.numerator)), int(x.denominator)) > 10 ** 60:
        return f'{Context(prec=30).divide(int(x.numerator), int(x.denominator))}...'
    return str(x)


def report(claimed):
    """Print both sides of each comparison, and exit with 1 unless one of them is broken."""
    signs = {'<=': operator.le, '<': operator.lt, '>=': operator.ge, '>': operator.gt}
    outcomes = []
    for relation in [claimed] if isinstance(claimed, Relation) else claimed:
        for left, right in entries(relation.left, relation.right):
            if any((isinstance(x, float) and abs(x) != math.inf for x in (left, right))):
                raise SystemExit('Not checked: a side is a float, so it may have been rounded.')
            try:
                holds = signs.get(relation.sign, operator.eq)(left, right)
                outcomes.append('holds' if holds else 'BROKEN')
            except ArithmeticError:
                outcomes.append('too close to tell')
            print(f'{shown(left)} {relation.sign} {shown(right)}: {outcomes[-1]}')
    if 'BROKEN' not in outcomes:
        raise SystemExit('Not a witness: the claim is not shown to fail here.')
    print('The witness meets the premises and breaks the claim.')


if __name__ == "__main__":
    main()
