"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

ACCEPT_SETTINGS = {"ignore_unknown_options": True}  # A setting's value may start with a minus sign.
Settings = Annotated[list[str] | None, Argument(metavar="[KEY VALUE]...", help="Config keys to change.")]
Images = Annotated[Path | None, Option(metavar="DIR", help="Where the images are, if not in a usual place.")]
Classes = Annotated[
    list[str] | None, Option(metavar="A,B", help="Keep only these classes, by their new names.")
]
Rename = Annotated[
    list[str] | None, Option(metavar="OLD=NEW", help="Rename a class; one new name for two merges them.")
]
ClassMap = Annotated[
    list[str] | None,
    Option("--map", metavar="OWN=THEIRS", help="Score a detector's class as one of the dataset's."),
]
Device = Annotated[str, Option(metavar="NAME", help="cpu, cuda or cuda:N.")]
Runtime = Annotated[str, Option(metavar="NAME", help="openvino or onnxruntime, for an exported model.")]
Precision = Annotated[str, Option(metavar="NAME", help="float32, bfloat16 or float16.")]
Threads = Annotated[int, Option(min=0, metavar="N", help="For an exported model or a Ray worker; 0 chooses.")]
Bare = Annotated[bool, Option("--bare", help="The model's own boxes: no turning, tiling or snapping.")]
