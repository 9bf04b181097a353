import io
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sparsedoc import Detector, InputError
from sparsedoc.documents import images
from sparsedoc.documents.page_ranges import PageRanges
from tests.ink import inked_image, write_ink_model, write_pdf

BOX = (40, 60, 120, 100)


@pytest.fixture(scope="module")
def detector(ink_model):
    return Detector.load(ink_model)


def box_of(page):
    (item,) = page.objects
    return pytest.approx(item.box, abs=1.1)


@pytest.mark.parametrize("runtime", ["openvino", "onnxruntime"])
def test_paths_images_and_arrays_give_the_same_page(ink_model, tmp_path, runtime):
    image = inked_image()
    image.save(tmp_path / "no suffix", "PNG")
    sources = [tmp_path / "no suffix", image, np.asarray(image), np.asarray(image.convert("L"))]
    pages = list(Detector.load(ink_model, runtime=runtime, precision="float32").predict(sources))
    assert [page.to_dict() | {"source": ""} for page in pages] == 4 * [
        {
            "source": "",
            "page": 1,
            "width": 200,
            "height": 300,
            "unit": "px",
            "objects": [{"label": "table", "score": 0.9, "box": list(BOX)}],
        }
    ]


@pytest.mark.parametrize(
    ("rotation", "crop_box", "size", "box"),
    [
        (0, None, (200, 300), BOX),
        (90, None, (300, 200), (200, 40, 240, 120)),
        (180, None, (200, 300), (80, 200, 160, 240)),
        (0, (30, 100, 180, 280), (150, 180), (10, 40, 90, 80)),
        (270, (30, 100, 180, 280), (180, 150), (40, 60, 80, 140)),
    ],
)
def test_pdf_boxes_and_crops_are_on_the_page_as_displayed(detector, tmp_path, rotation, crop_box, size, box):
    (page,) = detector.predict(write_pdf(tmp_path / "a.pdf", rotation=rotation, crop_box=crop_box))
    assert (page.unit, page.width, page.height) == ("pt", *size)
    assert box_of(page) == box
    (crop,) = page.crops(margin=5, dpi=288)
    assert crop.size == pytest.approx((4 * (box[2] - box[0] + 10), 4 * (box[3] - box[1] + 10)), abs=8)
    ink = crop.convert("L").point(lambda value: value < 128).getbbox()
    assert ink == pytest.approx((20, 20, crop.width - 20, crop.height - 20), abs=5)


def test_a_poster_is_rendered_smaller(detector, tmp_path):
    (page,) = detector.predict(write_pdf(tmp_path / "a.pdf", size=(14400, 14400)))
    assert page.width == 14400
    assert page.image(dpi=300).size == pytest.approx((6325, 6325), abs=1)  # 40 million pixels


def test_a_fax_is_seen_in_true_proportions_with_boxes_in_its_own_pixels(detector, tmp_path, monkeypatch):
    inked_image((40, 30, 120, 50), (204, 147)).convert("1").save(
        tmp_path / "fax.tif", dpi=(204, 98), compression="group4"
    )
    shapes, run = [], detector.runtime.run
    monkeypatch.setattr(detector.runtime, "run", lambda pages: shapes.append(pages.shape) or run(pages))
    (page,) = detector.predict(tmp_path / "fax.tif")
    assert shapes == [(1, 300, 200, 3)]
    assert (page.width, page.height) == (204, 147)
    assert box_of(page) == (40, 30, 120, 50)
    assert page.crops()[0].size == pytest.approx((80, 42), abs=4)


def test_exif_rotation_is_followed(detector, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    inked_image().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif)
    for page in detector.predict([tmp_path / "a.jpg", Image.open(tmp_path / "a.jpg")]):
        assert box_of(page) == BOX


def test_tiff_pages_of_mixed_kinds_and_ranges(detector, tmp_path):
    first, *rest = (
        inked_image((40, 60, 120, 100 + 10 * n)).convert(mode)
        for n, mode in enumerate(["1", "P", "L", "RGBA", "CMYK"])
    )
    first.save(tmp_path / "a.tif", save_all=True, append_images=rest)
    pages = list(detector.predict(tmp_path / "a.tif", pages="1-2, 4-"))
    assert [(page.page, page.objects[0].box[3]) for page in pages] == [(1, 100), (2, 110), (4, 130), (5, 140)]
    content = (tmp_path / "a.tif").read_bytes()
    for share in (0.3, 0.5, 0.9):
        (tmp_path / "cut.tif").write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match=r"cut\.tif"):
            list(detector.predict(tmp_path / "cut.tif"))


@pytest.mark.parametrize("text", ["", "0", "3-1", "a", "1,,2", "-2"])
def test_a_bad_page_range_is_refused(text):
    with pytest.raises(InputError, match="not a page range"):
        PageRanges.parse(text)


def test_a_threshold_applies_and_a_box_has_one_label(detector):
    def labels(**options):
        return [item.label for item in next(detector.predict(inked_image(), **options)).objects]

    assert labels() == labels(threshold=0.1) == labels(classes=" TABLE") == ["table"]
    assert labels(threshold=0.95) == labels(threshold={"Table": 0.95}) == labels(classes=["a/b <&>"]) == []
    with pytest.raises(InputError, match="no class 'chart', only table"):
        labels(classes="chart")
    with pytest.raises(InputError, match="from 0 to 1"):
        labels(threshold=50)


def test_pages_come_lazily_and_a_failure_in_its_turn(detector, tmp_path):
    assert len(list(itertools.islice(detector.predict(itertools.repeat(inked_image())), 3))) == 3
    pages = detector.predict([inked_image(), tmp_path / "absent.pdf"])
    assert box_of(next(pages)) == BOX
    with pytest.raises(InputError, match=r"absent\.pdf"):
        next(pages)
    with pytest.raises(InputError, match="RGB bytes, not float64"):
        next(detector.predict(np.zeros((9, 9, 3))))


def test_a_page_past_the_limit_is_refused_before_it_is_decoded(detector, tmp_path, monkeypatch):
    inked_image().save(tmp_path / "a.png")
    (tmp_path / "a.png").write_bytes((tmp_path / "a.png").read_bytes()[:60])
    monkeypatch.setattr(images, "MAX_PIXELS", 50_000)
    with pytest.raises(InputError, match="200×300 is over the limit of 50,000"):
        next(detector.predict(tmp_path / "a.png"))


def test_a_page_draws_itself_in_a_notebook(detector, tmp_path):
    (page,) = detector.predict(write_pdf(tmp_path / "a.pdf"))
    shown = Image.open(io.BytesIO(page._repr_png_()))
    red, green, _ = shown.getpixel((240, 299))
    assert shown.size == (600, 900)
    assert red > 2 * green > 0


@pytest.mark.parametrize("runtime", ["openvino", "onnxruntime"])
def test_unusable_models_are_named(tmp_path, runtime):
    (tmp_path / "junk.onnx").write_bytes(b"junk")
    with pytest.raises(InputError, match=r"junk\.onnx: is damaged"):
        Detector.load(tmp_path / "junk.onnx", runtime=runtime)
    with pytest.raises(InputError, match="format version 2; upgrade"):
        Detector.load(write_ink_model(tmp_path / "new.onnx", format_version=2), runtime=runtime)
    with pytest.raises(InputError, match="not written by sparsedoc export"):
        Detector.load(write_ink_model(tmp_path / "odd.onnx", classes=3), runtime=runtime)


def test_the_runtimes_keep_no_telemetry_files(ink_model, tmp_path):
    script = "import sparsedoc\nfor name in 'openvino', 'onnxruntime':\n"
    script += f"    sparsedoc.Detector.load({str(ink_model)!r}, runtime=name)"
    subprocess.run(
        [sys.executable, "-c", script], check=True, env={"HOME": str(tmp_path), "PATH": os.defpath}
    )
    assert not list(tmp_path.iterdir())


def test_bytes_and_open_files_give_what_their_path_does(detector, tmp_path):
    inked_image().save(tmp_path / "a.png")
    for path in (write_pdf(tmp_path / "a.pdf", 2), tmp_path / "a.png"):
        expected = [(page.unit, page.objects) for page in detector.predict(path)]
        used = io.BytesIO(path.read_bytes())
        used.read(5)
        with path.open("rb") as file:
            for source in (path.read_bytes(), bytearray(path.read_bytes()), used, file):
                pages = list(detector.predict(source))
                assert [(page.unit, page.objects) for page in pages] == expected
        assert pages[0].source == str(path)
        assert pages[0].crops()[0].getextrema()[0][0] == 0  # Although the file is closed by now.
    with path.open() as text, pytest.raises(InputError, match="open it with mode 'rb'"):
        next(detector.predict(text))
    with pytest.raises(InputError, match="bytes: not an image"):
        next(detector.predict(b"junk"))


@pytest.mark.parametrize("suffix", ["pdf", "png"])
def test_crops_are_never_of_another_file(detector, tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    inked_image().save(path)
    (page,) = detector.predict(path)
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content)
    assert len(page.crops()) == 1
    inked_image((10, 10, 20, 20)).save(path)
    with pytest.raises(InputError, match="has changed"):
        page.crops()


def test_a_pickled_page_holds_no_password(detector, tmp_path):
    (page,) = detector.predict(write_pdf(tmp_path / "a.pdf"), password="open sesame")
    stored = pickle.dumps(page)
    assert b"sesame" not in stored and "sesame" not in repr(page)
    assert pickle.loads(stored) == page
    assert pickle.loads(stored).crops() == page.crops()


def test_a_forked_child_is_told_the_remedy_and_the_remedy_works(ink_model, tmp_path):
    script = f"""
import os, signal, sys
from sparsedoc import Detector, InputError
model, file = {str(ink_model)!r}, {str(write_pdf(tmp_path / "a.pdf"))!r}
detector = Detector.load(model)
list(detector.predict(file))
if not os.fork():
    signal.alarm(60)
    try:
        detector.predict(file)
    except InputError as error:
        print(error)
    print("child", len(next(Detector.load(model).predict(file)).objects))
    sys.exit(0)
print("status", os.wait()[1], "parent", len(next(detector.predict(file)).objects))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert "Call Detector.load() in each worker" in printed
    assert printed.endswith("child 1\nstatus 0 parent 1\n")
