"""What is known of a claim at one value of a variable."""

import math
from dataclasses import dataclass, replace

from drotheory.verify.language.margin import NO_RATIO, Margin
from drotheory.verify.language.notation import plain
from drotheory.verify.language.results import Case, Verdict


def height(margin: Margin) -> float:
    """Lower is tighter: the log of the sides' ratio or, where they have none, their gap."""
    return NO_RATIO if margin.ratio == 2 * NO_RATIO else margin.ratio  # 0 against 0 has no gap


@dataclass(frozen=True)
class Point:
    #: The tightest case found, and its `height`.
    case: Case | None = None
    height: float = math.inf
    #: Whether the left side, and the right, changed with the other variables.
    varies: tuple[bool, bool] = (False, False)
    trivial: float = math.nan
    #: Whether every case was run, so that no search can add anything.
    is_complete: bool = False
    #: Whether the claim is decided by sampling, and whether only Hypothesis can make its cases.
    is_sampled: bool = False
    is_drawn: bool = False
    fails: bool = False
    cut_short: bool = False
    #: None until it is settled.
    verdict: Verdict | None = None
    evidence: str = ""

    def portable(self) -> "Point":
        """With its case in JSON's types, which another process can read whatever it holds."""
        case = self.case and replace(self.case, values=plain(self.case.values), at=None)
        return replace(self, case=case)
