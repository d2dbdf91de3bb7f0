"""Choosing which range to halve."""

import math

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.boxes import BITS, LEAF, Box, Boxes, Enclosures, halves
from drotheory.verify.kernel.numbers.precision import precision
from drotheory.verify.kernel.obligation import Obligation

#: A box this many halvings deep, for each symbol, is taken to hold a tight case.
MOST_HALVINGS = 45


def by_boxes(obligation: Obligation, free: frozenset[int], spend: Spend) -> Boxes | None:
    """`free` has the free symbols that the goal depends on."""
    with precision(BITS):
        enclosures = Enclosures(obligation, spend)
        if not free <= enclosures.whole.keys():
            return None
        cuts, boxes = [], [(enclosures.whole, 0)]
        while boxes:
            box, depth = boxes.pop()
            if enclosures.is_empty(box):
                cuts.append(LEAF)
                continue
            if depth >= MOST_HALVINGS * len(free):
                return None
            cuts.append(i := _widest(enclosures, obligation, box, free))
            boxes += [(half, depth + 1) for half in reversed(halves(box, i))]
    return Boxes(tuple(cuts))


def _widest(enclosures: Enclosures, obligation: Obligation, box: Box, free: frozenset[int]) -> int:
    """The symbol along which the goal's polynomial may change most."""
    if len(free) == 1:
        return min(free)
    slopes = enclosures.jet(obligation.goal.polynomial, box, {})[1]
    widths = {i: float(box[i][1] - box[i][0]) for i in sorted(free)}
    changes = {i: width * float(slopes[i].abs_upper()) for i, width in widths.items()}
    is_known = all(map(math.isfinite, changes.values()))
    return max(widths, key=(changes if is_known else widths).__getitem__)
