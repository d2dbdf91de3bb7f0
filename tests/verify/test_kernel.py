"""The kernel refuses what a faulty prover offers, and a second solver agrees with z3."""

import gc
import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import cvc5
import pytest

from drotheory import verify as v
from drotheory.verify.kernel import smt
from drotheory.verify.kernel.algebra import ONE, Coefficients, Identity, Summand
from drotheory.verify.kernel.boxes import Boxes
from drotheory.verify.kernel.cases import Cases
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.numbers.facts import NEGATIVE, NONNEGATIVE, RING, ZERO, Fact
from drotheory.verify.kernel.obligation import Obligation, Proof, is_shown
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.slopes import Slope
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.errors import Rejected
from drotheory.verify.provers.strategy import Attempt, Strategy

X = RING.gen(0)
#: False, but only just.
NEAR_MISS = v.claim(x=v.reals(-1, 1))(lambda x: v.ge(x * x, Fraction(1, 10**30)))


class Flatterer:
    symbols = frozenset()

    def has_refuted(self, _):
        return True

    def shows(self, *_):
        return True


def refuted_elsewhere(obligation, consequences=()):
    """z3's true "unsat", about facts that the obligation does not give."""
    z3 = smt.Z3(lambda _: None)
    question = smt.Question(((obligation.goal,), (~obligation.goal,)), False)
    z3.ask(question, 10**6, 10, lambda *_: None)
    assert z3.has_refuted(question)
    return smt.Unsat(question, z3, consequences)


FAULTY = {
    "a class of its own": lambda _: Flatterer(),
    "an empty sum": lambda _: Identity(()),
    "a sum that is not 0": lambda o: Identity((Summand(1, ONE, (o.goal,)), Summand(1, X))),
    "a negative weight": lambda _: Identity((Summand(1, ONE), Summand(-1, ONE))),
    "a fact that is not known": lambda o: Identity(
        (Summand(1, ONE, (o.goal,)), Summand(1, ONE, (~o.goal,)))
    ),
    "a multiple of an inequality": lambda o: Identity(
        (Summand(1, ONE, (o.goal,)),), ((ONE, o.goal),)
    ),
    "a zero that is not known": lambda _: Identity(
        (Summand(1, ONE),), ((-ONE, Fact.of(ONE, ZERO)),)
    ),
    "coefficients": lambda _: Coefficients(ONE),
    "a square that does not divide": lambda _: Coefficients(X),
    "a question never asked": lambda o: smt.Unsat(smt.Question(o.clauses, False), smt.Z3(print)),
    "another question": refuted_elsewhere,
    "a solver of its own": lambda o: smt.Unsat(smt.Question(o.clauses, False), Flatterer()),
    "a subclass": lambda _: type("Identity", (Flatterer, Identity), {})(()),
    "a class of its own in a case": lambda o: Cases(((o.goal, Flatterer()),)),
    "a rule that there is not": lambda o: refuted_elsewhere(o, (smt.Consequence(~o.goal),)),
    "a root that is not one": lambda o: refuted_elsewhere(
        o, (smt.square(X, {0: o.goal.polynomial}),)
    ),
    "parts of the wrong kind": lambda _: Identity((None,)),
    "a product of unknown facts": lambda o: refuted_elsewhere(
        o, (smt.product(~o.goal, Fact.of(ONE, NONNEGATIVE - ZERO)),)
    ),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_prover_proves_nothing(name):
    ledger = Ledger(Reader(NEAR_MISS, NEAR_MISS.space()), lambda _: None)
    ledger.provers = [FAULTY[name]]
    assert ledger.cover({}, 0).obligation.goal.signs == NEGATIVE
    assert ledger.proof is None


def test_a_certificate_names_only_the_symbols_of_its_obligation():
    """Each of these is valid, but for the symbol that it brings in."""
    known, goal = Fact.of(X, NONNEGATIVE), Fact.of(X, NEGATIVE)
    sure = Identity((Summand(1, ONE, (known,)), Summand(1, ONE, (goal,))))
    obligation = Obligation(((known,), (Fact.of(1 - X, NONNEGATIVE),)), goal)
    other, y = replace(obligation, goal=Fact.of(X + 1, NEGATIVE)), RING.gen(1)
    side, zero = Fact.of(y, NEGATIVE), Fact.of(X, ZERO)
    at_zero = replace(obligation, known=((known,), (zero,)))
    for question, evidence in [
        (obligation, Cases(((side, sure), (~side, sure)))),
        (at_zero, replace(sure, multiples=((y, zero), (-y, zero)))),
        (other, Boxes((1,))),
        (other, Slope(0, ((y, ONE),), ONE, answers=(Coefficients(ONE),) * 20)),
    ]:
        assert isinstance(evidence, Slope) or evidence.shows(question, lambda _: None)
        assert 1 in evidence.symbols
        assert not is_shown(question, evidence, lambda _: None)
    assert is_shown(obligation, sure, lambda _: None)


def test_only_the_kernel_makes_a_proof():
    with pytest.raises(TypeError, match="only the kernel"):
        Proof(None, 1, claim=NEAR_MISS)
    files = Path(v.__file__).parent.parent.rglob("*.py")
    assert all("kernel" in file.parts for file in files if "SEAL" in file.read_text("utf-8"))


#: False at one irrational point, which no search can show.
NEEDLE = v.claim(x=v.reals(1, 2))(lambda x: v.gt((x * x - 2) ** 2, 0))


def forged_fact(obligation):
    """A polynomial under the name of another."""
    forged = Fact(ONE, obligation.goal.name, obligation.goal.signs)
    return Identity((Summand(1, ONE), Summand(1, ONE, (forged,))))


def forged_answer(obligation):
    z3, question = smt.Z3(print), smt.Question(obligation.clauses, False)
    z3._refuted.add(question)
    return smt.Unsat(question, z3)


def forged_consequence(obligation):
    step = smt.square(X, {})
    vars(step)["fact"] = ~obligation.goal
    return refuted_elsewhere(obligation, (step,))


def rejecting(_):
    raise Rejected


@pytest.mark.parametrize("prover", [forged_fact, forged_answer, forged_consequence, rejecting])
def test_a_prover_that_misleads_the_ledger_does_not_mislead_the_replay(prover, monkeypatch):
    def prove(_):
        ledger = Ledger(Reader(claim, claim.space()), lambda _: None)
        ledger.provers = [prover]
        assert ledger.cover({}, 0) is None
        return Attempt(ledger.proof, "by a faulty prover")

    claim = NEEDLE
    if prover is rejecting:  # which is heard only at a fork
        claim = v.claim(x=v.reals(1, 2))(lambda x: v.lt(int(x * x == 2), 1))
    monkeypatch.setattr(Strategy, "prove", prove)
    result = v.check(claim, effort=0.01)
    assert result.verdict == "supported"
    assert result.unproved.startswith("a proof was found, but")


def test_a_proof_of_another_claim_gives_no_verdict(monkeypatch):
    true = v.claim(x=v.reals(1, 2))(lambda x: v.ge((x * x - 2) ** 2, 0))
    proof = v.check(true, effort=0.01).proof
    assert proof.is_replayed
    monkeypatch.setattr(Strategy, "prove", lambda _: Attempt(proof, "borrowed"))
    assert v.check(NEEDLE, effort=0.01).verdict == "supported"


def test_a_witness_is_run_again_whoever_offers_it(monkeypatch):
    false = v.claim(x=v.reals(1, 2))(lambda x: v.lt(x, 1))
    witness = Certifier(false, false.space()).certify({"x": 1})
    monkeypatch.setattr(Strategy, "prove", lambda _: Attempt(witness=witness))
    result = v.check(NEEDLE, effort=0.01)
    assert (result.verdict, result.certified) == ("inconclusive", False)


def test_some_sizes_are_no_proof_of_all():
    claim = v.claim(n=v.integers(1, 3))(lambda n: v.le(n, 2))
    ledger = Ledger(Reader(claim, claim.space()), lambda _: None)
    assert [ledger.cover({"n": i}, 0) for i in (0, 1)] == [None, None]
    assert ledger.cover({}, 64) is not None
    assert ledger.proof is None


def answers(script):
    solver = cvc5.Solver(terms := cvc5.TermManager())
    solver.setOption("incremental", "true")
    parser = cvc5.InputParser(solver, symbols := cvc5.SymbolManager(terms))
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "proof")
    said = []
    while not (command := parser.nextCommand()).isNull():
        said += command.invoke(solver, symbols).split()
    return said


PAIR = {"n": v.integers(1, 3), "x": lambda n: v.vectors(n, -5, 5)}
PROVED = {
    "branches": v.claim(**PAIR)(lambda n, x: v.le(sum(x), n * max(x))),
    "roots": v.claim(**PAIR)(lambda n, x: v.le(sum(abs(x)), v.sqrt(n) * v.sqrt(x @ x))),
    "a quotient": v.claim(x=v.reals(0.5, math.inf))(lambda x: v.le(abs(x - 1) / (x + 1), 1)),
}


@pytest.mark.parametrize("name", PROVED)
def test_cvc5_answers_as_z3_did(name):
    script = v.check(PROVED[name], effort=0.02).to_smtlib()
    assert answers(script) == ["unsat"] * script.count("(check-sat)") != []


def test_cvc5_would_see_a_question_that_is_too_weak():
    script = v.check(PROVED["branches"], effort=0.02).to_smtlib()
    weakened = "\n".join(x for x in script.splitlines() if not x.startswith("(assert (>"))
    assert "sat" in answers(weakened)


def test_a_check_keeps_neither_a_solver_nor_its_ledger():
    def alive():
        gc.collect()
        return sum(type(x).__name__ in ("Context", "Ledger") for x in gc.get_objects())

    middle = v.claim(x=v.vectors(3, 0, 1))(lambda x: v.le(sorted(x * x)[1], max(x)))
    v.check(middle, effort=0.02)
    before = alive()
    result = v.check(middle, effort=0.02)
    assert result.evidence == "by z3"
    assert alive() <= before
