import numpy as np
import pytest

from dataset_registry import read_dataset
from dataset_registry.checking import ImageCheck
from sparsedoc.synthetic.chance import Chance
from sparsedoc.synthetic.layouts import GENRES, document
from sparsedoc.synthetic.markup import labelled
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


@pytest.mark.parametrize("genre", sorted(GENRES.keys() - {"blank", "lists"}))
def test_hiding_the_objects_changes_their_boxes_and_nothing_else(genre):
    objects = 0
    for seed in range(3):
        source = document(Chance(seed), genre)
        # A hidden link is not written, but keeps its room.
        hidden = pages_of(typeset(f"#let link(target, body) = hide(body)\n{source}"), 800)
        for page, without in zip(pages_of(typeset(source), 800), hidden, strict=True):
            changed = (np.abs(page.pixels.astype(int) - without.pixels) > 8).any(2)
            covered = np.zeros_like(changed)
            for left, top, right, bottom in page.boxes.astype(int):
                inside = changed[top:bottom, left:right]
                assert all(edge.any() for edge in (inside[:2], inside[-2:], inside[:, :2], inside[:, -2:]))
                covered[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = True
            assert (changed & ~covered).sum() <= 0.002 * changed.sum()
            objects += len(page.boxes)
    assert objects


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
