"""Checking a witness or a proof again, with no search."""

import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

import numpy as np

from drotheory.verify.deadline import run_until
from drotheory.verify.guards import blaming, check_arguments
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.reader.state import watching
from drotheory.verify.kernel.recheck import recheck
from drotheory.verify.kernel.stored import Stored
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import Rejected, Spent, Unprovable
from drotheory.verify.language.notation import parsed, plain
from drotheory.verify.language.relations import is_sampled
from drotheory.verify.language.results import Case, Decision, Outcome
from drotheory.verify.proving import objection_to
from drotheory.verify.search.judge import Judge
from drotheory.verify.second_opinion.dispute import dispute_at


def recertify(claim: Claim, witness: Mapping[str, Any], *, seconds: float = 60) -> Case:
    """Check a witness again, with no search. It may come from `result.witness` or from JSON.

    Raises ValueError if it lies outside the domain, breaks a premise, or is not shown to fail
    within `seconds`.
    """
    check_arguments(claim, 0, seconds, 1)
    case = run_until(time.monotonic() + seconds, lambda: _recertified(claim, witness))
    if not isinstance(case, Case):
        raise ValueError(f"the witness of {claim.id} was not decided in {seconds:g} seconds")
    return case


def recertify_proof(claim: Claim, proof: Mapping[str, Any], *, seconds: float = 60) -> None:
    """Check `result.to_dict()["proof"]` again, with no search. z3's questions are asked again.

    Raises ValueError if it does not prove the claim, or is not checked within `seconds`.
    """
    check_arguments(claim, 0, seconds, 1)
    end = time.monotonic() + seconds

    def checked() -> Proof | None:
        with suppress(Spent), np.errstate(all="ignore"), watching(claim.parts):
            found = recheck(claim, cast(Stored, proof), end)  # which takes nothing in it on trust
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                if reason := objection_to(claim, found, end):
                    raise ValueError(reason)
            return found
        return None

    try:
        found = run_until(end, checked)
    except ValueError as error:
        raise ValueError(f"the proof of {claim.id} does not stand: {error}") from error
    except (Exception, Unprovable) as error:
        raise ValueError(f"the proof of {claim.id} is damaged: {error!r}") from error
    if not isinstance(found, Proof):
        raise ValueError(f"the proof of {claim.id} was not checked in {seconds:g} seconds")


def _recertified(claim: Claim, witness: Mapping[str, Any]) -> Case:
    if witness.keys() != claim.variables.keys():
        raise ValueError(f"a witness of {claim.id} gives exactly {', '.join(claim.variables)}")
    values = {name: parsed(witness[name]) for name in claim.variables}
    space = claim.space()
    space.is_far = True
    decision, dispute, needs_samples = Decision(Outcome.REJECTED), None, False
    with blaming(claim), suppress(Rejected):
        floats = space.fit(values)  # finds out which domains are strategies
        judge = Judge(claim, space)
        decision = judge(values)
        if decision.error:
            raise claim.error(decision.error, values) from decision.error
        dispute = dispute_at(judge.certifier.reader, space, decision)
        is_open = decision.outcome is Outcome.UNDECIDED and not decision.left_open
        if decision.case is None and is_open:
            needs_samples = is_sampled(claim.evaluate(floats)[0])
    if needs_samples:
        raise ValueError(f"{claim.id} is decided by samples: check it with starts=[witness]")
    if doubt := dispute.reason if dispute else decision.left_open:
        raise ValueError(f"the witness of {claim.id} is in doubt: {doubt}")
    if decision.case is None:
        raise ValueError(f"the witness does not meet the premises of {claim.id} for certain")
    for name, value in decision.case.values.items():
        if plain(value) != plain(witness[name]):
            raise ValueError(f"the witness's {name} is not in {claim.domain[name]}")
    if not decision.fails:
        raise ValueError(f"the witness is not shown to break {claim.id}")
    return decision.case
