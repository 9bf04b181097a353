import hashlib
import json

import pytest
from PIL import Image

from benchmarks.altered_pages import filled_form
from dataset_registry import grouping, read_dataset
from dataset_registry.disjoint_sets import positions_by_key
from dataset_registry.grouping import group_pages
from sparsedoc.common.errors import InputError
from tests.dataset_registry.page_sets import read_pages, write_pages
from tests.helpers import edit_json

TITLES = ["alpha", "Annual report 2021", "b-7", "契約", "x.y", "invoice"]


def documents_of(dataset, pattern=""):
    return positions_by_key(group_pages([dataset], pattern).documents.tolist())


def named(spelling, title, page):
    token = hashlib.md5(f"{title} {page}".encode()).hexdigest()
    return spelling.format(title=title, page=page, hash=token, short=token[:8])


@pytest.mark.parametrize(
    "spelling",
    [
        "{title}_{page}.png",
        "{title}-{page:04}.png",
        "{title}.{page}.png",
        "{title} ({page}).png",
        "{title}[{page}].png",
        "{title}-p{page}.png",
        "{title} p. {page}.png",
        "{title}_Page_{page:02}.png",
        "{title}.pdf_page{page}_300dpi.png",
        "{title} page {page} of 3.png",
        "{title}-{page}of3.png",
        "{title} Seite {page}.png",
        "{title}_第{page}页.png",
        "page{page}_{title}.png",
        "{title}_{page}_ori.png",
        "{title}_{page} - Copy.png",
        "{short}-{title}_{page}.png",
        "{short}__{title}-{page}.png",
        "{title}_jpg.rf.{hash}.jpg",
        "{title}-{page}-_png.rf.{hash}.jpg",
        "{short}-{title}_page-{page}_png.rf.{hash}.jpg",
        "{title}/{page}.png",
        "{title}/images/page_{page}.png",
        "{title}/scan{page:03}.png",
        "{title}/{hash}.png",
        "batch{page}/{title}-p{page}.png",
    ],
)
def test_documents_are_found_in_any_usual_spelling(tmp_path, spelling):
    names = [named(spelling, title, page) for title in TITLES for page in (1, 2, 3)]
    assert documents_of(read_pages(tmp_path, names)) == [[n, n + 1, n + 2] for n in range(0, 18, 3)]


@pytest.mark.parametrize(
    "spelling",
    [
        "scan_{page:04}.png",
        "cTDaR_t1{page:04}.png",
        "acme-{page}.png",
        "{page}.png",
        "image ({page}).png",
        "IMG_{page:04}_jpg.rf.{hash}.jpg",
        "{short}-image.png",
        "images/{hash}.png",
    ],
)
def test_a_running_number_is_not_a_page_number(tmp_path, spelling):
    dataset = read_pages(tmp_path, [named(spelling, "", page) for page in range(30)])
    assert len(documents_of(dataset)) == 30


def test_a_folder_of_a_category_is_not_a_document(tmp_path):
    names = [f"{'with' if page < 18 else 'without'}-tables/scan_{page}.png" for page in range(30)]
    found = group_pages([read_pages(tmp_path, names)])
    assert found.describe().startswith("30 documents in 30 pages")
    assert "running number" in found.describe()


def test_splits_that_use_the_same_names_are_not_documents(tmp_path):
    names = [f"t{10000 + page}.png" for page in range(12)]
    splits = [read_pages(tmp_path / folder, names) for folder in ("set/train", "set/test")]
    other = read_pages(tmp_path / "other", ["a.png"])
    assert group_pages([*splits, other]).describe().startswith("25 documents")


def test_a_first_page_or_an_original_without_a_number_joins_the_others(tmp_path):
    names = ["a.png", "a (2).png", "b_1.png", "b_1 (1).png", "b_2.png", "c.png", "Copy of c.png", "d.png"]
    assert documents_of(read_pages(tmp_path, names)) == [[0, 1], [2, 3, 4], [5, 6], [7]]


def test_the_pages_of_one_file_are_a_document(tmp_path):
    def give_pages(content):
        for image in content["images"]:
            image.update(file_name=f"{'ab'[image['id'] // 2]}.tif", page=1 + image["id"] % 2)

    blank = Image.new("RGB", (40, 50), "white")
    for name in ("a.tif", "b.tif"):
        blank.save(tmp_path / name, save_all=True, append_images=[blank])
    dataset = read_dataset(edit_json(write_pages(tmp_path, [f"{n}.png" for n in range(4)]), give_pages))
    assert group_pages([dataset]).describe() == "2 documents in 4 pages, grouped by pages of one file (2)"


def test_a_page_that_every_document_includes_does_not_tie_them_together(tmp_path):
    terms = filled_form(0)
    pages = {f"{name}_{page}.png": terms.point(lambda _: 255) for name in "abcdef" for page in (1, 2)}
    pages |= {f"{name}_3.png": terms for name in "abcdef"}
    expected = [[n, n + 1] for n in range(0, 12, 2)] + [list(range(12, 18))]
    assert documents_of(read_pages(tmp_path, pages)) == expected


def test_own_ids_come_before_names_and_need_no_pixels(tmp_path, monkeypatch):
    monkeypatch.delattr(grouping, "find_copies")
    dataset = read_pages(tmp_path, ["a_1.png", "a_2.png", "b_1.png"], doc_names=["a", "b", "b"])
    assert documents_of(dataset) == [[0], [1, 2]]
    assert group_pages([dataset]).describe() == "2 documents in 3 pages, grouped by the set's own ids (2)"


def test_the_first_releases_guesses_are_not_taken_for_own_ids(tmp_path):
    names = ["a (1).png", "a (2).png", "b.png", "c.png", "d.png"]
    path = write_pages(tmp_path, names, doc_names=["a (1)", "a (2)", "real", "real", "d"])
    path.write_text(
        json.dumps({"info": {"description": "Written by sparsedoc"}, **json.loads(path.read_text())})
    )
    assert documents_of(read_dataset(path)) == [[0, 1], [2, 3], [4]]


def test_the_users_pattern_comes_first(tmp_path):
    dataset = read_pages(tmp_path, ["x/k_1.png", "x/k_2.png", "y/m_1.png", "y/q.png", "y/q copy.png"])
    assert documents_of(dataset, r"_(\d)") == [[0, 2], [1], [3, 4]]
    assert documents_of(dataset, r"^(\w)/") == [[0, 1], [2, 3, 4]]
    for pattern, cause in (("(", "not a regular expression"), ("zebra", "matches neither")):
        with pytest.raises(InputError, match=cause):
            group_pages([dataset], pattern)
