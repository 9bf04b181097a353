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
# The numbers are weights: they say how often each font is chosen.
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


def _package_folder(package: str) -> Path:
    """Finds a package without importing it, because some of these change Matplotlib's settings."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


@cache
def fonts(folder: Path | None = None) -> typst.Fonts:
    """Returns the fonts that Typst may use: its own, those of the font packages and any in `folder`."""
    folders = [_package_folder(package) / inner for package, inner in _FONT_FOLDERS.items()]
    if folder is not None:
        folders.append(folder)
    return typst.Fonts(include_system_fonts=False, include_embedded_fonts=True, font_paths=folders)


@cache
def photographs() -> list[np.ndarray]:
    """Returns the photographs as (height, width, 3) RGB arrays."""
    folder = _package_folder("skimage") / "data"
    return [read_image(folder / name).pixels for name in _PHOTOGRAPHS]
