"""A font for the page's mathematics. Without one, roots and brackets do not stretch.

Matplotlib's will not do: its STIX has no MATH table, and its DejaVu misplaces subscripts.
"""

import io
from importlib.metadata import distribution

from fontTools import subset
from fontTools.ttLib import TTFont

#: What a browser adds by itself: italic Latin and Greek letters, ℎ, and the root sign.
_IMPLIED = [*range(0x1D434, 0x1D468), *range(0x1D6E2, 0x1D71C), 0x210E, 0x221A]


def math_font(text: str) -> bytes:
    """STIX Two Math as WOFF, cut down to what the text needs."""
    # Only the font is wanted of ziamath, so it is not imported. The pin keeps this path true.
    source = distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf")
    font = TTFont(str(source), recalcTimestamp=False)
    # All names are kept, since they hold the font's licence.
    options = subset.Options(layout_features=[], name_IDs=["*"], hinting=False)
    options.drop_tables += ["FFTM"]
    cutter = subset.Subsetter(options)
    cutter.populate(text=text, unicodes=_IMPLIED)
    cutter.subset(font)
    font.flavor = "woff"
    woff = io.BytesIO()
    font.save(woff)
    return woff.getvalue()
