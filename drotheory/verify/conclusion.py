"""From what a search found to a verdict and its evidence."""

import itertools
import math
from typing import Any

from drotheory.verify.deadline import OutOfTime
from drotheory.verify.kernel.witness import NOT_PROVED, replayed
from drotheory.verify.language.blame import raised_at
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.notation import briefly
from drotheory.verify.language.relations import Probability
from drotheory.verify.language.results import Arithmetic, Decision, Verdict
from drotheory.verify.provers.strategy import Attempt
from drotheory.verify.proving import Proving
from drotheory.verify.result import Result
from drotheory.verify.search.state import Search
from drotheory.verify.search.sums import Sums
from drotheory.verify.search.tactics.sampling import Race

#: Fewer distinct valid cases than this support nothing, unless they are all that there are.
ENOUGH_CASES = 20

#: A bound is called loose if every case was tried, and none reaches this share of it.
LOOSE = 0.9
#: The evidence says so if a smaller share of the cases drawn met the premises.
FEW_MET = 0.25
#: A case on floats is shown as the tightest if it is tighter than the exact ones by this much.
CLEARLY = 1e-6
ENOUGH_FAILURES = 200
#: A float of more characters was computed, not typed, and may be off by this share.
LONG_FLOAT, ROUNDING = 15, 1e-14

Finding = tuple[Verdict, str, dict[str, Any]]


def conclude(
    search: Search, seed: int, proof: Attempt | None, race: Race | None, unproved: str | None
) -> Result:
    if search.found.simplest:
        verdict, evidence, details = _refuted(search)
    elif race and not search.found.suspect:
        verdict, evidence, details = _sampled(search, race, proof)
    else:
        verdict, evidence, details = _unrefuted(search, proof)
    tried = search.tried
    vacuous = sum(tried.vacuous) / len(tried.vacuous) if tried.vacuous else None
    if verdict is not Verdict.REFUTED and _bounds_nothing(search):
        vacuous, details = 1.0, details | {"tightness": None}
    if vacuous and verdict is not Verdict.REFUTED:
        evidence += "; vacuous in all" if vacuous == 1 else f"; vacuous in {min(vacuous, 0.99):.0%}"
    drawn = tried.met + tried.missed
    if verdict is Verdict.SUPPORTED and not tried.is_complete and tried.met < FEW_MET * drawn:
        evidence += f"; only {tried.met:,} of {drawn:,} cases drawn met the premises"
    if not race and tried.is_complete and 0 < details.get("tightness", 1) < LOOSE:
        factor = 1 / details["tightness"]
        evidence += f"; loose by {factor:,.{int(factor < 10)}f} ×"
    if verdict is Verdict.SUPPORTED:
        details |= {"unproved": unproved}
    return _result(search, seed, (verdict, evidence, details | {"vacuous": vacuous}))


def _bounds_nothing(search: Search) -> bool:
    """Whether a probability's bound was trivial in every case. Then a tie shows no tightness."""
    if sampled := search.tried.sampled:
        return all(isinstance(c.left, Probability) and c.right <= 0 for _, c in sampled)
    return search.sums.is_vacuous


def disputed(search: Search, seed: int, reason: str) -> Result:
    return _result(search, seed, (Verdict.INCONCLUSIVE, reason, {}))


def interrupted(search: Search, proving: Proving, seed: int, late: OutOfTime) -> Result:
    """A witness or a proof stands. Support does not, if the case left open might have failed."""
    search.note_lateness()
    if proving.accepted and not (late.was_swallowed or search.found.simplest):
        return conclude(search, seed, proving.accepted, None, None)
    if proving.dispute and not search.found.simplest:
        return disputed(search, seed, proving.dispute)
    is_open = (
        late.case is not None or search.tried.sampled or len(search.tried.valid) < ENOUGH_CASES
    )
    if not late.was_swallowed and (search.found.worst or not (is_open or search.found.simplest)):
        return conclude(search, seed, None, None, proving.objection or proving.unproved)
    return _result(search, seed, (Verdict.INCONCLUSIVE, unfinished(search.claim, late), {}))


def unfinished(claim: Claim, late: OutOfTime) -> str:
    place = raised_at(late, claim.place.file)
    case = briefly(late.case or {})
    return "a run did not end" + f" in {place}" * bool(place) + f", at {case}" * bool(case)


def _result(search: Search, seed: int, finding: Finding) -> Result:
    verdict, evidence, details = finding
    if search.cut_short:
        evidence += "; cut short by the time limit"
    claim = search.claim
    return Result(
        id=claim.id,
        statement=claim.statement,
        verdict=verdict,
        evidence=evidence,
        expected=claim.expect,
        domain=claim.domain,
        constants=claim.constants,
        seed=seed,
        cases=len(search.tried.valid),
        repair=claim.repair,
        cut_short=search.cut_short,
        claim=claim,
        **details,
    )


def how(arithmetic: Arithmetic) -> str:
    return arithmetic if arithmetic is Arithmetic.NUMERICAL else f"certified by {arithmetic}"


def _refuted(search: Search) -> Finding:
    simplest, worst = search.found.simplest, search.found.worst
    assert simplest and simplest.case and worst  # noqa: PT018
    details = {"simplest": simplest.case, "worst": worst.case}
    if simplest.case.arithmetic is not Arithmetic.NUMERICAL:
        first = replayed(search.certifier, simplest)
        last = first if worst is simplest else replayed(search.certifier, worst)
        if not (first and last):
            return (
                Verdict.INCONCLUSIVE,
                "a witness was found, but a fresh run does not bear it out",
                {},
            )
        details = {"simplest": first, "worst": last}
    notes = [how(simplest.case.arithmetic), simplest.unread]
    rounded = [name for name, x in search.claim.constants.items() if len(x) > LONG_FLOAT]
    if rounded and worst.margin.slack > -ROUNDING:
        notes.append(f"it may rest on the rounding in {', '.join(rounded)}: compute it in the body")
    return Verdict.REFUTED, "; ".join(filter(None, notes)), details


def _too_few(search: Search, proof: Attempt | None) -> Finding | None:
    if proof or len(search.tried.valid) >= ENOUGH_CASES:
        return None
    evidence = f"only {len(search.tried.valid)} distinct cases of {search.used:,} met the premises"
    return Verdict.INCONCLUSIVE, "; ".join([evidence, *_left_out(search)]), {}


def _unrefuted(search: Search, proof: Attempt | None) -> Finding:
    if proof and proof.proof:
        return Verdict.PROVED, proof.evidence, _tightness(search) | {"proof": proof.proof}
    if proof and proof.in_doubt:
        return Verdict.INCONCLUSIVE, proof.evidence, {}
    if suspect := search.found.suspect:
        evidence = f"a case fails in floats, {_doubt(suspect)}"
        return Verdict.INCONCLUSIVE, evidence, {"suspect": suspect.case}
    if few := _too_few(search, proof):
        return few
    notes = [
        f"{len(search.tried.valid):,} cases{_sizes_tried(search)}",
        *_draws_tried(search.sums),
        *_left_out(search),
        *([proof.evidence] if proof else []),
    ]
    tightest = search.found.tightest.case if search.found.tightest else None
    if isinstance(search.claim.tolerance, int | float):
        notes.append(f"numerical, to {search.claim.tolerance:g}")
    elif search.claim.tolerance is not None:
        notes.append("some numerical")
    elif tightest and tightest.arithmetic is Arithmetic.NUMERICAL:
        unread = search.found.tightest.unread if search.found.tightest else None
        notes += filter(None, ["in floats only", unread])
    return Verdict.SUPPORTED, "; ".join(notes), _tightness(search)


def _doubt(suspect: Decision) -> str:
    if suspect.unread:
        return f"but not clear of their rounding; {suspect.unread}"
    if suspect.left_open:
        return f"but {suspect.left_open}"
    if suspect.error:
        return f"and exact numbers raise {suspect.error!r}"
    return "and intervals could not decide it"


def _sizes_tried(search: Search) -> str:
    def tried(sizes: set[int]) -> str:
        first = min(sizes)
        last = next(n for n in itertools.count(first) if n + 1 not in sizes)
        run = f"{first:,}" + f" to {last:,}" * (last > first)
        more = sum(n > last for n in sizes)
        return f"{run} and {more:,} more up to {max(sizes):,}" if more else run

    sizes = (f", {name} = {tried(sizes)}" for name, sizes in search.tried.sizes.items())
    atoms = (f", {name} on {tried(counts)} atoms" for name, counts in search.sums.atoms.items())
    return "".join([*sizes, *atoms])


def _draws_tried(sums: Sums) -> list[str]:
    most = [(k, n) for k, n in sorted(sums.draws.items()) if k > 1]
    if not most:
        return []
    (k, n), *rest = most[:3]
    return [f"up to {n:,} draws from {k} atoms" + "".join(f", {n:,} from {k}" for k, n in rest)]


def _left_out(search: Search) -> list[str]:
    reasons = {
        "for too many outcomes": search.sums.left_out,
        "that fail, since a v.forall premise was not proved there": search.found.unpaid,
    }
    return [f"{n:,} left out {reason}" for reason, n in reasons.items() if n]


def _tightness(search: Search) -> dict[str, Any]:
    if (tightest := search.found.tightest) is None:
        return {}
    closest = search.found.closest
    if closest and closest.margin.slack < tightest.margin.slack - CLEARLY:
        tightest = closest
    slack, case = tightest.margin.slack, tightest.case
    if search.sums.is_from_below and case:
        # Pr ≥ 1 − δ nears a tie as δ → 0, whatever the event: its failures must be near δ too.
        small, large = sorted([float(case.left), float(case.right)])
        if 1 - large <= (1 - slack) * (1 - small) / 2:
            return {"tightest": case}
    # 0 against 0 shows no tightness, unless the statement is about a sign and has no ratio.
    if search.found.touches_zero and slack >= 1:
        slack = 0.0
    return {"tightness": min(1 - slack, 1.0), "tightest": case}


def _sampled(search: Search, race: Race, proof: Attempt | None) -> Finding:
    if race.witness:
        case = race.witness.case()
        betting = "by a betting test on fresh samples, which trusts the declared range"
        evidence = how(case.arithmetic) if race.witness.is_binomial else betting
        if race.witness.is_binomial and race.witness.unread:
            evidence += f"; by a binomial test on floats; {race.witness.unread}"
        return Verdict.REFUTED, evidence, {"simplest": case, "worst": case}
    if race.suspect:
        evidence = "fresh samples lean against the claim, but not enough to refute it"
        if race.suspect.is_misread:
            doubt = NOT_PROVED if race.suspect.unread == NOT_PROVED else "exact runs of them do not"
            evidence = f"samples on floats refute the claim, but {doubt}"
        elif race.suspect.lacks_range:
            end = "lo" if race.suspect.mean > race.suspect.target else "hi"
            evidence = (
                "fresh samples lean against the claim, as rare values can make them do; to refute "
                f"it, declare v.expectation(draw, within=(lo, hi)) with a finite {end}"
            )
        return Verdict.INCONCLUSIVE, evidence, {"suspect": race.suspect.case()}
    if not race.samples:
        return Verdict.INCONCLUSIVE, "too few samples", {}
    if few := _too_few(search, proof):
        return few
    tightest = min(race.finalists, key=lambda tally: tally.margin.slack)
    slack = tightest.margin.slack
    tightness = 1.0 if math.isinf(slack) else min(1 - slack, 1.0)
    # A failure rate from a handful of failures is noise.
    is_known = not tightest.is_binomial or tightest.n * (1 - tightest.target) >= ENOUGH_FAILURES
    test = "exact binomial tests" if tightest.is_binomial else "t intervals"
    return (
        Verdict.SUPPORTED,
        f"{race.cases} case{'s' * (race.cases != 1)}, {race.samples:,} samples; {test}",
        {
            "tightness": tightness if is_known else None,
            "tightest": tightest.case(),
            "estimates": tuple(tally.case() for tally in race.finalists),
        },
    )
