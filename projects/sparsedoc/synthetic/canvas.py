"""Just enough SVG to draw figures. Matplotlib takes longer for a chart than Typst does for a page."""

import base64
import math
from collections.abc import Iterable

import cv2
import numpy as np

from sparsedoc.synthetic.style import Style

Point = tuple[float, float]


class Canvas:
    """An SVG drawing, measured in points from its top left corner.

    Colours are given as `#rrggbb`. A shape's fill or stroke is left out when it is None.
    """

    def __init__(self, style: Style, width: float, height: float) -> None:
        chance = style.chance
        self.style = style
        self.width = width
        self.height = height
        self.ink = style.ink
        self.stroke_width = chance.log_uniform(0.4, 1.3)
        self.font = chance.choice([style.font, chance.pick(style.typefaces.sans)])
        self.font_size = min(style.font_size * chance.uniform(0.55, 0.95), height / 11, width / 14)
        self._elements: list[str] = []

    def rectangle(
        self,
        left: float,
        top: float,
        width: float,
        height: float,
        fill: str | None,
        stroke: str | None = None,
        radius: float = 0,
    ) -> None:
        """Draws a rectangle whose corners are rounded by `radius`."""
        self._add_shape(f"rect {_placement(left, top, width, height)} rx='{radius:.1f}'", fill, stroke)

    def ellipse(
        self, centre: Point, radius_x: float, radius_y: float, fill: str | None, stroke: str | None = None
    ) -> None:
        """Draws an upright ellipse."""
        x, y = centre
        shape = f"ellipse cx='{x:.1f}' cy='{y:.1f}' rx='{radius_x:.1f}' ry='{radius_y:.1f}'"
        self._add_shape(shape, fill, stroke)

    def line(
        self, points: Iterable[Point], stroke: str | None = None, weight: float = 1, dashed: bool = False
    ) -> None:
        """Draws a line through the points, in ink by default. `weight` multiplies the usual width."""
        self._add_shape(f"polyline points='{_point_list(points)}'", None, stroke or self.ink, weight, dashed)

    def polygon(self, points: Iterable[Point], fill: str | None, stroke: str | None = None) -> None:
        """Draws a closed shape with these corners."""
        self._add_shape(f"polygon points='{_point_list(points)}'", fill, stroke)

    def arrow(self, start: Point, end: Point) -> None:
        """Draws a straight arrow whose head is at `end`."""
        backwards = math.atan2(start[1] - end[1], start[0] - end[0])
        barbs = [point_on_circle(end, 5, backwards + turn) for turn in (-0.4, 0.4)]
        self.line([start, end])
        self.polygon([end, *barbs], self.ink)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "middle",
        scale: float = 1,
        fill: str | None = None,
        attributes: str = "",
    ) -> None:
        """Draws one line of text whose middle is at height `y`. `scale` multiplies the font size."""
        size = self.font_size * scale
        self._elements.append(
            f"<text x='{x:.1f}' y='{y + 0.35 * size:.1f}' text-anchor='{anchor}' "
            f"font-size='{size:.1f}' fill='{fill or self.ink}' {attributes}>{text}</text>"
        )

    def image(self, left: float, top: float, width: float, height: float, pixels: np.ndarray) -> None:
        """Stretches a (rows, columns, 3) RGB image over a rectangle."""
        _, jpeg = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
        address = "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
        self._elements.append(
            f"<image {_placement(left, top, width, height)} preserveAspectRatio='none' href='{address}'/>"
        )

    def to_typst(self) -> str:
        """Returns the drawing as Typst code."""
        # Without quotes, a family's name may not hold a number.
        family = f"font-family='&quot;{self.font}&quot;'"
        attributes = f"viewBox='-1 -1 {self.width + 2:.1f} {self.height + 2:.1f}' {family}"
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' {attributes}>{''.join(self._elements)}</svg>"
        return f'image(bytes("{svg}"), format: "svg", width: {self.width:.1f}pt)'

    def _add_shape(
        self, shape: str, fill: str | None, stroke: str | None, weight: float = 1, dashed: bool = False
    ) -> None:
        dashes = " stroke-dasharray='3 2'" if dashed else ""
        self._elements.append(
            f"<{shape} fill='{fill or 'none'}' stroke='{stroke or 'none'}' "
            f"stroke-width='{self.stroke_width * weight:.2f}'{dashes}/>"
        )


def point_on_circle(centre: Point, radius: float, angle: float) -> Point:
    """Returns the point at this distance from the centre, at an angle in radians."""
    return centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)


def _placement(left: float, top: float, width: float, height: float) -> str:
    return f"x='{left:.1f}' y='{top:.1f}' width='{width:.1f}' height='{height:.1f}'"


def _point_list(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
