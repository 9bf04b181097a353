import cv2
import numpy as np
import pytest

from sparsedoc.documents.geometry import transform_boxes
from sparsedoc.documents.images import Picture
from sparsedoc.pipeline.analysis.skew import skew_angle
from sparsedoc.pipeline.stages.orient import orient
from sparsedoc.pipeline.state import PageState
from tests.pipeline.pages import holds_exactly_the_bold_text, page_of, pixels_of, table


@pytest.fixture(scope="module")
def upright(starter_detector):
    """A page's pixels, and its table's box and crop."""
    pixels = pixels_of(page_of(f"#lorem(120)\n\n{table()}#lorem(200)"))
    (page,) = starter_detector.predict(pixels)
    (item,) = page.objects
    assert (item.label, item.rotation) == ("table", 0)
    return pixels, np.array([item.box]), np.asarray(page.crops()[0])


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_scan_gives_the_upright_pages_table_and_crop(starter_detector, upright, quarters):
    pixels, boxes, crop = upright
    for _ in range(quarters):
        boxes = transform_boxes(boxes, np.array([(0, -1, len(pixels)), (1, 0, 0)]))
        pixels = cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE)
    (page,) = starter_detector.predict(pixels)
    (item,) = page.objects
    assert (item.rotation, page.to_dict()["objects"][0]["rotation"]) == (90 * quarters,) * 2
    assert item.box == pytest.approx(boxes[0], abs=1)
    turned_back = cv2.resize(np.asarray(page.crops()[0]), crop.shape[1::-1])
    assert (
        np.abs(turned_back.astype(int) - crop).mean()
        < 0.5 * np.abs(np.rot90(crop, 2).astype(int) - crop).mean()
    )


@pytest.mark.parametrize("as_scan", [False, True])
def test_a_sideways_table_on_an_upright_page_is_seen_upright(starter_detector, as_scan):
    sideways = f"#align(center, rotate(-90deg, reflow: true, box(width: 430pt)[{table(16, 5)}]))\n\n"
    pdf = page_of(f"#lorem(110)\n\n{sideways}#lorem(70)")
    (page,) = starter_detector.predict(pixels_of(pdf) if as_scan else pdf)
    assert [(item.label, item.rotation) for item in page.objects] == [("table", 270)]
    assert holds_exactly_the_bold_text(pdf, [np.divide(page.objects[0].box, 1.5 if as_scan else 1)])


@pytest.mark.parametrize("angle", [-5, -1, 2.5, 5])
def test_a_skewed_scans_table_is_found_whole(starter_detector, upright, angle):
    pixels, boxes, _ = upright
    matrix = cv2.getRotationMatrix2D((440, 630), -angle, 1)
    skewed = cv2.warpAffine(pixels, matrix, pixels.shape[1::-1], borderValue=(255, 255, 255))
    assert skew_angle(skewed[..., 0]) == pytest.approx(angle, abs=0.2)
    (page,) = starter_detector.predict(skewed)
    assert [item.box for item in page.objects] == [pytest.approx(transform_boxes(boxes, matrix)[0], abs=5)]


def test_pages_with_no_text_or_level_text_are_left_as_they_are(upright):
    noise = np.random.default_rng(0).integers(0, 256, (900, 700, 3), np.uint8)
    for pixels in (upright[0], noise, cv2.blur(noise, (9, 9)), np.full((20, 30, 3), 255, np.uint8)):
        page = orient(PageState.from_picture(Picture(pixels, *pixels.shape[1::-1])))
        assert [look.rotation for look in page.looks] == [0]
        assert abs(skew_angle(page.grey.pixels)) < 0.3
