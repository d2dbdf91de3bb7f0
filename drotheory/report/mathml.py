"""LaTeX as MathML that holds mathematics and nothing else.

latex2mathml's own output is not safe to put in a page: it leaves `\\text{<b>}` as markup, and
obeys `\\href` and `\\style`. So its tree is written out here, with only what is listed below.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

LONGEST = 4000
#: A few definitions that call each other can expand without end.
_DEFINITION = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")
#: Common LaTeX that the converter misreads, and a spelling that it reads.
_RESPELT = {
    r"\{aligned\}": "{align*}",
    r"\\arg(?![A-Za-z])": r"\\operatorname{arg}",
    r"\\not\s*=": r"\\ne ",
    r"\\not\s*\\in(?![A-Za-z])": r"\\notin ",
    r"\\mathrm\{(\w)\}": r"\\mathrm{{\1}}",
}
_TYPED = re.compile(r"\\texttt\{((?:[^{}]|\{[^{}]*\})*)\}")
_TAGS = re.compile(
    "mi|mn|mo|mtext|mspace|mrow|mstyle|mpadded|mphantom|mfrac|msqrt|mroot"
    "|msub|msup|msubsup|munder|mover|munderover|mtable|mtr|mtd"
)
_ATTRIBUTES = re.compile(
    "accent|accentunder|columnalign|displaystyle|form|largeop|linethickness|lspace|mathvariant"
    "|maxsize|minsize|movablelimits|rspace|stretchy|width"
)
#: A word or a small length.
_VALUE = re.compile(r"[a-z]+|-?\d?\.?\d+(pt|px)|-?[0-3](\.\d+)?(em|ex)?")
_OPENING, _CLOSING = {*"([{⟨⌈⌊"}, {*")]}⟩⌉⌋"}
_RELATIONS, _SIGNS = {*"=≠<>≤≥≈←→⇒⟹⇔"}, {*"+−"}
_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_WITH_LIMITS = {"∑", "∏", "sup", "inf", "max", "min", "lim"}
_FUNCTION = re.compile(r"[A-Za-z]{2,}")
#: The letters that Unicode keeps apart from their alphabets, such as ℝ, go by these names.
_OLDER = {"FRAKTUR": "BLACK-LETTER"}


def _styled(character: str, variant: str) -> str:
    """Chromium ignores `mathvariant`, so a bold x must be the character 𝐱."""
    style = variant.upper().replace("BOLD-", "BOLD ")
    letter = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
    for name in (f"MATHEMATICAL {style} {letter}", f"{_OLDER.get(style, style)} {letter}"):
        try:
            return unicodedata.lookup(name)
        except KeyError:
            continue
    return character


def _text(node: Element) -> str:
    return re.sub(r"&#x[0-9A-Fa-f]+;", lambda code: html.unescape(code[0]), node.text or "")


def _typed(found: re.Match[str]) -> str:
    """The converter knows no \\char, and passes on a character's code."""
    text = re.sub(r"\{\\char(\d{1,3})\}", lambda code: chr(int(code[1])), found[1])
    return rf"\texttt{{{''.join(f'&#x{ord(c):X};' for c in text)}}}"


def _base(node: Element) -> Element:
    """What a script is attached to."""
    return node[0] if node.tag in ("msub", "msup", "msubsup") and len(node) else node


def _space_as_tex(row: Element) -> None:
    """Where the converter's spacing and stretching differ from TeX's."""
    texts = ["(", *(_text(_base(node)) for node in row), "("]
    for node, before, text, after in zip(row, texts, texts[1:], texts[2:], strict=False):
        base = _base(node)
        if base.tag not in ("mi", "mo"):
            continue
        if text in ("|", "‖", "/", "!", ".") and base.get("fence") != "true":
            base.tag = "mo"
            base.attrib |= {"lspace": "0", "rspace": "0", "stretchy": "false"}
        elif _FUNCTION.fullmatch(text):
            base.tag = "mo"
            base.set("lspace", "0" if before in _OPENING else "0.17em")
            base.set("rspace", "0" if after in _OPENING else "0.17em")
        elif text in _SIGNS and before in _RELATIONS | _OPENING | {","}:
            base.attrib.setdefault("form", "prefix")
        elif text in _RELATIONS:
            base.tag = "mo"
        elif text in _OPENING | _CLOSING and not {"fence", "minsize"} & base.attrib.keys():
            base.tag = "mo"
            base.set("stretchy", "false")


def _place_scripts(node: Element) -> None:
    """TeX sets scripts tight, and puts the limits of a displayed sum or supremum below it."""
    for operator in (mo for script in node[1:] for mo in script.iter("mo")):
        operator.attrib |= {"lspace": "0", "rspace": "0"}
    if node[0].get("movablelimits") == "true" or _text(node[0]) in _WITH_LIMITS:
        node.tag = _LIMITS.get(node.tag, node.tag)
        node[0].set("movablelimits", "true")


def _written(node: Element) -> Markup:
    if not _TAGS.fullmatch(node.tag):
        raise ValueError(f"browsers do not all set <{node.tag}>")
    if node.tag in ("mrow", "mtd"):
        _space_as_tex(node)
    elif node.tag in (*_LIMITS, *_LIMITS.values()):
        _place_scripts(node)
    text = _text(node)
    if node.tag == "mi" and re.fullmatch(r"\\.+|&", text):
        raise ValueError(f"the converter did not understand {text}")
    if node.tag == "mi" and re.fullmatch("[Α-Ω∇∞]", text):
        node.attrib.setdefault("mathvariant", "normal")
    if variant := node.get("mathvariant"):
        text = "".join(_styled(character, variant) for character in text)
    attributes = Markup().join(
        Markup(' {}="{}"').format(name, value)
        for name, value in node.items()
        if _ATTRIBUTES.fullmatch(name) and _VALUE.fullmatch(value)
    )
    if re.fullmatch("[′″‴]+", text):
        attributes += Markup(' class="prime"')
    inside = Markup().join([text, *map(_written, node)])
    return Markup("<{0}{1}>{2}</{0}>").format(node.tag, attributes, inside)


def _pieces(row: Element) -> Iterator[Element]:
    """The formula, cut where a line may break. Browsers never break one <math>."""
    piece, depth, bars = Element("mrow"), 0, 0
    for node in row:
        text = _text(_base(node))
        bars += text in ("|", "‖")
        infix = len(piece) and _text(piece[-1]) not in _RELATIONS | {","}
        if depth == bars % 2 == 0 and infix and node.tag != "mtext" and text in _RELATIONS | _SIGNS:
            yield piece
            piece = Element("mrow")
            node.set("form", "infix")
        piece.append(node)
        depth += (text in _OPENING) - (text in _CLOSING)
        if depth == 0 and node.tag == "mspace" and node.get("width") in ("1em", "2em"):
            yield piece
            piece = Element("mrow")
    yield piece


def typeset(latex: str, *, display: bool = False) -> Markup:
    """One or more <math> elements, or the source as text if it cannot be set."""
    source = Markup("<code>{0}{1}{0}</code>").format("$$" if display else "$", latex)
    if len(latex) > LONGEST or _DEFINITION.search(latex):
        return source
    try:
        latex = _TYPED.sub(_typed, latex)
        for spelling, known in _RESPELT.items():
            latex = re.sub(spelling, known, latex)
        (row,) = convert_to_element(latex, display="block" if display else "inline")
        pieces = [_written(piece) for piece in _pieces(row)]
    except Exception:  # the converter's errors share no base, and include StopIteration
        return source
    math = Markup('<math displaystyle="true">{}</math>' if display else "<math>{}</math>")
    return Markup("<wbr>").join(math.format(piece) for piece in pieces)
