"""What the report needs of a saved verdict. Other keys are passed over."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from drotheory.files import verdicts
from drotheory.files.verdicts import Entry

_Number = int | float | Annotated[str, Field(pattern=r"^(-?[0-9]+/[1-9][0-9]*|-?inf|nan)$")]


class _Case(BaseModel, strict=True):
    values: dict[str, Any]
    left: _Number
    sign: Literal["<=", "<", ">=", ">", "=="]
    right: _Number
    arithmetic: str
    interval: Annotated[list[_Number], Field(min_length=2, max_length=2)] | None = None
    samples: int | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.interval and self.samples is None:
            raise ValueError("an interval needs its number of samples")
        return self


class _Verdict(BaseModel, strict=True):
    verdict: Literal["proved", "supported", "refuted", "inconclusive"] | None
    statement: str
    formula: str | None = None
    domain: dict[str, str]
    expected: str
    as_expected: bool
    evidence: str = ""
    seed: int | None = None
    tightness: float | None = None
    tightest: _Case | None = None
    simplest: _Case | None = None
    worst: _Case | None = None
    suspect: _Case | None = None
    estimates: list[_Case] = []
    repair: str | None = None
    error: str | None = None
    sources: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.verdict is None) != bool(self.error):
            raise ValueError("it needs either a verdict or an error")
        if (self.verdict == "refuted") != bool(self.simplest):
            raise ValueError("a refuted claim has a simplest witness, and no other claim does")
        if self.tightness is not None and not self.tightest:
            raise ValueError("a tightness needs its tightest case")
        if not all(case.interval for case in self.estimates):
            raise ValueError("each estimate needs its interval")
        return self


def read(path: Path) -> list[Entry]:
    """A record's claims. Raises ValueError, naming the claim and the key, if one is malformed."""
    entries = verdicts.read(path)
    if not entries:
        raise ValueError(f"{path} has no claims")
    for entry in entries:
        try:
            _Verdict.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (entry["id"], *first["loc"][:2])))
            raise ValueError(
                f"{path} is malformed at {place}: {first['msg'].removeprefix('Value error, ')}. "
                "`drotheory check --out` writes a record"
            ) from error
    return entries
