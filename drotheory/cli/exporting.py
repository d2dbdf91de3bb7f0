"""Writing witnesses and proofs into a folder that may hold the user's own files."""

import itertools
import re
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from drotheory.files.outputs import Outputs
from drotheory.verify import Result
from drotheory.verify.language.errors import ExportError

LONGEST_NAME = 100
SUFFIXES = (".tex", ".py", ".smt2")
#: A script with a module's name would be imported in its place. Windows keeps the others.
RESERVED = {
    *map(str.lower, sys.stdlib_module_names),
    *("numpy", "mpmath", "drotheory", "conftest", "con", "prn", "aux", "nul"),
    *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)),
}


@dataclass(frozen=True)
class Export:
    id: str
    #: The text of each file, by its suffix.
    texts: dict[str, str]
    #: Why there is no script, if there is none.
    refusal: str | None = None


def prepare(result: Result) -> Export:
    texts = {".tex": result.to_latex()}
    if result.proof:
        with suppress(ExportError):
            texts[".smt2"] = result.to_smtlib()
        return Export(result.id, texts)
    try:
        return Export(result.id, texts | {".py": result.to_script()})
    except ExportError as error:
        return Export(result.id, texts, str(error))


def _is_free(path: Path, outputs: Outputs) -> bool:
    return not path.is_symlink() and not outputs.obstacle(path)


def free_stem(
    id: str, folder: Path, suffixes: Collection[str], outputs: Outputs, taken: set[str]
) -> str:
    """A name for a claim's files that costs the user none of theirs. It joins `taken`."""
    safe = re.sub(r"[^A-Za-z0-9_.-]+", "_", id).strip("._-")[:LONGEST_NAME] or "claim"
    safe = f"witness-{safe}" if safe.split(".")[0].lower() in RESERVED else safe
    stems = itertools.chain([safe], (f"{safe}-{n}" for n in itertools.count(2)))
    found = next(
        stem
        for stem in stems
        if stem.lower() not in taken
        and all(_is_free(folder / (stem + suffix), outputs) for suffix in suffixes)
    )
    taken.add(found.lower())
    return found


def write(exports: Iterable[Export], folder: Path, outputs: Outputs) -> None:
    taken: set[str] = set()
    for export in exports:
        stem = free_stem(export.id, folder, SUFFIXES, outputs, taken)
        files = {folder / (stem + suffix): text for suffix, text in export.texts.items()}
        # A script that refuted the claim must not stay beside the proof of its repair.
        outputs.replace(files, outdated=[folder / (stem + suffix) for suffix in SUFFIXES])
        for path in files:
            print(f"wrote {path}", file=sys.stderr)
        if export.refusal:
            print(export.refusal, file=sys.stderr)
    if not taken:
        print("no claim was refuted or proved, so there is nothing to export", file=sys.stderr)
