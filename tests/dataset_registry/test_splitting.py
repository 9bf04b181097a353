import numpy as np
import pytest

from dataset_registry import read_dataset
from dataset_registry.assembly import document_of
from dataset_registry.splitting import split_dataset
from tests.helpers import contents, write_coco

BOX = (5, 5, 10, 10)


@pytest.mark.parametrize(
    ("file", "document"),
    [
        ("train/PMC3576793_00004.jpg", "PMC3576793"),
        ("99.tar_1804.04115.gz_vFINAL_21_ori.jpg", "99.tar_1804.04115.gz_vFINAL"),
        ("Annual report page 12.png", "Annual report"),
        ("a-p3_png.rf.0a1b.jpg", "a"),
        ("fa1b1bf1-report_14.png", "report"),
        ("20240131-report_14.png", "20240131-report"),
        ("cTDaR_t10000.jpg", "cTDaR_t10000"),
    ],
)
def test_a_pages_name_gives_its_document(file, document):
    assert document_of(file) == document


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
    assert sum(len(set(part.pages.documents)) for part in parts) == 40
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


def test_a_single_document_is_split_by_page_and_that_is_said(tmp_path, caplog):
    dataset = read_dataset(write_coco(tmp_path, {f"page_{n}.png": [("table", BOX)] for n in range(20)}))
    assert [len(part) for part in split_dataset(dataset, [2])] == [18, 2]
    assert "splitting by page" in caplog.text
