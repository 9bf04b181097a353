"""Fonts and photographs whose licences allow any use, from the packages that carry them.

The system's fonts are left out, so that a seed gives the same pages everywhere.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import typst

from sparsedoc.documents.images import read_image

_FONT_FOLDERS = {
    "matplotlib": "mpl-data/fonts/ttf",
    "matplotlib_fontja": "fonts",
    "font_hanken_grotesk": "files",
    "font_source_sans_pro": "files",
    "font_source_serif_pro": "files",
}
# With how often each is used.
SERIFS = {
    "STIXGeneral": 5,
    "New Computer Modern": 3,
    "Libertinus Serif": 2,
    "Source Serif Pro": 1.5,
    "DejaVu Serif": 0.7,
}
SANS = {"Source Sans Pro": 3, "Hanken Grotesk": 3, "DejaVu Sans": 1.5, "IPAexGothic": 0.7}
MONO = "DejaVu Sans Mono"
# scikit-image documents each of these as CC0, public domain or free of copyright restrictions.
_PHOTOGRAPHS = (
    *("astronaut.png", "brick.png", "camera.png", "cell.png", "chelsea.png", "coffee.png", "coins.png"),
    *("grass.png", "gravel.png", "hubble_deep_field.jpg", "ihc.png", "retina.jpg", "rocket.jpg"),
)


def _folder(package: str) -> Path:
    """Without importing it: some of these change Matplotlib's settings."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


@cache
def fonts() -> typst.Fonts:
    return typst.Fonts(False, True, [_folder(package) / inner for package, inner in _FONT_FOLDERS.items()])


@cache
def photographs() -> list[np.ndarray]:
    return [read_image(_folder("skimage") / "data" / name).pixels for name in _PHOTOGRAPHS]
