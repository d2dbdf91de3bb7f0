"""From ids and file names to claims."""

import difflib
import hashlib
import linecache
import re
import runpy
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from drotheory.claims import CLAIMS, RETIRED
from drotheory.files import reads
from drotheory.files.verdicts import Entry
from drotheory.verify import Claim
from drotheory.verify.language import blame
from drotheory.verify.language.shadowing import hidden_claim


@dataclass(frozen=True)
class Source:
    """Where a claim lives. Another process can load it from this, whatever its body holds."""

    file: Path | None
    id: str

    def load(self) -> Claim:
        return (CLAIMS if self.file is None else claims_in(self.file))[self.id]


def is_the_papers(entry: Entry) -> bool:
    """A user's claim may have one of the papers' ids, but it records its sources."""
    return not entry.get("sources")


def digests(file: Path) -> dict[str, str]:
    """SHA-256 of a file of claims, under "", and of the loaded modules in its folder, by name."""
    claims_in(file)
    modules = {
        path.relative_to(file.parent).as_posix(): path
        for path in reads.module_files()
        if path.is_relative_to(file.parent) and blame.is_users(str(path)) and path.is_file()
    }
    return {
        name: hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        for name, path in sorted((modules | {"": file}).items())
    }


def _failure(file: Path, error: BaseException) -> str:
    """Why a file could not be run, and on which line."""
    place = blame.raised_at(error, str(file))
    cause = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if place is None:
        return f"{file}: {cause}"
    lines = [f"{place.file}, line {place.line}: {cause}", *place.quoted()]
    if isinstance(error, NameError):
        before = "".join(linecache.getlines(place.file)[: place.line])
        decorator = before.rpartition("claim(")[2]
        if "def " not in decorator and re.search(rf"\b{error.name}\s*=", decorator):
            lines.append(f"A domain that depends on it is a function: lambda {error.name}: ...")
    return "\n  ".join(lines)


@cache
def claims_in(file: Path) -> Mapping[str, Claim]:
    if not file.is_file():
        raise ValueError(f"there is no file {file}")
    sys.path.append(str(file.parent))  # so that it can import its neighbours, as a script can
    try:
        with redirect_stdout(sys.stderr):
            names = runpy.run_path(str(file), run_name=file.stem + "_claims")
    except (Exception, SystemExit) as error:
        raise ValueError(_failure(file, error)) from error
    if hidden := hidden_claim(file, names):
        raise ValueError(hidden)
    found: dict[str, Claim] = {}
    for claim in names.values():
        if isinstance(claim, Claim) and found.setdefault(claim.id, claim) is not claim:
            raise ValueError(f"{file} has two claims with the id {claim.id}: rename one")
    if not found:
        raise ValueError(f"{file} has no claims: decorate a function with @v.claim(...)")
    return found


def _matching(target: str) -> list[Source]:
    if target.lower().endswith(".py"):
        file = Path(target).resolve()
        return [Source(file, id) for id in claims_in(file)]
    ids = [id for id in CLAIMS if f"{id}.".startswith(f"{target.lower().rstrip('.')}.")]
    if not ids and (successor := RETIRED.get(target.lower())):
        print(f"{target} is retired, and {successor} takes its place.", file=sys.stderr)
        ids = [successor]
    if not ids:
        close = difflib.get_close_matches(target.lower(), list(CLAIMS), n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise ValueError(f"no claim has the id {target!r}.{hint} `drotheory check --list` has all.")
    return [Source(None, id) for id in ids]


def select(targets: list[str]) -> list[Source]:
    if not targets:
        return [Source(None, id) for id in CLAIMS]
    return list(dict.fromkeys(source for target in targets for source in _matching(target)))


def is_at_risk(targets: list[str], outputs: Iterable[Path | None]) -> bool:
    """Whether a user's code will run, and an output is there that it might read."""
    has_code = any(target.lower().endswith(".py") for target in targets)
    return has_code and any(path and path.resolve().exists() for path in outputs)


def select_with_inputs(
    targets: list[str], outputs: Iterable[Path | None]
) -> tuple[list[Source], list[Path]]:
    """The claims, and the files that loading them read, if any output is there to be lost."""
    opened: list[Path] = []
    if is_at_risk(targets, outputs):
        with reads.recorded() as opened:
            select(targets)
    chosen = select(targets)
    return chosen, list(dict.fromkeys([*(s.file for s in chosen if s.file), *opened]))


def describe(claim: Claim) -> Entry:
    return {
        "id": claim.id,
        "statement": claim.statement,
        "expected": claim.expect,
        "domain": claim.domain,
        "constants": claim.constants,
    }
