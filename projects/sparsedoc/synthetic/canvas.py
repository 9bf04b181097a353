"""Just enough SVG to draw figures. Matplotlib takes longer for a chart than Typst for a page."""

import base64
import math
from collections.abc import Iterable

import cv2
import numpy as np

from sparsedoc.synthetic.materials import SANS
from sparsedoc.synthetic.style import Style

Point = tuple[float, float]


class Canvas:
    def __init__(self, style: Style, width: float, height: float) -> None:
        self.style, self.width, self.height = style, width, height
        self.ink, self.weight = style.ink, style.chance.skewed(0.4, 1.3)
        self.font = style.chance.choice([style.font, style.chance.pick(SANS)])
        self.letters = min(style.size * style.chance.uniform(0.55, 0.95), height / 11, width / 14)
        self._parts: list[str] = []

    def _shape(
        self, start: str, fill: str | None, stroke: str | None, weight: float = 1, dashed: bool = False
    ) -> None:
        dashes = " stroke-dasharray='3 2'" if dashed else ""
        self._parts.append(
            f"<{start} fill='{fill or 'none'}' stroke='{stroke or 'none'}' "
            f"stroke-width='{self.weight * weight:.2f}'{dashes}/>"
        )

    def box(
        self,
        left: float,
        top: float,
        width: float,
        height: float,
        fill: str | None,
        stroke: str | None = None,
        radius: float = 0,
    ) -> None:
        self._shape(
            f"rect x='{left:.1f}' y='{top:.1f}' width='{width:.1f}' height='{height:.1f}' rx='{radius:.1f}'",
            fill,
            stroke,
        )

    def oval(
        self, x: float, y: float, across: float, down: float, fill: str | None, stroke: str | None = None
    ) -> None:
        self._shape(f"ellipse cx='{x:.1f}' cy='{y:.1f}' rx='{across:.1f}' ry='{down:.1f}'", fill, stroke)

    def line(
        self, points: Iterable[Point], stroke: str | None = None, weight: float = 1, dashed: bool = False
    ) -> None:
        self._shape(f"polyline points='{_listed(points)}'", None, stroke or self.ink, weight, dashed)

    def polygon(self, points: Iterable[Point], fill: str | None, stroke: str | None = None) -> None:
        self._shape(f"polygon points='{_listed(points)}'", fill, stroke)

    def arrow(self, start: Point, end: Point) -> None:
        angle = math.atan2(start[1] - end[1], start[0] - end[0])
        self.line([start, end])
        self.polygon([end, *(around(end, 5, angle + turn) for turn in (-0.4, 0.4))], self.ink)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "middle",
        scale: float = 1,
        fill: str | None = None,
        extra: str = "",
    ) -> None:
        """`y` is the middle of the line."""
        size = self.letters * scale
        self._parts.append(
            f"<text x='{x:.1f}' y='{y + 0.35 * size:.1f}' text-anchor='{anchor}' "
            f"font-size='{size:.1f}' fill='{fill or self.ink}' {extra}>{text}</text>"
        )

    def pixels(self, left: float, top: float, width: float, height: float, rgb: np.ndarray) -> None:
        content = base64.b64encode(
            cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
        ).decode()
        place = (
            f"x='{left:.1f}' y='{top:.1f}' width='{width:.1f}' "
            f"height='{height:.1f}' preserveAspectRatio='none'"
        )
        self._parts.append(f"<image {place} href='data:image/jpeg;base64,{content}'/>")

    def code(self) -> str:
        """The drawing as a Typst expression."""
        size = f"viewBox='-1 -1 {self.width + 2:.1f} {self.height + 2:.1f}' font-family='{self.font}'"
        svg = f"<svg xmlns='http://www.w3.org/2000/svg' {size}>{''.join(self._parts)}</svg>"
        return f'image(bytes("{svg}"), format: "svg", width: {self.width:.1f}pt)'


def around(centre: Point, radius: float, angle: float) -> Point:
    return centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)


def _listed(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
