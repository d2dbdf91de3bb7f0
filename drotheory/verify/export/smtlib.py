"""A proof's questions in SMT-LIB, so that another solver can answer them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from drotheory.verify.export.proof_latex import MARK
from drotheory.verify.kernel.algebra import Coefficients, Identity
from drotheory.verify.kernel.cases import Cases, assuming
from drotheory.verify.kernel.logic import lowering
from drotheory.verify.kernel.logic.derivation import theorems
from drotheory.verify.kernel.logic.normal import Normaliser
from drotheory.verify.kernel.numbers.facts import Clause, Fact
from drotheory.verify.kernel.obligation import Obligation, Proof
from drotheory.verify.kernel.smt import Z3, Question, Unsat
from drotheory.verify.language.errors import ExportError, Unprovable

_RELATIONS = {(1,): ">", (-1,): "<", (0, 1): ">=", (-1, 0): "<=", (0,): "=", (-1, 1): "distinct"}


def proof_smtlib(id: str, proof: Proof) -> str:
    found = [question for step in proof.steps for question in _questions(*step)]
    found += _plain_questions(proof)
    if not (questions := dict.fromkeys(filter(None, found))):
        raise ExportError(f"the proof of {id} holds no question for a solver")
    heading = [
        f"; {MARK}",
        f"; {' '.join(id.split())}: every answer must be unsat.",
        *(["; The steps by derivatives or enclosures are left out."] if None in found else []),
        *(
            ["; The steps by rules and normal forms, as of sums and maxima, are left out."]
            if proof.derivation
            else []
        ),
        "; A name such as x0_x1 is a product, which is taken for an unknown of its own.",
        "(set-logic QF_NRA)",
    ]
    return "\n".join([*heading, *(line for q in questions for line in _lines(q))]) + "\n"


def _plain_questions(proof: Proof) -> Iterator[Question]:
    """The steps of a proof from a formula that add or restate facts, and so need no certificate.

    Some rest on what normal forms know, which a question lacks. z3 tells which do not.
    """
    z3 = Z3(lambda _: None)
    for step in theorems(proof.derivation or ()):
        if step.rule == "added" or (step.how == "conclude" and step.certificate is None):
            facts = [x.truth for x in step.premises]
            # The step's own normaliser still has the deadline of its check.
            nf = Normaliser(lambda _: None, step.context.nf.known)
            with suppress(Unprovable):  # it has too many cases to be written out
                question = Question(lowering.obligation(nf, facts, step.truth).clauses, True)
                if any(fact.symbols for clause in question.clauses for fact in clause):
                    z3.ask(question, 100_000, 10, lambda *_: None)
                    yield from [question] * z3.has_refuted(question)


def _questions(obligation: Obligation, evidence: Any) -> Iterator[Question | None]:
    """None for a step that rests on more than the polynomial facts."""
    if isinstance(evidence, Unsat):
        yield evidence.question
    elif isinstance(evidence, Cases):
        for fact, part in evidence.cases:
            yield from _questions(assuming(obligation, fact), part)
    else:
        is_algebra = isinstance(evidence, Identity | Coefficients)
        yield Question(obligation.clauses, False) if is_algebra else None


def _lines(question: Question) -> list[str]:
    names: set[str] = set()
    asserted = [f"(assert {_clause(c, question.is_linear, names)})" for c in question.clauses]
    declared = [f"(declare-const {name} Real)" for name in sorted(names)]
    return ["(push 1)", *declared, *asserted, "(check-sat)", "(pop 1)"]


def _clause(clause: Clause, is_linear: bool, names: set[str]) -> str:
    return _applied("or", [_fact(fact, is_linear, names) for fact in clause])


def _fact(fact: Fact, is_linear: bool, names: set[str]) -> str:
    terms = []
    for powers, c in fact.polynomial.terms():
        factors = [f"x{i}" for i, power in enumerate(powers) for _ in range(power)]
        factors = ["_".join(factors)] if is_linear and factors else factors
        names.update(factors)
        terms.append(_applied("*", [_number(c), *factors]))
    return f"({_RELATIONS[tuple(sorted(fact.signs))]} {_applied('+', terms or ['0.0'])} 0.0)"


def _number(c: Any) -> str:
    size = f"{abs(c.p)}.0" if c.q == 1 else f"(/ {abs(c.p)}.0 {c.q}.0)"
    return size if c >= 0 else f"(- {size})"


def _applied(operator: str, parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({operator} {' '.join(parts)})"
