"""Certificates in JSON's types. Reading builds the kernel's own classes, and runs nothing else."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypedDict

from flint import fmpq, fmpq_mpoly, fmpz

from drotheory.verify.kernel import algebra, boxes, cases, slopes, smt
from drotheory.verify.kernel.gram.cover import GramProof
from drotheory.verify.kernel.gram.system import Multipliers, Split
from drotheory.verify.kernel.logic import derivation
from drotheory.verify.kernel.numbers.facts import RING, Fact, Polynomial
from drotheory.verify.kernel.obligation import Obligation, Proof
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.notation import Json

Lemmas = Iterable[tuple[Claim, Proof]]

FORMAT = 2
SIGNS = {">": {1}, "<": {-1}, ">=": {0, 1}, "<=": {-1, 0}, "=": {0}, "!=": {-1, 1}}
_TERM = r"(?:\d+(?:/[1-9]\d*)?|x\d+(?:\^\d{1,3})?)(?:\*x\d+(?:\^\d{1,3})?)*+"
_POLYNOMIAL = re.compile(rf"-?{_TERM}(?: [+-] {_TERM})*+", re.ASCII)
_VALUE = re.compile(r"p(\d+)(?: (\S+) 0)?|(-?\d+)/([1-9]\d*)|'(.*)", re.ASCII | re.DOTALL)


#: "for" lists the fingerprints of the obligations that it settles.
Entry = TypedDict("Entry", {"for": str, "is": Json})


class Stored(TypedDict, total=False):
    """A proof as it should be written. What a file holds is found out by checking it."""

    format: int
    #: Of a lemma: its claim's.
    id: str
    lemmas: list["Stored"]
    polynomials: list[str]
    #: Of a proof by the ledger. A cover is a part, and the most members that were gone through.
    covers: list[list[Any]]
    certificates: list[Entry]
    #: Of a proof from a formula.
    derivation: derivation.Written
    #: Of a proof for a class of functions.
    dimensions: list[str]
    multipliers: Json


def relation(fact: Fact) -> str:
    return next(name for name, signs in SIGNS.items() if signs == fact.signs)


def fingerprint(obligation: Obligation) -> str:
    """Only says which certificate to try: the kernel checks that it fits."""
    facts = [[(f.name, sorted(f.signs)) for f in clause] for clause in obligation.clauses]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def written(proof: Proof) -> Stored:
    writer, places = Writer(), {}
    if isinstance(proof, GramProof):
        multipliers = writer.write([certificate for _, certificate in proof.certificates])
        return {"format": FORMAT, "dimensions": list(proof.dimensions), "multipliers": multipliers}
    if proof.derivation is not None:
        return written_derivation(proof.derivation, proof.lemmas)
    certificates: dict[str, tuple[list[str], Json]] = {}
    for obligation, certificate in proof.steps:
        if id(certificate) not in places:  # many paths share one answer of z3's
            places[id(certificate)] = certificates.setdefault(
                repr(data := writer.write(certificate)), ([], data)
            )
        places[id(certificate)][0].append(fingerprint(obligation))
    return {
        "format": FORMAT,
        "covers": [[dict(part), *rest] for part, *rest in proof.covers],
        "polynomials": list(writer.polynomials),
        "certificates": [
            {"for": " ".join(dict.fromkeys(keys)), "is": data}
            for keys, data in certificates.values()
        ],
        "lemmas": _written_lemmas(proof.lemmas),
    }


def written_derivation(found: derivation.Derivation, lemmas: Lemmas) -> Stored:
    writer = Writer()
    steps = derivation.written(found, writer.write)
    return {
        "format": FORMAT,
        "derivation": steps,
        "polynomials": list(writer.polynomials),
        "lemmas": _written_lemmas(lemmas),
    }


def _written_lemmas(lemmas: Lemmas) -> list[Stored]:
    return [{"id": claim.id, **written(lemma)} for claim, lemma in lemmas]


class Writer:
    """The third polynomial is "p2", a fact about it "p2 >= 0", and a rational "3/4"."""

    def __init__(self) -> None:
        self.polynomials: dict[str, int] = {}

    def _named(self, text: str) -> str:
        return f"p{self.polynomials.setdefault(text, len(self.polynomials))}"

    def write(self, x: Any) -> Json:
        if isinstance(x, Fact):
            return f"{self._named(x.name)} {relation(x)} 0"
        if isinstance(x, fmpq_mpoly):
            return self._named(str(x))
        if isinstance(x, tuple | list):
            return list(map(self.write, x))
        if isinstance(x, Mapping):
            return {"map": self.write(list(x.items()))}
        if isinstance(x, frozenset):
            return {"set": sorted(map(self.write, x), key=str)}
        if is_dataclass(x):
            names = (field.name for field in fields(x) if field.name != "z3")
            return {"class": type(x).__name__, **{n: self.write(getattr(x, n)) for n in names}}
        if x is None or isinstance(x, int | str):
            return f"'{x}" if isinstance(x, str) else x
        return int(x) if isinstance(x, fmpz) else f"{x.numerator}/{x.denominator}"


#: The certificates and their parts.
_CLASSES: dict[str, type] = {
    kind.__name__: kind
    for kind in (
        *(algebra.Identity, algebra.Summand, algebra.Coefficients, cases.Cases, boxes.Boxes),
        *(slopes.Slope, smt.Unsat, smt.Question, smt.Consequence, Multipliers, Split),
    )
}


class Loader:
    """`ask` puts a question to z3 again, and gives the solver that knows the answer."""

    def __init__(
        self, polynomials: list[str], ask: Callable[[smt.Question], smt.Z3] | None
    ) -> None:
        self._texts, self._ask = polynomials, ask
        self._polynomial, self._text = cache(self._new_polynomial), cache(self._new_text)

    def _new_polynomial(self, i: int) -> Polynomial:
        if not _POLYNOMIAL.fullmatch(self._texts[i]):
            raise ValueError(f"p{i} is not a polynomial")
        return fmpq_mpoly(self._texts[i], RING)

    def _new_text(self, text: str) -> Fact | Polynomial | fmpq | str:
        if not (match := _VALUE.fullmatch(text)):
            raise ValueError(f"{text[:40]!r} is no part of a certificate")
        i, signs, above, below, words = match.groups()
        if i is None:
            return words if above is None else fmpq(fmpz(above), fmpz(below))
        f = self._polynomial(int(i))
        return Fact.of(f, frozenset(SIGNS[signs])) if signs else f

    def read(self, x: Json) -> Any:
        if isinstance(x, str):
            return self._text(x)
        if isinstance(x, list):
            return tuple(map(self.read, x))
        if x is None or isinstance(x, int):
            return x
        if not isinstance(x, dict):
            raise ValueError(f"{x!r} is not exact")
        parts = {name: self.read(part) for name, part in x.items() if name != "class"}
        if "class" not in x:
            return dict(parts["map"]) if "map" in parts else frozenset(parts["set"])
        if (kind := _CLASSES[x["class"]]) is smt.Unsat and self._ask:
            parts["z3"] = self._ask(parts["question"])
        return kind(**parts)
