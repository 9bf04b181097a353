"""The families of fonts from which documents choose, with or without a user's folder of them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import typst

from sparsedoc.common.errors import InputError
from sparsedoc.synthetic.assets import MONO, SANS, SERIFS


class Typefaces(NamedTuple):
    """Families by kind, with weights that say how often each is chosen."""

    serif: dict[str, float]
    sans: dict[str, float]
    mono: dict[str, float]


# Free twins of the fonts that most real documents have: Times, Arial, Helvetica, Calibri and Courier.
_FAMILIAR = Typefaces(
    serif={
        "Liberation Serif": 12,
        "TeX Gyre Termes": 5,
        "TeX Gyre Pagella": 3,
        "TeX Gyre Schola": 2,
        "TeX Gyre Bonum": 0.7,
        "EB Garamond 12": 2.5,
        "Caladea": 2,
        "Charis SIL": 1.5,
        "PT Serif": 1,
        "Old Standard TT": 1,
    },
    sans={
        "Liberation Sans": 14,
        "TeX Gyre Heros": 9,
        "TeX Gyre Adventor": 0.7,
        "Carlito": 6,
        "Open Sans": 3,
        "Lato": 2,
        "Roboto": 1.5,
        "PT Sans": 1.5,
    },
    mono={"Liberation Mono": 3, "TeX Gyre Cursor": 2, "GNUTypewriter": 2},
)
_WIDE = ("DejaVu", "TeX Gyre Bonum", "TeX Gyre Adventor", "Open Sans", *_FAMILIAR.mono)


@cache
def typefaces(folder: Path | None) -> Typefaces:
    """Returns the built-in families, and any that are in `folder`."""
    found = Typefaces(dict(SERIFS), dict(SANS), {MONO: 1})
    if folder is None:
        return found
    fonts = typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=[folder])
    # A family's name goes into Typst's strings and SVG's attributes.
    families = sorted(name for name in fonts.families() if not set(name) & set("\"'\\<&"))
    if not families:
        raise InputError(f"{folder}: is not a folder with TrueType or OpenType fonts")
    for family in families:
        is_familiar = any(family in familiar for familiar in _FAMILIAR)
        for weights, familiar in zip(found, _FAMILIAR, strict=True):
            if family in familiar:
                weights[family] = familiar[family]
        if not is_familiar:
            found.serif.setdefault(family, 2)
            found.sans.setdefault(family, 2)
    return found


def is_wide(family: str) -> bool:
    """Tells whether a family's letters are wider than is usual for their size."""
    return family.startswith(_WIDE)
