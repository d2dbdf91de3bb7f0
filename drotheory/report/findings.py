"""Each claim as the page shows it: its statement, its place, and what the check found."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from drotheory.claims import CLAIMS
from drotheory.claims.latex import ORIGINS, STATEMENTS
from drotheory.claims.topics import TOPICS
from drotheory.files.verdicts import Entry
from drotheory.report import wording
from drotheory.verify.language.notation import text

_ROW = re.compile(r"^\\mbox\{([^{}]*)\} & \\displaystyle ?(.*?)(?: \\\\\[3pt\])?$", re.MULTILINE)
_TOPIC_OF = {stem: name for name, topic in TOPICS.items() for stem in topic.stems}


@dataclass(frozen=True)
class Checked:
    """A verdict, and what is known of its claim beyond the record."""

    entry: Entry
    #: The name of the user's file, and the claim's whole docstring.
    file: str = ""
    doc: str = ""
    #: Why the body has no one formula, and its source.
    source: str = ""


@dataclass(frozen=True)
class Case:
    label: str
    values: dict[str, str]
    sides: str
    arithmetic: str


@dataclass(frozen=True)
class Finding:
    entry: Entry
    anchor: str
    title: str
    paragraphs: list[str]
    #: For a user's claim.
    file: str = ""
    #: For a claim of the papers: a key of TOPICS, whose statement it is, and how it was checked.
    topic: str = ""
    origin: str = ""
    notes: str = ""
    source: str = ""

    @property
    def verdict(self) -> str:
        return self.entry["verdict"] or "error"

    @property
    def formula(self) -> list[tuple[str, str]]:
        """The label and the LaTeX of each row, so that a long one can break."""
        latex = self.entry.get("formula") or ""
        return _ROW.findall(latex) or [("", latex)] * bool(latex)

    @property
    def tightness(self) -> str:
        figure = wording.tightness(self.entry)
        words = {"=": "equality", "tight": "tight: some case meets the bound, to six digits"}
        return figure and words.get(figure, f"{figure} at the tightest case found")

    @property
    def witnesses(self) -> list[Case]:
        simplest, worst, suspect = map(self.entry.get, ("simplest", "worst", "suspect"))
        if simplest and simplest == worst:
            return [_case("Simplest and worst witness", simplest)]
        named = {"Simplest witness": simplest, "Worst witness": worst, "Suspect": suspect}
        return [_case(label, case) for label, case in named.items() if case]

    @property
    def estimates(self) -> list[Case]:
        """The sampled sides of an equality. An inequality's are many, and say little."""
        return [_case("", case) for case in self.entry.get("estimates", []) if case["sign"] == "=="]


def _case(label: str, case: dict[str, Any]) -> Case:
    values = {name: text(x) for name, x in case["values"].items() if x is not None}
    return Case(label, values, wording.sides(case), case["arithmetic"])


def _is_the_papers(checked: Checked) -> bool:
    """A user may have a lemma-2 too, and an old record may have checked other words."""
    id, statement = checked.entry["id"], checked.entry["statement"]
    known = not checked.file and id in CLAIMS and id in STATEMENTS
    return known and CLAIMS[id].statement == statement


def _finding(checked: Checked, anchor: str) -> Finding:
    entry, id = checked.entry, checked.entry["id"]
    if not _is_the_papers(checked):
        paragraphs = list(filter(None, (checked.doc or entry["statement"]).split("\n\n")))
        return Finding(entry, anchor, id, paragraphs, file=checked.file, source=checked.source)
    statement = STATEMENTS[id]
    return Finding(
        entry,
        anchor,
        statement.title,
        [statement.text],
        topic=_TOPIC_OF[id.partition(".")[0]],
        origin=ORIGINS[statement.origin],
        notes=CLAIMS[id].doc.partition("\n\n")[2],
        source=checked.source,
    )


def _place(finding: Finding) -> int:
    stems = [*_TOPIC_OF]
    return stems.index(finding.entry["id"].partition(".")[0]) if finding.topic else len(stems)


def findings(claims: Sequence[Checked]) -> list[Finding]:
    """The papers' in the order of their topics and theorems, and then the others as given."""
    seen: Counter[str] = Counter()
    found = []
    for checked in claims:
        anchor = "claim-" + re.sub(r"[^A-Za-z0-9._-]", "-", checked.entry["id"])
        seen[anchor] += 1
        found.append(_finding(checked, anchor + f":{seen[anchor]}" * (seen[anchor] > 1)))
    return sorted(found, key=_place)
