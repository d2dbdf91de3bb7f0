"""What every entry to the engine does first: check its arguments, and blame the right code."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from numbers import Integral
from typing import Any

import numpy as np

from drotheory.verify.kernel.reader.orders import free_of_order
from drotheory.verify.kernel.reader.state import watching
from drotheory.verify.language import outcomes
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import ClaimError


def check_arguments(claim: Any, seed: Any, seconds: float, effort: float) -> None:
    if not isinstance(claim, Claim):
        raise ValueError(f"{claim!r} is not a claim: decorate the function with @v.claim(...)")
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}")
    if not (seconds > 0 and 0 < effort < math.inf):
        raise ValueError(f"seconds and effort must be positive, not {seconds!r} and {effort!r}")


@contextmanager
def blaming(claim: Claim, but: type[Exception] = ClaimError) -> Iterator[None]:
    """Overflow is routine in a search; an exception from a domain's function is the claim's."""
    token = outcomes.free_of_order.set(cache(partial(free_of_order, claim)))
    try:
        quiet = warnings.catch_warnings(action="ignore", category=RuntimeWarning)  # SciPy's
        with np.errstate(all="ignore"), quiet, watching(claim.parts):
            yield
    except (ClaimError, but):
        raise
    except (Exception, SystemExit) as error:
        raise claim.error(error) from error
    finally:
        outcomes.free_of_order.reset(token)
