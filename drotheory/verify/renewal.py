"""Stored proofs and witnesses. One that no longer fits its claim is made again."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from drotheory.verify import engine, recertification
from drotheory.verify.guards import check_arguments
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.results import Case, Verdict
from drotheory.verify.result import Result
from drotheory.verify.seal import is_altered

_log = logging.getLogger("drotheory")


def recertify(claim: Claim, witness: Mapping[str, Any], *, seconds: float = 60) -> Case:
    """Check a witness again, with no search. It may come from `result.witness` or from JSON.

    If it names a variable that the claim no longer has, the claim is refuted again: a warning is
    logged, and the new witness is returned.

    Raises ValueError if it lies outside the domain, breaks a premise, or is not shown to fail
    within `seconds`.
    """
    check_arguments(claim, 0, seconds, 1)
    is_stale = not witness.keys() <= claim.variables.keys()
    case, is_new = witness_again(claim, witness, seconds, is_stale=is_stale)
    if is_new:
        _log.warning("%s was refuted again, since its stored witness no longer fits", claim.id)
    return case


def recertify_proof(claim: Claim, proof: Mapping[str, Any], *, seconds: float = 60) -> None:
    """Check `result.to_dict()["proof"]` again, with no search. z3's questions are asked again.

    If it is undamaged but no longer fits, the claim is proved again, and a warning is logged.

    Raises ValueError if it is damaged, or the claim is not shown to hold within `seconds`.
    """
    if proof_again(claim, proof, seconds):
        _log.warning("%s was proved again, since its stored proof no longer fits", claim.id)


def witness_again(
    claim: Claim, witness: Mapping[str, Any], seconds: float, *, is_stale: bool, **search: Any
) -> tuple[Case, bool]:
    """A failing case, and whether it is new. `is_stale`: the claim has changed since."""
    end = time.monotonic() + seconds
    try:
        return recertification.recertify(claim, witness, seconds=seconds), False
    except ValueError as misfit:
        if not is_stale:
            raise
        case = _checked_again(claim, Verdict.REFUTED, misfit, end, search).simplest
    assert case
    return case, True


def proof_again(claim: Claim, proof: Mapping[str, Any], seconds: float, **search: Any) -> bool:
    """Whether a new proof was needed. `search` has the `seed` and `effort` to make it with."""
    check_arguments(claim, 0, seconds, 1)
    end = time.monotonic() + seconds
    try:
        recertification.recertify_proof(claim, proof, seconds=seconds)
    except ValueError as misfit:
        if not isinstance(proof, Mapping) or is_altered(proof):
            raise
        _checked_again(claim, Verdict.PROVED, misfit, end, search)
        return True
    return False


def _checked_again(
    claim: Claim, verdict: Verdict, misfit: ValueError, end: float, search: dict[str, Any]
) -> Result:
    if (seconds := end - time.monotonic()) <= 0:
        raise misfit
    try:
        result = engine.check(claim, seconds=seconds, **search)
    except ValueError as error:
        raise ValueError(f"{misfit}. A new check raises: {error}") from error
    if result.verdict is not verdict:
        where = f" at {result.simplest}" if result.simplest else f" ({result.evidence})"
        raise ValueError(f"{misfit}. Checked again, it is {result.verdict}{where}") from misfit
    return result
