"""What a tagged PDF says about one page. All lengths are in points on the page as displayed."""

from typing import NamedTuple

import numpy as np

from sparsedoc.documents.text_layer import Characters

UNTAGGED = -1


class Element(NamedTuple):
    """A node of the structure tree."""

    role: str  # after the file's role map, such as "P" or "H1"
    name: str  # before the role map; often the name of the author's style
    parent: int  # its index among the page's elements, or -1


class Marks(NamedTuple):
    """Where some things on a page are in the structure tree."""

    elements: np.ndarray  # (things,) the index of the element that holds each, or UNTAGGED
    positions: np.ndarray  # (things,) its place in the tree's reading order, or UNTAGGED


class Graphics(NamedTuple):
    """A page's images, shadings and paths, without the paths that are white."""

    boxes: np.ndarray  # (graphics, 4) xyxy, cut to what clips them
    is_image: np.ndarray  # (graphics,)
    is_shape: np.ndarray  # (graphics,) whether it is a path with a curve or a slanted side
    marks: Marks


class TaggedPage(NamedTuple):
    """A page's elements in the tree's order, and the characters and graphics that they hold."""

    width: float
    height: float
    elements: list[Element]
    characters: Characters
    marks: Marks  # of the characters
    baselines: np.ndarray  # (characters,) the y at which each one's text object starts
    italics: np.ndarray  # (characters,) whether its font is slanted
    colours: np.ndarray  # (characters,) 0xRRGGBB, or -1 for text that is not drawn
    graphics: Graphics
    grey: np.ndarray  # (rows, columns) the darkest channel of the page at one pixel a point
