"""A proof from a formula as numbered steps, each true by itself, with its rule.

A theorem that only restates, adds or scales others is no step: what cites it cites them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from drotheory.verify.export.formula.layout import points, repeated, translation
from drotheory.verify.export.formula.printer import FormulaPrinter, Level
from drotheory.verify.export.names import typed
from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.statement import SHOWN, Branch, Role, Statement
from drotheory.verify.kernel.formula.terms import Term, term
from drotheory.verify.kernel.logic.derivation import Derivation, parts
from drotheory.verify.kernel.logic.rules import RULES
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.kernel.smt import Unsat
from drotheory.verify.language.errors import ExportError

MOST_STEPS, LONGEST = 80, 12_000
_BOOKKEEPING = ("added", "multiple", "instance", "substituted")
_GIVEN = {Role.DOMAIN: "the domains", Role.AXIOM: "the domains", Role.PREMISE: "the premises"}

#: The number of a step, or the words for what is given.
Source = int | str


@dataclass
class Step:
    truth: Term
    #: What it supposes beyond the claim's own lines.
    conditions: list[Term]
    reason: str
    sources: list[Source]
    notes: list[str] = field(default_factory=list)


def _premises(theorem: Theorem) -> list[Theorem]:
    return [x for x in parts(theorem) if isinstance(x, Theorem)]


def _is_constant(sign: Theorem) -> bool:
    return sign.truth is build.TRUE or all(x.op == "number" for x in sign.truth.args)


def _reason(theorem: Theorem) -> str | None:
    """None for bookkeeping."""
    if theorem.how == "conclude" and (evidence := theorem.arguments[2]):
        return "z3" if isinstance(evidence, Unsat) else "a certificate in the JSON record"
    if theorem.how != "by" or (name := theorem.arguments[0]) in _BOOKKEEPING:
        return None
    is_scaled = name == "product" and any(map(_is_constant, _premises(theorem)))
    return None if is_scaled else RULES[name].reason


class Chain:
    """The steps of one branch."""

    def __init__(self, branch: Branch, theorems: Sequence[Theorem], first: int) -> None:
        self.steps, self._first = list[Step](), first
        self._lines = {line.truth for line in branch.lines}
        self._given: dict[Term, list[Source]] = {}
        self._sources: dict[Theorem, list[Source]] = {}
        self._numbers: dict[tuple[Term, ...], int] = {}
        shown = iter(theorems)
        for line in branch.lines:
            theorem = next(shown) if line.role in SHOWN else None
            if theorem and line.role is not Role.DEFINED:
                self._follow(theorem)
                number = self._stated(theorem)
                self.steps[number - first].notes.append(
                    "the goal" if line.role is Role.GOAL else "a step of the claim"
                )
                self._sources[theorem] = self._given[line.truth] = [number]
            elif theorem:
                self._sources[theorem] = []
            elif line.role is Role.LEMMA:
                self._given[line.truth] = [typed(getattr(line.source, "id", "a lemma"))]
            else:
                self._given.setdefault(line.truth, [_GIVEN[line.role]])

    def _follow(self, last: Theorem) -> None:
        """Each premise before what it shows. A proof may be deeper than Python's stack."""
        waiting = [last]
        while waiting:
            if new := [x for x in _premises(waiting[-1]) if x not in self._sources]:
                waiting += reversed(new)
            elif (theorem := waiting.pop()) not in self._sources:
                self._sources[theorem] = self._taken(theorem)

    def _taken(self, theorem: Theorem) -> list[Source]:
        if theorem.how == "suppose":
            return self._given.get(theorem.truth, [])
        cited = [x for premise in _premises(theorem) for x in self._sources[premise]]
        cited = list(dict.fromkeys(cited))
        if reason := _reason(theorem):
            return [self._add(theorem, reason, cited)]
        if theorem.how in ("generalise", "discharge") and len(cited) > 1:
            return [self._stated(theorem.arguments[0])]
        return cited

    def _stated(self, theorem: Theorem) -> int:
        """Its own step, which replaces the last one if it says just the same."""
        cited, nf = self._sources[theorem], theorem.context.nf
        if self.steps and cited == [number := self._first + len(self.steps) - 1]:
            last = self.steps[-1]
            is_same = not last.notes and nf.truth(last.truth) is nf.truth(theorem.truth)
            if is_same and last.conditions == self._conditions(theorem):
                last.truth = theorem.truth
                return number
        return self._add(theorem, "algebra", cited)

    def _conditions(self, theorem: Theorem) -> list[Term]:
        return sorted(theorem.suppositions - self._lines, key=lambda t: (t.size, t.digest))

    def _add(self, theorem: Theorem, reason: str, cited: list[Source]) -> int:
        conditions = self._conditions(theorem)
        if (key := (theorem.truth, *conditions)) not in self._numbers:
            self._numbers[key] = self._first + len(self.steps)
            self.steps.append(Step(_balanced(theorem.truth), conditions, reason, cited))
        return self._numbers[key]


def _balanced(t: Term) -> Term:
    """0 ≤ b − a as a ≤ b."""
    if t.op not in ("le", "lt", "eq") or t.args[0] is not build.ZERO or t.args[1].op != "add":
        return t
    left = [x for x in t.args[1].args if _is_negative(x)]
    right = [x for x in t.args[1].args if not _is_negative(x)]
    return term(t.op, build.add(*map(build.neg, left)), build.add(*right))


def _is_negative(t: Term) -> bool:
    first = t.args[0] if t.op == "mul" else t
    return first.op == "number" and first.data < 0


def steps_latex(statement: Statement, derivation: Derivation) -> list[str]:
    chains: list[list[Step]] = []
    for branch, theorems in zip(statement.branches, derivation, strict=True):
        chains.append(Chain(branch, theorems, 1 + sum(map(len, chains))).steps)
    count = sum(map(len, chains))
    try:
        if count <= MOST_STEPS:
            return [*_written(statement, [chain for chain in chains if chain])]
    except (ExportError, RecursionError):
        pass
    return [f"Its proof, of {count:,} steps, is too long to print, and is in the JSON record."]


def _written(statement: Statement, chains: list[list[Step]]) -> Iterator[str]:
    terms = [t for chain in chains for step in chain for t in (step.truth, *step.conditions)]
    translated = translation(statement, terms)
    meanings = translated.abbreviate(repeated(terms, LONGEST), "T")
    printer = FormulaPrinter(translated.names)

    def math(t: Term) -> str:
        return rf"$\displaystyle {printer(translated(t), Level.QUANTIFIED).latex}$"

    yield "Proof. Rearrangements, and the signs that the domains and premises give, go unsaid."
    if meanings:
        named = (rf"{math(t)} for $\displaystyle {printer(x).latex}$" for t, x in meanings.items())
        yield f"Write {', '.join(named)}."
    number = 0
    for i, chain in enumerate(chains, 1):
        yield from [rf"\par\smallskip\noindent In case {i} of {len(chains)}:"] * (len(chains) > 1)
        yield r"\begin{list}{}{\leftmargin=3em\labelwidth=2.5em}"
        for number, step in enumerate(chain, number + 1):  # noqa: B020
            free = points([step.truth, *step.conditions])
            ranges = (printer.bound(translated(x), translated(x.args[0])).latex for x in free)
            given = [f"for any ${'$, $'.join(ranges)}$"] * bool(free)
            given += [f"if {' and '.join(map(math, step.conditions))}"] * bool(step.conditions)
            said = ", ".join([math(step.truth), *given])
            yield rf"\item[({number})] {said}\\*[2pt] {{\small\itshape {_why(step)}}}"
        yield r"\end{list}"


def _why(step: Step) -> str:
    cited = [f"({x})" if isinstance(x, int) else x for x in sorted(step.sources, key=_order)]
    reason = step.reason.replace("–", "--")
    text = f"from {', '.join(cited)}: {reason}" if cited else reason
    return text + "".join(f". This is {note}" for note in dict.fromkeys(step.notes)) + "."


def _order(x: Source) -> tuple[bool, Source]:
    return isinstance(x, str), x
