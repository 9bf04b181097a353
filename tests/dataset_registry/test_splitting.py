import numpy as np
import pytest

from benchmarks.altered_pages import filled_form, recompressed
from dataset_registry import read_dataset
from dataset_registry.splitting import split_dataset
from tests.dataset_registry.page_sets import names_in, read_pages
from tests.helpers import contents, write_coco

BOX = (5, 5, 10, 10)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    pages = {
        f"doc{document}_{page}.png": [("text", BOX)]
        for document in range(40)
        for page in range(1 + document % 5)
    }
    for name, documents in {"logo": (3, 17, 29), "seal": (8,)}.items():
        for document in documents:
            pages[f"doc{document}_0.png"].append((name, BOX))
    return read_dataset(
        write_coco(tmp_path_factory.mktemp("library"), pages, ("text", "logo", "seal"), (20, 20))
    )


@pytest.mark.parametrize("seed", range(8))
def test_documents_stay_whole_and_rare_classes_reach_every_side(library, seed):
    parts = split_dataset(library, [12, 24], seed)
    assert sum(len({name.partition("_")[0] for name in names_in(part)}) for part in parts) == 40
    assert sum(map(len, parts)) == len(library)
    assert [len(part) for part in parts[1:]] == pytest.approx([12, 24], rel=0.2)
    classes = [{name for objects in contents(part).values() for name, _ in objects} for part in parts]
    assert classes == [{"text", "logo", "seal"}, {"text", "logo"}, {"text", "logo"}]


def test_the_split_depends_on_the_seed_and_not_on_the_order(library):
    reordered = library.take(np.arange(len(library))[::-1])
    first, again, other = (
        set(split_dataset(*case)[1].pages.files)
        for case in ((library, [12]), (reordered, [12]), (library, [12], 1))
    )
    assert first == again != other


def test_the_split_does_not_depend_on_where_the_dataset_lies(tmp_path):
    names = [f"{folder}/{page}.png" for folder in "abcdefghij" for page in range(2)]
    vals = [split_dataset(read_pages(tmp_path / place, names), [6])[1] for place in ("here", "over/there")]
    assert [file[-7:] for file in vals[0].pages.files] == [file[-7:] for file in vals[1].pages.files]


def test_only_the_document_that_is_too_long_is_split_by_page_and_that_is_said(tmp_path, caplog):
    names = [f"long page {page}.png" for page in range(58)] + ["short_1.png", "short_2.png"]
    dataset = read_pages(tmp_path, names)
    for seed in range(6):
        _, val = split_dataset(dataset, [15], seed)
        assert len(val) == pytest.approx(15, abs=3)
        assert ("short_1.png" in names_in(val)) == ("short_2.png" in names_in(val))
    assert "1 of them had to be split by page" in caplog.text


@pytest.mark.parametrize("doc_names", [None, ["book"] * 12])
def test_copies_stay_together_when_a_document_is_split_by_page(tmp_path, doc_names):
    originals = [filled_form(number, template=number).reduce(2) for number in range(6)]
    images = originals + [recompressed(page, 60) for page in originals]
    dataset = read_pages(tmp_path, {f"book-p{n}.png": image for n, image in enumerate(images)}, doc_names)
    for seed in range(4):
        numbers = sorted(int(name[6:-4]) for name in names_in(split_dataset(dataset, [4], seed)[1]))
        assert numbers[2:] == [number + 6 for number in numbers[:2]]
