"""Redraws the small lambda of handwriting.ttf, and writes handwriting.woff2.

Playpen Sans has the form that Greek schools teach, which in a formula reads as a partial
derivative. The new one has the same width, so no line breaks elsewhere.
"""

from pathlib import Path

from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

HALF_WIDTH = 45
# Centre lines, as quadratic splines in which x and y are a complex number.
STROKES = [
    [115 + 765j, 215 + 790j, 290 + 560j, 385 + 250j, 450 + 70j, 520 + 35j],
    [305 + 490j, 230 + 340j, 150 + 170j, 85 + 35j],
]


def draw(pen, line):
    """Outlines a centre line clockwise, with round ends."""
    outline = []
    for points in (line, line[::-1]):
        for index, point in enumerate(points):
            heading = points[min(index + 1, len(points) - 1)] - points[max(index - 1, 0)]
            ahead = HALF_WIDTH * heading / abs(heading)
            outline.append(point + ahead * 1j)
        outline += [point + ahead * (0.75 + 0.8j), point + ahead * 1.1, point + ahead * (0.75 - 0.8j)]
    pen.qCurveTo(*[(round(point.real), round(point.imag)) for point in outline], None)
    pen.closePath()


path = Path(__file__).with_name("handwriting.ttf")
font, pen = TTFont(path, recalcTimestamp=False), TTGlyphPen(None)
for stroke in STROKES:
    draw(pen, stroke)
name, glyph = font.getBestCmap()[0x3BB], pen.glyph()
glyph.recalcBounds(font["glyf"])
font["glyf"][name] = glyph
font["hmtx"][name] = (font["hmtx"][name][0], glyph.xMin)
font.save(path)
font.flavor = "woff2"
font.save(path.with_suffix(".woff2"))
