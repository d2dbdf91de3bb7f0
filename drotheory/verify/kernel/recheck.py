"""Checking a stored proof: the body runs on symbols as before, and nothing is searched for."""

import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.exhaustion import exhaust
from drotheory.verify.kernel.gram.cover import Cover
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.logic.derivation import replayed, theorems
from drotheory.verify.kernel.obligation import Obligation, Proof, is_shown
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.kernel.smt import Z3, Question
from drotheory.verify.kernel.stored import FORMAT, Loader, fingerprint
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import NoFormula, Spent, Unprovable

#: z3 takes its limit in milliseconds, as 32 bits.
MOST_SECONDS = 1e6


def recheck(claim: Claim, stored: Mapping[str, Any], deadline: float) -> Proof:
    """Raises ValueError if the certificates do not prove the claim, and Spent at the deadline."""
    if (format := stored.get("format")) != FORMAT:
        raise ValueError(f"its format is {format!r}, and this drotheory reads {FORMAT}")
    certifier = Certifier(claim, claim.space())
    certifier.deadline = deadline
    if "derivation" in stored:
        return _by_its_formula(claim, stored, deadline)
    if stored.get("covers"):
        return _by_the_ledger(certifier, stored, deadline)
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


def _loader(stored: Mapping[str, Any], deadline: float) -> tuple[Loader, Spend]:
    def spend(_: float) -> None:
        if time.monotonic() > deadline:
            raise Spent

    def ask(question: Question) -> Z3:
        z3.ask(question, 0, min(deadline - time.monotonic(), MOST_SECONDS), lambda *_: spend(0))
        return z3

    z3 = Z3(spend)
    return Loader(stored["polynomials"], ask), spend


def _by_its_formula(claim: Claim, stored: Mapping[str, Any], deadline: float) -> Proof:
    (loader, spend), lemmas = _loader(stored, deadline), dict[Claim, Proof]()

    def is_proved(lemma: Claim) -> bool:
        if lemma not in lemmas and (proof := _lemma(stored["lemmas"], deadline, lemma)):
            lemmas[lemma] = proof
        return lemma in lemmas

    try:
        statement = statement_of(claim)
        found = replayed(statement, stored["derivation"], loader.read, is_proved, spend)
    except (NoFormula, Unprovable) as stop:
        raise ValueError(f"its steps do not prove the claim's formula: {stop}") from None
    solved = (x for x in theorems(found) if x.how == "conclude" and x.arguments[2])
    steps = tuple((x.context.obligation(*x.arguments[:2]), x.arguments[2]) for x in solved)
    return Proof(len(found), steps, claim, (), tuple(lemmas.items()), statement, found)


def _by_the_ledger(certifier: Certifier, stored: Mapping[str, Any], deadline: float) -> Proof:
    (loader, spend), entries = _loader(stored, deadline), stored["certificates"]
    places = {key: i for i, entry in enumerate(entries) for key in entry["for"].split()}
    certificates = [loader.read(entry["is"]) for entry in entries]

    def look_up(obligation: Obligation) -> Any:
        if (i := places.get(fingerprint(obligation))) is not None:
            # What a malformed certificate raises must not reach the body, which might catch it.
            with suppress(Exception):
                return certificates[i] if is_shown(obligation, certificates[i], spend) else None
        return None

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


def _lemma(proofs: list[Any], deadline: float, claim: Claim) -> Proof | None:
    for proof in proofs:
        with suppress(ValueError):  # several claims may have one id
            if proof["id"] == claim.id:
                return recheck(claim, proof, deadline)
    return None
