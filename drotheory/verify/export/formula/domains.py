"""The lines of a variable's domain, gathered into one: x ∈ [0, 1]ⁿ."""

from dataclasses import replace

from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.statement import Branch, Line, Role
from drotheory.verify.kernel.formula.terms import NUMBER, Term, term


def gathered(branch: Branch) -> Branch:
    """A branch that says the same, and also which of its variables are whole."""
    lines = list(branch.lines)
    for name, parts in branch.variables.items():
        for x in (x for x in parts.values() if x in branch.shapes):
            ends, places = dict[int, Term](), list[int]()
            for i, line in enumerate(lines):
                is_own = line.role is Role.DOMAIN and line.source == name
                found = _end(line.truth, x) if is_own else None
                if found and found[0] not in ends and found[2] == branch.shapes[x]:
                    ends[found[0]] = found[1]
                    places.append(i)
            lines = [line for i, line in enumerate(lines) if i not in places]
            box = build.within(x, _box(x, ends, branch.shapes[x]))
            lines.insert(
                places[-1] + 1 - len(places) if places else 0, Line(Role.DOMAIN, box, None, name)
            )
    return replace(branch, lines=tuple(lines))


def _box(x: Term, ends: dict[int, Term], shape: tuple[Term, ...]) -> Term:
    lo, hi = (ends.get(side, build.infinity(side)) for side in (-1, 1))
    over = term("integers" if x.is_whole else "reals", lo, hi)
    for n in reversed(shape):
        over = term("arrays", over, n)
    return over


def _end(truth: Term, x: Term) -> tuple[int, Term, tuple[Term, ...]] | None:
    """If it bounds every entry of x by one number: the side, the number, and the shape."""
    shape, indices = list[Term](), list[Term]()
    while truth.op == "all" and truth.args[0].op == "below":
        shape.append(truth.args[0].args[0])
        indices.append(i := build.point(truth.args[0]))
        truth = truth.at(i)
    if truth.op != "le" or x.sort != (NUMBER,) * len(shape) or any(n.points for n in shape):
        return None
    for side, (end, entry) in ((-1, truth.args), (1, truth.args[::-1])):
        if entry is build.entry(x, *indices) and not end.points:
            return side, end, tuple(shape)
    return None
