"""Cases drawn, and shrunk, by Hypothesis."""

from contextlib import suppress
from unittest import mock

import hypothesis
from hypothesis import strategies as st
from hypothesis.errors import Flaky, Unsatisfiable
from hypothesis.internal.conjecture.providers import HypothesisProvider

from drotheory.verify.language.errors import ClaimError, Spent
from drotheory.verify.search.state import Search
from drotheory.verify.search.trial import Trial

PHASES = (hypothesis.Phase.generate, hypothesis.Phase.target, hypothesis.Phase.shrink)


class _Witness(Exception):
    """Tells Hypothesis to shrink."""


def _none(*_: object, **__: object) -> None:
    return None


def draw(search: Search, examples: int, shrinks: int) -> list[Trial]:
    """The valid cases among `examples`. Any witness is left with the search."""
    trials: list[Trial] = []
    errors: list[ClaimError] = []

    def attempt(data: st.DataObject) -> None:
        try:
            trial = search.measure(lambda: search.space.build(lambda _, d: data.draw(d.strategy())))
        except ClaimError as error:
            errors.append(error)
            raise Spent from None
        if trial is None:
            return
        trials.append(trial)
        # Certificates are dear. Only a strategy, which has no other shrinker, gets one each step.
        if trial.violated and search.found.simplest:  # noqa: SIM102
            if not search.space.pinned or search.examine(trial).fails:
                raise _Witness
        if search.space.pinned:  # nothing else can push a strategy's values
            hypothesis.target(-trial.margin.ratio)

    settings = hypothesis.settings(
        max_examples=max(examples, 1),
        phases=PHASES,
        deadline=None,
        database=None,
        derandomize=False,
        report_multiple_bugs=False,
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    seeded = hypothesis.seed(int(search.rng.integers(2**63)))
    test = seeded(settings(hypothesis.given(st.data())(attempt)))
    # Hypothesis mixes in constants from whatever source files are imported, and caches them in the
    # working directory. It has no setting for that, and one seed must give one result.
    no_constants = mock.patch.object(HypothesisProvider, "_maybe_draw_constant", _none, create=True)
    with no_constants, suppress(_Witness, Flaky, Unsatisfiable):  # noqa: SIM117
        with search.limited(examples + shrinks):
            test()
    if errors:
        raise errors[0]
    for shrunk in [trial for trial in trials if trial.violated][-1:]:
        search.examine(shrunk)
    return trials
