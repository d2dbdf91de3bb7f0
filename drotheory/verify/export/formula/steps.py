"""A proof from a formula as numbered steps, each true by itself, with its rule.

A theorem that only restates, adds or scales others is no step: what cites it cites them.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from drotheory.verify.export.formula.layout import points, repeated, translation
from drotheory.verify.export.formula.loops import Loops
from drotheory.verify.export.formula.printer import FormulaPrinter
from drotheory.verify.export.formula.tidying import tidied
from drotheory.verify.export.names import typed
from drotheory.verify.kernel.formula import build
from drotheory.verify.kernel.formula.statement import SHOWN, Branch, Role, Statement
from drotheory.verify.kernel.formula.terms import Term, bind, subterms, term
from drotheory.verify.kernel.logic.derivation import Derivation, parts
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.logic.rules import RULES, Rule
from drotheory.verify.kernel.logic.theory import Theorem
from drotheory.verify.kernel.smt import Unsat
from drotheory.verify.language.errors import ExportError, TooLong, Unprovable

MOST_STEPS, LONGEST = 80, 12_000
_BOOKKEEPING = ("added", "multiple", "instance", "substituted")
_OF_DRAWS = {"iid": "linearity and independence", "subsets": "linearity and a batch's symmetry"}
_GIVEN = {Role.DOMAIN: "the domains", Role.AXIOM: "the domains", Role.PREMISE: "the premises"}

#: The number of a step, the words for what is given, or a rule that is named and not written out.
Source = int | str | Rule


@dataclass
class Step:
    truth: Term
    #: What it supposes beyond the claim's own lines.
    conditions: list[Term]
    reason: str
    sources: list[int | str]
    notes: list[str] = field(default_factory=list)


def _premises(theorem: Theorem) -> list[Theorem]:
    return [x for x in parts(theorem) if isinstance(x, Theorem)]


def _is_constant(sign: Theorem) -> bool:
    return sign.truth is build.TRUE or all(x.op == "number" for x in sign.truth.args)


def _reason(theorem: Theorem) -> str | None:
    """None for bookkeeping."""
    if found := theorem.certificate:
        return "z3" if isinstance(found, Unsat) else "a certificate in the JSON record"
    if (name := theorem.rule) is None or name in _BOOKKEEPING:
        return None
    is_scaled = name == "product" and any(map(_is_constant, _premises(theorem)))
    return None if is_scaled else RULES[name].reason


def _moments(theorem: Theorem, truths: Iterable[Term]) -> list[str]:
    """Why expectations over samples in these came down to single draws, as normal forms have it."""
    nf, reasons = Normaliser(lambda _: None, theorem.context.nf.known), dict[str, None]()
    for t in subterms(*truths):
        if t.op == "mean" and not t.loose and (kind := t.args[0].op) in _OF_DRAWS:
            with suppress(Unprovable, TooLong):
                if all(x.op != kind for x in subterms(nf.value(t))):
                    reasons[_OF_DRAWS[kind]] = None
    return [*reasons]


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
                # Normal forms use the lines before it without citing them.
                earlier = [first + i for i, step in enumerate(self.steps) if step.notes]
                self._sources[theorem] = self._sources[theorem] or [*earlier]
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
        is_compound = theorem.truth.op in ("and", "or")
        if (reason := _reason(theorem)) and is_compound and theorem.rule:
            return [*cited, RULES[theorem.rule]]
        if reason or (not is_compound and any(isinstance(x, Rule) for x in cited)):
            return [self._add(theorem, reason, cited)]
        if theorem.how in ("generalise", "discharge") and len(cited) > 1:
            return [self._stated(theorem.premises[0])]
        return cited

    def _stated(self, theorem: Theorem) -> int:
        """Its own step, which replaces the last one if it says just the same."""
        cited, nf = self._sources[theorem], Normaliser(lambda _: None)
        if self.steps and cited == [number := self._first + len(self.steps) - 1]:
            last = self.steps[-1]
            is_same = not last.notes and nf.truth(last.truth) is nf.truth(theorem.truth)
            if is_same and last.conditions == self._conditions(theorem):
                last.truth = theorem.truth
                return number
        return self._add(theorem, None, cited)

    def _conditions(self, theorem: Theorem) -> list[Term]:
        return sorted(theorem.suppositions - self._lines, key=lambda t: (t.size, t.digest))

    def _add(self, theorem: Theorem, reason: str | None, cited: list[Source]) -> int:
        conditions = self._conditions(theorem)
        if (key := (theorem.truth, *conditions)) not in self._numbers:
            self._numbers[key] = self._first + len(self.steps)
            reasons = [x.reason for x in cited if isinstance(x, Rule)] + [reason or ""]
            sources = [x for x in cited if not isinstance(x, Rule)]
            earlier = (self.steps[x - self._first].truth for x in sources if isinstance(x, int))
            moments = _moments(theorem, [*earlier, *[theorem.truth] * (not any(reasons))])
            words = "; ".join([*filter(None, reasons if any(reasons) else ["algebra"]), *moments])
            self.steps.append(Step(theorem.truth, conditions, words, sources))
        return self._numbers[key]


def _closed(step: Step) -> Term:
    """With its conditions, and for all of its points."""
    whole = tidied(step.truth)
    if step.conditions:  # `implies` would turn a condition that is a negation into an `or`
        whole = term("or", term("not", build.both(*map(tidied, step.conditions))), whole)
    for x in reversed(points([whole])):
        whole = bind("all", x, whole)
    return whole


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
    terms = [_closed(step) for chain in chains for step in chain]
    translated = translation(statement, terms)
    loops = Loops(translated.fresh)
    terms = [*map(loops, terms)]
    meanings = translated.abbreviate(repeated([*terms, *loops.definitions], LONGEST), "T")
    printer = FormulaPrinter(translated.names)

    def math(expression: Any) -> str:
        return rf"$\displaystyle {printer(expression).latex}$"

    yield r"\textit{Proof.} Rearrangements and plain signs go unsaid."
    if loops.definitions:
        yield f"In it, {', '.join(math(translated(t)) for t in loops.definitions)}."
    if meanings:
        named = (f"{math(translated(t))} for {math(x)}" for t, x in meanings.items())
        yield f"Write {', '.join(named)}."
    numbered = enumerate(terms, 1)
    for i, chain in enumerate(chains, 1):
        yield from [r"\par\noindent In another case:"] * (i > 1)
        yield r"\begin{list}{}{\leftmargin=3em\labelwidth=2.5em\itemsep=0pt}"
        for step, (number, t) in zip(chain, numbered, strict=False):
            reason = rf"{{\small\itshape {_why(step)}}}"
            yield rf"\item[({number})] {math(translated(t))}\\*[2pt] {reason}"
        yield r"\end{list}"


def _why(step: Step) -> str:
    cited = [f"({x})" if isinstance(x, int) else x for x in sorted(step.sources, key=_order)]
    reason = step.reason.replace("–", "--")
    text = f"from {', '.join(cited)}: {reason}" if cited else reason
    return text + "".join(f". This is {note}" for note in dict.fromkeys(step.notes)) + "."


def _order(x: int | str) -> tuple[bool, int | str]:
    return isinstance(x, str), x
