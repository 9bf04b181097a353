import re

import pytest
from PIL import Image

from benchmarks.altered_pages import filled_form
from dataset_registry import ClassChoice, read_dataset
from dataset_registry.checking import ImageCheck, overlap_problems
from dataset_registry.problems import Kind, by_kind
from sparsedoc.common.errors import InputError
from tests.dataset_registry.page_sets import read_pages
from tests.helpers import contents, edit_json, train, write_coco

GOOD = ("table", (10, 10, 50, 50))


def test_bad_boxes_are_clipped_or_left_out_and_their_files_named(tmp_path):
    bad = [("table", box) for box in ((5, 5, 0, 9), (50, -20, 20, 9), (205, 10, 4, 9))]
    pages = {"good.png": [GOOD, GOOD], "bad.png": bad, "edge.png": [("table", (-10, 280, 50, 30))]}
    dataset = read_dataset(write_coco(tmp_path, pages))
    assert contents(dataset) == {"good.png": [GOOD], "bad.png": [], "edge.png": [("table", (0, 280, 40, 20))]}
    found = {
        kind: [m.partition(":")[0].rpartition("/")[2] for m in messages]
        for kind, messages in by_kind(dataset.problems).items()
    }
    assert found == {
        Kind.BAD_BOX: ["bad.png"] * 3,
        Kind.CLIPPED_BOX: ["edge.png"],
        Kind.REPEATED_BOX: ["good.png"],
    }


@pytest.mark.parametrize(
    ("scale", "size", "cause"),
    [
        (0.001, (600, 800), "fractions"),
        (1, (600, 800), "0 to 1000"),
        (1, (1700, 2200), "0 to 1000"),
        (3, (600, 800), "past their page"),
    ],
)
def test_wrong_units_stop_a_run_before_training(config, tmp_path, scale, size, cause):
    boxes = [("table", [scale * value for value in (100, 75 * row, 800, 60)]) for row in range(12)]
    with pytest.raises(InputError, match=f"annotations.json.*{cause}"):
        train(config, write_coco(tmp_path, {"a.png": boxes}, size=size), tmp_path / "run")


def test_faulty_images_are_found(config, tmp_path):
    path = write_coco(
        tmp_path, {f"{name}.png": [GOOD] for name in ("fine", "gone", "cut", "wide", "half", "twin")}
    )
    (tmp_path / "gone.png").unlink()
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:100])
    (tmp_path / "twin.png").write_bytes((tmp_path / "fine.png").read_bytes())
    Image.new("RGB", (300, 200)).save(tmp_path / "wide.png")
    Image.new("RGB", (100, 150)).save(tmp_path / "half.png")
    dataset = read_dataset(path)
    expected = [
        (Kind.MISSING_IMAGE, "gone.png"),
        (Kind.UNUSABLE_IMAGE, "cut.png"),
        (Kind.UNUSABLE_IMAGE, "wide.png"),
        (Kind.RESCALED_IMAGE, "half.png"),
        (Kind.REPEATED_PAGE, "twin.png"),
    ]
    for problem, (kind, name) in zip(
        [*dataset.problems, *ImageCheck(dataset).problems], expected, strict=True
    ):
        assert (problem.kind, name in problem.message) == (kind, True)
    with pytest.raises(InputError, match=r"gone\.png"):
        train(config, path, tmp_path / "run")


def test_pages_and_documents_in_two_splits_are_reported(tmp_path):
    # The first page of each has the same pixels.
    first = write_coco(tmp_path / "a", {"x.png": [], "report_1.png": [], "t10000.png": []})
    second = write_coco(tmp_path / "b", {"y.png": [], "report_2.png": [], "t10000.png": []})
    for name in ("report_2.png", "t10000.png"):
        Image.effect_noise((200, 300), 50).save(tmp_path / "b" / name)
    page, document = overlap_problems(
        {"train": ImageCheck(read_dataset(first)), "val": ImageCheck(read_dataset(second))}
    )
    assert (page.kind, "y.png" in page.message, "x.png" in page.message) == (Kind.SHARED_PAGE, True, True)
    assert document.kind == Kind.SHARED_DOCUMENT
    assert re.search(
        r"report_2.png: its document is in both train and val, with .*report_1", document.message
    )


def test_altered_and_renamed_copies_in_two_splits_are_reported(tmp_path):
    forms = [filled_form(number) for number in range(5)]
    train = read_pages(
        tmp_path / "train", {"a.png": forms[0], "b_jpg.rf.01.jpg": forms[1], "c.png": forms[2]}
    )
    copies = {"z.jpg": forms[0].resize((640, 640)), "b_jpg.rf.02.jpg": forms[3], "y.png": forms[4]}
    test = read_pages(tmp_path / "test", copies)
    problems = overlap_problems({"train": ImageCheck(train, sample=True), "test": ImageCheck(test)})
    assert [(kind, re.findall(r"[^/]+\.(?:png|jpg)", message)) for kind, message in problems] == [
        (Kind.SHARED_PAGE, ["b_jpg.rf.02.jpg", "b_jpg.rf.01.jpg"]),
        (Kind.SHARED_PAGE, ["z.jpg", "a.png"]),
    ]


def test_the_pages_of_a_pdf_are_neither_rescaled_nor_repeated(tmp_path):
    pages = [filled_form(number, template=number).resize((200, 300)) for number in range(2)]
    pages[0].save(tmp_path / "a.pdf", save_all=True, append_images=pages[1:])
    path = write_coco(tmp_path, {"1.png": [GOOD], "2.png": [GOOD], "3.png": [GOOD]})
    edit_json(path, lambda coco: [one.update(file_name="a.pdf", page=one["id"]) for one in coco["images"]])
    dataset = read_dataset(path)
    (problem,) = [*dataset.problems, *ImageCheck(dataset).problems]
    assert problem.kind.stops_training and "page 3" in problem.message


def test_classes_are_selected_renamed_and_merged_by_name(tmp_path):
    classes = ("Picture", "Chart", "Text", "Le\u0301gende")
    dataset = read_dataset(
        write_coco(
            tmp_path, {"a.png": [(name, (10 * n, 10, 9, 9)) for n, name in enumerate(classes)]}, classes
        )
    )
    other = read_dataset(write_coco(tmp_path / "other", {"b.png": [GOOD]}))
    choice = ClassChoice.parse(["figure, LÉGENDE", "table"], ["picture=figure", " CHART = Figure"])
    chosen, other = choice.apply([dataset, other])
    assert (chosen.classes, other.classes) == (("figure", "LÉGENDE"), ("table",))
    assert [name for name, _ in contents(chosen)["a.png"]] == ["figure", "figure", "LÉGENDE"]
    with pytest.raises(InputError, match=r"no class is named 'tabel'.*Picture"):
        ClassChoice.parse(["tabel"]).apply([dataset])
