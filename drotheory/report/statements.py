"""The summary of the verdicts, and the sections of statements with their figures."""

from collections import Counter
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from drotheory.claims.topics import TOPICS
from drotheory.plots import FIGURES
from drotheory.report.findings import Finding
from drotheory.report.page import Figure, Link, Section, fill

MEANINGS = {
    "refuted": "A witness meets every premise and breaks the statement.",
    "error": "The claim's code raised an error, so it has no verdict.",
    "inconclusive": "Too few cases met the premises, or a suspect could not be decided.",
    "supported": "A search found no witness. This is no proof.",
    "proved": "It holds on the whole of its stated domain, which may be only small sizes.",
}


def title(findings: Sequence[Finding]) -> str:
    files = dict.fromkeys(finding.file for finding in findings)
    if all(finding.topic for finding in findings):
        return "Verdicts on the theory of robust learning"
    return f"Verdicts on {', '.join(files)}" if all(files) else "Verdicts"


def summary(findings: Sequence[Finding]) -> Markup:
    counts = Counter(finding.verdict for finding in findings)
    return fill(
        "summary.html",
        findings=findings,
        counts={verdict: counts[verdict] for verdict in MEANINGS if counts[verdict]},
        meanings=MEANINGS,
        papers=list(dict.fromkeys(TOPICS[f.topic].paper for f in findings if f.topic)),
        seeds=sorted({f.entry.get("seed") for f in findings} - {None}, key=str),
    )


def figure_names(findings: Sequence[Finding]) -> list[str]:
    """The figures of the theorems on the page. With every theorem comes the whole gallery."""
    topics = {finding.topic for finding in findings} - {""}
    wanted = {name for topic in topics for name in TOPICS[topic].figures}
    return [name for name in FIGURES if name in wanted or topics == TOPICS.keys()]


def _body(findings: Sequence[Finding], notation: str, figures: Sequence[Figure]) -> Markup:
    return fill(
        "statements.html",
        findings=findings,
        notation=notation,
        figures=figures,
        anchors={finding.entry["id"]: finding.anchor for finding in findings},
    )


def sections(findings: Sequence[Finding], images: Mapping[str, bytes]) -> list[Section]:
    """One for each theorem or file, and one for the figures that belong to none of them."""
    figures = {
        name: Figure(name, png, FIGURES[name].caption, FIGURES[name].size)
        for name, png in images.items()
    }
    groups: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.topic, finding.file), []).append(finding)
    made = []
    for i, ((name, file), group) in enumerate(groups.items(), 1):
        links = [Link(f.anchor, f.title, f.verdict) for f in group]
        if topic := TOPICS.get(name):
            own = [figures.pop(figure) for figure in topic.figures if figure in figures]
            body = _body(group, topic.notation, own)
            made.append(Section(name, topic.title, body, topic.paper, links))
        else:
            part = "Other statements" if findings[0].topic else ""
            body = _body(group, "", [])
            made.append(Section(f"statements-{i}", file or "Statements", body, part, links))
    if figures:
        made.append(Section("gallery", "Figures", _body([], "", [*figures.values()]), "Gallery"))
    return made
