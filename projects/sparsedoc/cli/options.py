"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Images = Annotated[Path | None, Option(metavar="DIR", help="Where the images are, if not in a usual place.")]
Classes = Annotated[
    list[str] | None, Option(metavar="A,B", help="Keep only these classes, by their new names.")
]
Rename = Annotated[
    list[str] | None, Option(metavar="OLD=NEW", help="Rename a class; one new name for two merges them.")
]
