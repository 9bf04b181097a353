import cv2
import numpy as np
import pytest

from dataset_registry import read_dataset
from dataset_registry.checking import ImageCheck
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.layouts import GENRES, document
from sparsedoc.synthetic.markup import labelled, labelled_at_edge
from sparsedoc.synthetic.typesetting import CLASSES, pages_of, typeset
from sparsedoc.synthetic.writing import generate
from tests.helpers import command, contents


def test_a_box_is_where_the_ink_is():
    shape = labelled("figure", "pad(10pt, rect(width: 60pt, height: 30pt, fill: blue))")
    source = (
        f"#set page(width: 200pt, height: 100pt, margin: 0pt, "
        f"fill: yellow)\n#place(dx: 50pt, dy: 20pt)[{shape}]"
    )
    (page,) = pages_of(typeset(source), long_side=400)
    assert page.labels == [CLASSES.index("figure")]
    assert page.boxes.tolist() == [[124, 64, 244, 124]]


def test_a_box_is_right_when_no_paper_shows_around_its_object():
    shape = labelled_at_edge("table", "rect(width: 200pt, height: 100pt, fill: blue)")
    source = f"#set page(width: 200pt, height: 100pt, margin: -2pt, fill: yellow)\n{shape}"
    (page,) = pages_of(typeset(source), long_side=400)
    assert page.boxes.tolist() == [[0, 0, 400, 200]]


def count_checked_boxes(genre, seed, long_side=800):
    """Checks a document's boxes against the pixels that change when its objects are hidden."""
    source = document(Chance(seed), genre)
    # A hidden link is not written, but keeps its room.
    hiding = '#let link(target, body) = if target.starts-with("object:") { hide(body) } else { body }'
    hidden = pages_of(typeset(f"{hiding}\n{source}"), long_side)
    count = 0
    for page, without in zip(pages_of(typeset(source), long_side), hidden, strict=True):
        changed = cv2.inRange(cv2.absdiff(page.pixels, without.pixels), (0, 0, 0), (8, 8, 8)) == 0
        covered = np.zeros_like(changed)
        for left, top, right, bottom in page.boxes.astype(int):
            inside = changed[top:bottom, left:right]
            assert all(edge.any() for edge in (inside[:2], inside[-2:], inside[:, :2], inside[:, -2:]))
            covered[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = True
        assert (changed & ~covered).sum() <= 0.002 * changed.sum()
        count += len(page.boxes)
    return count


@pytest.mark.parametrize("genre", sorted(GENRES.keys() - {"blank", "lists", "gazette"}))
def test_hiding_the_objects_changes_their_boxes_and_nothing_else(genre):
    assert sum(count_checked_boxes(genre, seed) for seed in range(3))


@pytest.mark.parametrize("seed", [3, 34], ids=["logo under a coloured edge", "close caption"])
def test_a_neighbours_ink_does_not_loosen_a_box(seed):
    assert count_checked_boxes("wide_table", seed, long_side=1056)


def test_a_seed_gives_one_sound_dataset_on_any_number_of_processes(tmp_path):
    assert command("data", "generate", "--out", tmp_path / "a", "--pages", 40, "--seed", 7).returncode == 0
    dataset = read_dataset(tmp_path / "a")
    assert len(dataset) == 40
    assert not [*dataset.problems, *ImageCheck(dataset).problems]
    assert set(dataset.objects.labels.tolist()) >= {0, 1, 2}

    shorter = contents(read_dataset(generate(tmp_path / "b", 5, seed=7, processes=2)))
    assert shorter == dict(list(contents(dataset).items())[:5])
    assert all(
        (tmp_path / "a/images" / name).read_bytes() == (tmp_path / "b/images" / name).read_bytes()
        for name in shorter
    )
    assert list(contents(read_dataset(generate(tmp_path / "c", 5, seed=8))).values()) != list(
        shorter.values()
    )
    assert "already exists" in command("data", "generate", "--out", tmp_path / "a").stderr
