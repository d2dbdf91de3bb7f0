"""The page around the sections. A new kind of section needs a template and a `Section`."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import jinja2
from markupsafe import Markup

from drotheory.report.font import math_font
from drotheory.report.mathml import typeset
from drotheory.report.prose import prose

FORMAT = 1


@dataclass(frozen=True)
class Link:
    """A line of the contents, below its section's title."""

    anchor: str
    label: str
    verdict: str


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    body: Markup
    #: A heading over a run of sections, such as their paper.
    part: str = ""
    links: Sequence[Link] = ()


@dataclass(frozen=True)
class Figure:
    name: str
    png: bytes
    caption: str
    #: Width and height in inches.
    size: tuple[float, float]


def _data(content: bytes, media: str) -> str:
    return f"data:{media};base64,{base64.b64encode(content).decode()}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("drotheory.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"prose": prose, "typeset": typeset, "data": _data}


def fill(template: str, **context: Any) -> Markup:
    return Markup(_TEMPLATES.get_template(template).render(context))


def render(title: str, summary: Markup, sections: Sequence[Section]) -> str:
    """The whole file."""
    text = summary + Markup().join(section.body for section in sections)
    return str(
        fill(
            "page.html",
            title=title,
            summary=summary,
            sections=sections,
            font=math_font("".join(set(text)) + "<>&'\"") if "<math" in text else None,
            format=FORMAT,
            version=version("drotheory"),
        )
    )
