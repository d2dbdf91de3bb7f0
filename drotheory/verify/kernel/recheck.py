"""Checking a stored proof: the body runs on symbols as before, and nothing is searched for."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.exhaustion import exhaust
from drotheory.verify.kernel.gram.cover import Cover, GramProof
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.logic.derivation import replayed, theorems
from drotheory.verify.kernel.obligation import SEAL, Certificate, Obligation, Proof
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.kernel.smt import Z3, Question
from drotheory.verify.kernel.stored import FORMAT, Loader, Stored, fingerprint, written
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import NoFormula, Spent, Unprovable

#: z3 takes its limit in milliseconds, as 32 bits.
MOST_SECONDS = 1e6


def vouched(claim: Claim, proof: Proof, deadline: float) -> Proof:
    """A proof that may give a verdict, from the written form of one that provers had a hand in."""
    if type(proof) in (Proof, GramProof) and proof.is_replayed and proof.claim is claim:
        return proof
    try:
        return recheck(claim, written(proof), deadline)
    except ValueError:
        raise
    except (Exception, Unprovable) as error:
        raise ValueError(f"its certificates are malformed: {error!r}") from error


def recheck(claim: Claim, stored: Stored, deadline: float) -> Proof:
    """Raises ValueError if the certificates do not prove the claim, and Spent at the deadline."""
    return replace(_rechecked(claim, stored, deadline), seal=SEAL, is_replayed=True)


def _rechecked(claim: Claim, stored: Stored, deadline: float) -> Proof:
    if (format := stored.get("format")) != FORMAT:
        raise ValueError(f"its format is {format!r}, and this drotheory reads {FORMAT}")
    certifier = Certifier(claim, claim.space())
    certifier.deadline = deadline
    if "derivation" in stored:
        with _loading(stored, deadline) as (loader, spend):
            return _by_its_formula(claim, stored, deadline, loader, spend)
    if stored.get("covers"):
        with _loading(stored, deadline) as (loader, spend):
            return _by_the_ledger(certifier, stored, deadline, loader, spend)
    if claim.tolerance is not None:
        raise ValueError("a claim with a tolerance is only tested")
    if "multipliers" in stored:
        found = iter(Loader([], None).read(stored["multipliers"]))
        cover = Cover(certifier.reader, stored["dimensions"], {}, deadline)
        if gram := cover.prove(lambda *_: next(found, None), lambda end: end.is_shown):
            return gram
        raise ValueError("its multipliers do not fit")
    if proof := exhaust(certifier, lambda case: not (case.fails or certifier.is_late())):
        return proof
    raise ValueError("not every case of a finite domain holds exactly")


@contextmanager
def _loading(stored: Stored, deadline: float) -> Iterator[tuple[Loader, Spend]]:
    """z3 is asked each question again, by a solver that no prover has held."""

    def spend(_: float) -> None:
        if time.monotonic() > deadline:
            raise Spent

    def ask(question: Question) -> Z3:
        if not z3.has_refuted(question):
            seconds = min(deadline - time.monotonic(), MOST_SECONDS)
            z3.ask(question, 0, seconds, lambda *_: spend(0))
        return z3

    with closing(Z3(spend)) as z3:
        yield Loader(stored["polynomials"], ask), spend


def _by_its_formula(
    claim: Claim, stored: Stored, deadline: float, loader: Loader, spend: Spend
) -> Proof:
    lemmas = dict[Claim, Proof]()

    def is_proved(lemma: Claim) -> bool:
        if lemma not in lemmas and (proof := _lemma(stored["lemmas"], deadline, lemma)):
            lemmas[lemma] = proof
        return lemma in lemmas

    try:
        statement = statement_of(claim)
        found = replayed(statement, stored["derivation"], loader.read, is_proved, spend)
    except (NoFormula, Unprovable) as stop:
        raise ValueError(f"its steps do not prove the claim's formula: {stop}") from None
    steps = tuple(
        (x.context.obligation(x.truth, x.premises), x.certificate)
        for x in theorems(found)
        if x.certificate
    )
    return Proof(SEAL, len(found), claim, steps, (), tuple(lemmas.items()), statement, found)


def _by_the_ledger(
    certifier: Certifier, stored: Stored, deadline: float, loader: Loader, spend: Spend
) -> Proof:
    entries = stored["certificates"]
    places = {key: i for i, entry in enumerate(entries) for key in entry["for"].split()}
    certificates: list[Certificate] = [loader.read(entry["is"]) for entry in entries]

    def look_up(obligation: Obligation) -> Certificate | None:
        i = places.get(fingerprint(obligation))
        return None if i is None else certificates[i]

    ledger = Ledger(certifier.reader, spend)
    ledger.provers, ledger.prove_lemma = (
        [look_up],
        cache(partial(_lemma, stored["lemmas"], deadline)),
    )
    for part, most_members in stored["covers"]:
        if not all(type(i) is int and i >= 0 for i in (*part.values(), most_members)):
            raise ValueError("it names a part that no domain has")
        if gap := ledger.cover(part, most_members, deadline):
            spend(0)
            raise ValueError(gap.reason(certifier.reader, "no certificate settles"))
    if not ledger.proof:
        raise ValueError("it leaves out a part of the domain")
    return ledger.proof


def _lemma(proofs: list[Stored], deadline: float, claim: Claim) -> Proof | None:
    for proof in proofs:
        with suppress(ValueError):  # several claims may have one id
            if proof["id"] == claim.id:
                return recheck(claim, proof, deadline)
    return None
