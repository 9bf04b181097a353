import numpy as np
from PIL import Image

from benchmarks.altered_pages import ALTERATIONS, filled_form, recompressed
from dataset_registry import nearest_hashes, page_copies
from dataset_registry.page_copies import find_copies


def saved(folder, images):
    files = [str(folder / f"{number}.jpg") for number in range(len(images))]
    for image, file in zip(images, files, strict=True):
        image.save(file, quality=85)
    return files


def test_each_kind_of_copy_is_found_among_other_pages(tmp_path):
    pages = [filled_form(number, template=number) for number in range(len(ALTERATIONS))]
    copies = [alter(page) for alter, page in zip(ALTERATIONS.values(), pages, strict=True)]
    found = find_copies(saved(tmp_path, pages + copies))
    assert sorted(found) == [[number, number + len(pages)] for number in range(len(pages))]


def test_copies_of_real_pages_are_found(real_data, tmp_path):
    files = sorted((real_data / "publaynet-samples").glob("*.jpg"))[: len(ALTERATIONS)]
    copies = [alter(Image.open(file)) for alter, file in zip(ALTERATIONS.values(), files, strict=True)]
    found = find_copies([*map(str, files), *saved(tmp_path, copies)])
    assert sorted(found) == [[number, number + len(files)] for number in range(len(files))]


def test_forms_of_one_template_stay_apart_and_their_copies_together(tmp_path):
    forms = [filled_form(number) for number in range(12)]
    copies = [recompressed(forms[3]), forms[3].resize((640, 640)), forms[7].resize((510, 660))]
    assert sorted(find_copies(saved(tmp_path, forms + copies))) == [[3, 12, 13], [7, 14]]


def test_forms_with_hardly_any_entries_do_not_become_one_group(tmp_path):
    forms = [filled_form(number, filled_fields=1) for number in range(12)]
    found = find_copies(saved(tmp_path, [*forms, recompressed(forms[3])]))
    assert any({3, 12} <= set(pages) for pages in found)
    assert sum(len(pages) - 1 for pages in found) <= 4


def test_blank_missing_and_damaged_pages_are_nobodys_copies(tmp_path):
    grain = np.random.default_rng(0).normal(235, 3, (400, 300)).astype(np.uint8)
    files = saved(tmp_path, [Image.new("L", (300, 400), 255)] * 2 + [Image.fromarray(grain)] * 2)
    (tmp_path / "cut.jpg").write_bytes(b"\xff\xd8")
    assert find_copies([*files, str(tmp_path / "cut.jpg"), str(tmp_path / "gone.jpg")]) == []


def test_only_changed_pages_are_read_again(tmp_path, monkeypatch):
    page = filled_form(0)
    files = saved(tmp_path, [page, recompressed(page), filled_form(1, template=1)])
    assert find_copies(files) == [[0, 1]]
    read = []
    original = page_copies._read_thumbnail
    monkeypatch.setattr(page_copies, "_read_thumbnail", lambda file: read.append(file) or original(file))
    assert (find_copies(files), read) == ([[0, 1]], [])
    page.save(files[2], quality=85)
    assert (find_copies(files), read) == ([[0, 1, 2]], [files[2]])


def test_a_damaged_cache_is_named_and_done_without(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SPARSEDOC_CACHE", str(tmp_path))
    (tmp_path / "page-hashes-1.sqlite").write_text("not a database" * 100)
    assert find_copies(saved(tmp_path, [filled_form(0)] * 2)) == [[0, 1]]
    assert caplog.text.count("going on without a cache") == 1


def test_a_large_set_is_searched_in_leaves_of_bounded_size(monkeypatch):
    random = np.random.default_rng(0)
    originals = random.normal(0, 25, (500, 1, 24, 24))
    transposed = originals.swapaxes(2, 3) + random.normal(0, 4, originals.shape)
    compared = []
    search = nearest_hashes._search_leaf
    monkeypatch.setattr(nearest_hashes, "_LEAF_SIZE", 64)
    monkeypatch.setattr(
        nearest_hashes, "_search_leaf", lambda *given: compared.append(len(given[1]) ** 2) or search(*given)
    )
    found = nearest_hashes.nearest_hashes(np.vstack([originals, transposed]).clip(-127, 127).astype(np.int8))
    assert sum([one.page for one in own] == [page + 500] for page, own in enumerate(found[:500])) >= 495
    assert sum(compared) <= 6 * 64 * 1000
