"""The claim that one case fails at every value of the constant up to a given one."""

import operator
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from drotheory.verify.language.claim import Claim
from drotheory.verify.language.copies import as_it_stands
from drotheory.verify.language.domains.box import reals
from drotheory.verify.language.domains.discrete import Choices, choices, integers
from drotheory.verify.language.domains.space import Dependent, Values
from drotheory.verify.language.errors import Rejected
from drotheory.verify.language.relations import Comparison, assume, comparisons, gt, le

#: Each entry of an array becomes a variable.
MOST_ENTRIES = 50
_HOLDS = {
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
    "==": operator.eq,
}
_OPPOSITE: dict[str, Any] = {"<=": ">", "<": ">=", ">=": "<", ">": "<="}


def fails_throughout(claim: Claim, name: str, case: Values, end: Any) -> Claim | None:
    """`case` fails from `end` up to, and without, its own value of the constant `name`.

    None if the case cannot be held fixed, as where its domain moves with the constant.
    """
    value, others = case[name], {k: x for k, x in case.items() if k != name}
    variables: dict[str, Any] = {name: reals(min(end, value), max(end, value))}
    arrays = {}
    for key, x in others.items():
        domain = claim.variables[key]
        if name in getattr(domain, "names", ()):
            return None
        if isinstance(domain, Choices):
            variables[key] = choices(x)
        elif type(x) in (int, Fraction):
            variables[key] = (integers if type(x) is int else reals)(x, x)
        elif _is_small_array(x):
            entries = {f"{key}[{i}]": reals(y, y) for i, y in enumerate(x.flat)}
            variables |= entries
            arrays[key] = Dependent(_assembler(x.shape), tuple(entries))
        else:
            return None
    function, taken, is_below = claim.body.function, claim.body.names, end < value
    derived = tuple((key, x.function, x.names) for key, x in claim.computed.items())

    def body(**values: Any) -> Comparison:
        assume(values[name] < value if is_below else values[name] > value)
        try:
            for key, compute, names in derived:
                values[key] = compute(**{k: as_it_stands(values[k]) for k in names})
            returned = function(**{key: as_it_stands(values[key]) for key in taken})
        except Rejected:  # a case that breaks a premise is no witness
            return le(1, 0)
        return _negated(comparisons(returned))

    return replace(claim, body=Dependent(body, tuple(case)), variables=variables, computed=arrays)


def _is_small_array(x: Any) -> bool:
    is_small = isinstance(x, np.ndarray) and 0 < x.size <= MOST_ENTRIES
    return is_small and all(type(y) is Fraction for y in x.flat)


def _assembler(shape: tuple[int, ...]) -> Any:
    return lambda **entries: np.array(list(entries.values())).reshape(shape)


def _negated(relations: list[Comparison]) -> Comparison:
    if not relations:
        return le(1, 0)
    *others, last = relations
    if not all(_HOLDS[c.sign](c.left, c.right) for c in others):
        return le(0, 1)
    if last.sign == "==":
        return gt(abs(last.left - last.right), 0)
    return Comparison(last.left, _OPPOSITE[last.sign], last.right)
