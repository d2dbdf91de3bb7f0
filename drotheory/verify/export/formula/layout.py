"""A statement in rows: its variables, then its premises, steps and goal, case by case."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import sympy as sp

from drotheory.verify.export.formula import laws, nodes
from drotheory.verify.export.formula.domains import gathered
from drotheory.verify.export.formula.loops import Loops
from drotheory.verify.export.formula.printer import (
    FormulaPrinter,
    Level,
    Piece,
    form,
    joined,
    verbatim,
    words,
)
from drotheory.verify.export.formula.translation import Translation, name_of
from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.statement import GIVEN, Branch, Line, Role, Statement
from drotheory.verify.kernel.formula.terms import NUMBER, Term, subterms
from drotheory.verify.language.errors import ExportError
from drotheory.verify.language.notation import text

#: In nodes of a term: the most that are printed, and the least that are worth a name.
LONGEST, LEAST_NAMED = 3000, 20
_PRINTED = (Role.DOMAIN, Role.PREMISE, Role.STEP, Role.GOAL)
_LABELS = {Role.PREMISE: "if", Role.STEP: "step", Role.GOAL: "then"}

#: A label in our own words, and what follows it.
Row = tuple[str, Piece]


def _lines(statement: Statement) -> Iterator[Line]:
    return (line for branch in statement.branches for line in branch.lines)


def _gathered(statement: Statement) -> Statement:
    return replace(statement, branches=tuple(map(gathered, statement.branches)))


def translation(statement: Statement, others: Iterable[Term] = ()) -> Translation:
    sizes = set.intersection(*map(_sizes, statement.branches)) if statement.branches else set()
    terms = [*(line.truth for line in _lines(statement)), *others]
    return Translation(terms, sizes, statement.claim.variables.keys())


def _sizes(branch: Branch) -> set[Term]:
    ranges = (x.truth.args for x in branch.lines if x.role is Role.DOMAIN and x.truth.op == "in")
    whole = ((x, over.args[0]) for x, over in ranges if over.op == "integers")
    return {x for x, lo in whole if x.op == "variable" and lo.op == "number" and lo.value >= 0}


def points(terms: Iterable[Term]) -> list[Term]:
    """Each after those that its range holds."""
    return sorted((t for t in subterms(*terms) if t.op == "point"), key=lambda t: len(t.points))


def as_sympy(statement: Statement) -> Any:
    """It is true at all values of its symbols just if the claim is."""
    statement = _gathered(statement)
    translated, cases = translation(statement), []
    for branch in statement.branches:
        lines = [line for line in branch.lines if line.role is not Role.LEMMA]
        whole = sp.true
        for is_given, group in groupby(reversed(lines), lambda line: line.role in GIVEN):
            part = sp.And(*(translated(line.truth) for line in group))
            whole = sp.Implies(part, whole, evaluate=False) if is_given else sp.And(part, whole)
        if free := points(line.truth for line in lines):
            inside = (nodes.In(translated(x), translated(x.args[0])) for x in free)
            whole = sp.Implies(sp.And(*inside), whole, evaluate=False)
        cases.append(whole)
    return sp.And(*cases)


def repeated(terms: Sequence[Term], longest: int = LONGEST) -> list[Term]:
    """Maximisers, and long parts that occur twice. Raises ExportError past `longest`."""
    found = sorted(subterms(*terms), key=lambda t: t.size)
    uses = Counter(x for t in found for x in t.args)
    named, length = dict[Term, None](), dict[Term, int]()
    for t in found:
        length[t] = 1 + sum(1 if x in named or x.op == "point" else length[x] for x in t.args)
        is_long = uses[t] > 1 and length[t] >= LEAST_NAMED and t.sort == NUMBER
        if (is_long or t.op == "argmax") and not (t.loose or t.points):
            named[t] = None
    if sum(length[t] for t in (*terms, *named)) > longest:
        raise ExportError("it is too long to print")
    return [*named]


class Layout:
    def __init__(self, statement: Statement) -> None:
        statement = _gathered(statement)
        self.statement, self.domains = statement, statement.claim.domain
        shown = [*dict.fromkeys(x.truth for x in _lines(statement) if x.role in _PRINTED)]
        self.translated = translation(statement)
        self.loops = Loops(self.translated.fresh)
        long = repeated([*map(self.loops, shown), *self.loops.definitions])
        self.meanings = self.translated.abbreviate(long, "S")
        self.printer = FormulaPrinter(self.translated.names)

    def piece(self, t: Term, level: Level = Level.QUANTIFIED) -> Piece:
        return self.printer(self.translated(self.loops(t)), level)

    def rows(self) -> list[Row]:
        """What all the cases start with is said once."""
        cases = [self._case(branch) for branch in self.statement.branches]
        cases = [case for i, case in enumerate(cases) if case not in cases[:i]]
        found: list[Row] = []
        while cases and all(case[1:] and case[0] == cases[0][0] for case in cases):
            found.append(cases[0][0])
            cases = [case[1:] for case in cases]
        for i, case in enumerate(cases, 1):
            found += [(f"case {i}", Piece("", ""))] * (len(cases) > 1) + case
        found = [*_continued(found)]
        pairs = zip(self.loops.definitions[::2], self.loops.definitions[1::2], strict=True)
        found += [("where", _spaced(map(self.piece, pair))) for pair in pairs]
        for t, meaning in self.meanings.items():
            found.append(("where", form("@ = @", "@ = @", self.piece(t), self.printer(meaning))))
        if any(
            x.role is Role.DEFINED and x.truth is not build.TRUE for x in _lines(self.statement)
        ):
            found.append(("also", words("each quotient, root, logarithm and entry is defined")))
        return found + [("", words("Indices count from 0."))] * self.printer.has_indices

    def _case(self, branch: Branch) -> list[Row]:
        found = [("for all", _spaced(ranges))] if (ranges := [*self._variables(branch)]) else []
        if branch.choices:
            chosen = ((self.printer.name(k), verbatim(text(x))) for k, x in branch.choices.items())
            found.append(("for", _spaced(form("@ = @", "@ = @", *pair) for pair in chosen)))
        seen = set[Term]()
        for line in branch.lines:
            if line.role is Role.LEMMA:
                row = ("using", verbatim(getattr(line.source, "id", str(line.source))))
                found += [row] * (row not in found)
            elif line.role in _LABELS and (line.truth is not build.TRUE or line.role is Role.GOAL):
                new = [x for x in points([line.truth]) if x not in seen]
                seen.update(new)
                found += [("for all", _spaced(map(self._ranging, new)))] if new else []
                parts = line.truth.args if line.truth.op == "and" else [line.truth]
                found += [(_LABELS[line.role], self.piece(part)) for part in parts]
            elif line.role is Role.DEFINED and line.truth is build.FALSE:
                return [*found, ("then", words("false, since the body has no value"))]
        is_claimed = any(line.role in (Role.GOAL, Role.STEP) for line in branch.lines)
        return found if is_claimed else [*found, ("then", words("nothing more is claimed"))]

    def _ranging(self, x: Term) -> Piece:
        over = x.args[0]
        return self.piece(x) if over.op == "anything" else self.piece(build.within(x, over))

    def _variables(self, branch: Branch) -> Iterator[Piece]:
        """A domain that has axioms stands for them, under its name."""
        lines = [line for line in branch.lines if line.role is Role.DOMAIN]
        with_axioms = {line.source for line in branch.lines if line.role is Role.AXIOM}
        for name, domain in self.domains.items():
            own = [line for line in lines if line.source == name]
            terms = branch.variables.get(name, {}).values()
            placed = {line.truth.args[0] for line in own if line.truth.op == "in"}
            is_said = bool(terms) and all(x in branch.shapes or x in placed for x in terms)
            if "atoms" in branch.variables.get(name, {}):
                yield self._law(name, own)
                continue
            if "table" in branch.variables.get(name, {}):
                yield form("@ @", r"@\;@", self.printer.name(name), words("any function"))
            elif name not in branch.choices and (name in with_axioms or not is_said):
                yield form("@ ∈ @", r"@ \in @", self.printer.name(name), verbatim(domain))
                yield from self._parts(name, branch)
            for line in own:
                parts = line.truth.args if line.truth.op == "and" else [line.truth]
                yield from (self.piece(part, Level.RELATION) for part in parts)
        others = (line for line in lines if line.source not in self.domains)
        yield from (self.piece(line.truth, Level.RELATION) for line in others)

    def _law(self, name: str, lines: list[Line]) -> Piece:
        boxes = (line.truth.args for line in lines if line.truth.op == "in")
        over = next(box.args[0] for x, box in boxes if laws.with_atoms(x))
        said = words("a law on finitely many points of")
        return form("@ @ @", r"@\;@\;@", self.printer.name(name), said, self.piece(over))

    def _parts(self, name: str, branch: Branch) -> Iterator[Piece]:
        """Which attribute a symbol is, where its name does not say so."""
        for attribute, x in branch.variables.get(name, {}).items():
            path = f"{name}.{attribute}"
            if attribute and x in self.translated.symbols and name_of(x) not in (name, path):
                yield form("@ = @", "@ = @", self.piece(x), verbatim(path))


def _continued(rows: list[Row]) -> Iterator[Row]:
    for label, group in groupby(rows, lambda row: row[0]):
        again = "and" if label in ("if", "then") else label
        yield from ((again if i else label, x) for i, (_, x) in enumerate(group))


def _spaced(parts: Iterable[Piece]) -> Piece:
    return joined(",  ", r",\quad ", parts)
