from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw
from PIL.TiffImagePlugin import AppendingTiffWriter

from sparsedoc.common.errors import InputError
from sparsedoc.documents import images
from sparsedoc.documents.images import Size, image_size, read_image
from sparsedoc.documents.opening import open_document
from sparsedoc.documents.resizing import fitted, fitted_size, resize

INK = np.full((60, 40), 255, np.uint8)
INK[8:24, 8:32] = 0
RGB = np.dstack([INK] * 3)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("rgb.png", Image.fromarray(RGB)),
        ("grey.png", Image.fromarray(INK)),
        ("transparent.png", Image.fromarray(np.dstack([0 * RGB, 255 - INK]))),
        ("16-bit.png", Image.fromarray(INK.astype(np.uint16) * 256 + 200)),
        ("cmyk.tif", Image.fromarray(RGB).convert("CMYK")),
        ("paletted.png", Image.fromarray(RGB).convert("P")),
        ("one-bit.png", Image.fromarray(INK).convert("1")),
        ("one-bit.TIF", Image.fromarray(INK).convert("1")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_pixel_format_equals_its_rgb_twin_on_white(tmp_path, name, image):
    image.save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name).pixels, RGB)


def test_exif_rotation_follows_the_annotations_size(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / "turned.jpg"
    Image.fromarray(RGB).save(path, exif=exif, quality=100)
    assert image_size(path) == (60, 40)
    for labelled, expected in [
        (None, np.rot90(RGB, -1)),
        (Size(60, 40), np.rot90(RGB, -1)),
        (Size(40, 60), RGB),
    ]:
        assert np.abs(read_image(path, labelled).pixels - expected.astype(int)).max() < 10


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_an_empty_or_truncated_file_is_named(tmp_path, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    Image.effect_noise((200, 200), 60).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut.{suffix}"):
        read_image(path)


def test_the_wrong_shape_and_too_many_pixels_are_refused(tmp_path, monkeypatch):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="is 40×60, but its annotation is for 60×40"):
        read_image(tmp_path / "a.png", Size(60, 40))
    monkeypatch.setattr(images, "MAX_PIXELS", 2000)
    with pytest.raises(InputError, match="over the limit"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("size", [Size(61, 90), Size(300, 411)])
def test_resizing_equals_pillows(size):
    pixels = np.random.default_rng(0).integers(0, 256, (300, 200, 3), np.uint8)
    expected = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR), int)
    assert np.abs(resize(pixels, size) - expected).max() <= 1


def test_sizes_fit_both_limits():
    assert fitted_size(Size(612, 792), 800, 1200) == (800, 1035)
    assert fitted_size(Size(2000, 500), 800, 1200) == (1200, 300)


@pytest.mark.parametrize(("suffix", "mode"), [("jpg", "RGB"), ("jpg", "L"), ("png", "RGB"), ("tif", "1")])
def test_a_large_scan_is_decoded_smaller_and_is_seen_the_same(tmp_path, suffix, mode):
    image, path = Image.new("RGB", (1003, 1404), "white"), tmp_path / f"a.{suffix}"
    for row in range(50):
        ImageDraw.Draw(image).text((30, 26 * row), "Revenue rose in each region " * 3, "blue", font_size=22)
    image.convert(mode).save(path, subsampling=0)
    whole, reduced = read_image(path), read_image(path, seen_at=120)
    assert (reduced.width, reduced.height, reduced.pixels.shape) == (1003, 1404, (351, 251, 3))
    assert np.abs(fitted(whole, 120, 999).astype(int) - fitted(reduced, 120, 999)).mean() < 4


SHADES = np.tile(np.arange(0, 256, 15, dtype=np.uint8), (12, 1))
WHITE_IS_ZERO = {262: 0}


@pytest.mark.parametrize(
    ("values", "tags"),
    [
        (SHADES.astype(np.uint16), {}),
        (SHADES.astype(np.uint16) << 2, {}),
        (SHADES.astype(np.uint16) << 4, {}),
        (SHADES.astype(np.uint16) * 257, {}),
        ((255 - SHADES).astype(np.uint16) * 257, WHITE_IS_ZERO),
        ((255 - SHADES).astype(np.uint16) << 4, WHITE_IS_ZERO),
        (SHADES.astype(np.int32), {}),
        (SHADES.astype(np.int32) << 23, {}),
        (SHADES.astype(np.int32) * 257 - 32768, {}),
        (SHADES.astype(np.float32) / 255, {}),
        (SHADES.astype(np.float32) * 257, {}),
    ],
)
def test_deep_grey_equals_its_eight_bit_twin(tmp_path, values, tags):
    Image.fromarray(values).save(tmp_path / "a.tif", tiffinfo=tags)
    assert np.array_equal(read_image(tmp_path / "a.tif").pixels[..., 0], SHADES)


def test_twelve_bit_colour_is_not_black(tmp_path):
    cv2.imwrite(tmp_path / "a.tif", RGB.astype(np.uint16) << 4)
    assert np.abs(read_image(tmp_path / "a.tif").pixels - RGB.astype(int)).max() < 16


@pytest.mark.parametrize("name", ["a.jfif", "a.pgm", "a.j2k", "a.avif", "ink.heic"])
def test_less_usual_formats_are_read(tmp_path, name):
    path = Path(__file__).with_name(name) if name == "ink.heic" else tmp_path / name
    if name == "a.avif":
        cv2.imwrite(path, RGB)
    elif name != "ink.heic":
        Image.fromarray(INK).save(path, quality=95)
    assert np.abs(open_document(path).read(1, None).pixels - RGB.astype(int)).mean() < 3


@pytest.mark.parametrize("suffix", ["gif", "webp", "png", "tif"])
def test_each_frame_is_a_page(tmp_path, suffix):
    frames = [np.roll(RGB, 10 * number, axis=0) for number in range(3)]
    first, *rest = map(Image.fromarray, frames)
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, lossless=True)
    document = open_document(tmp_path / f"a.{suffix}")
    assert document.page_count() == 3
    for number in (2, 3, 1):
        assert np.array_equal(document.read(number, None).pixels, frames[number - 1])


def test_a_tiffs_thumbnails_are_not_pages(tmp_path):
    with AppendingTiffWriter(tmp_path / "a.tif", new=True) as file:
        for pixels, kind in ((RGB[::4, ::4], 1), (RGB, 0), (RGB[::4, ::4], 1), (RGB[::-1], 2)):
            Image.fromarray(pixels).save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    document = open_document(tmp_path / "a.tif")
    assert document.page_count() == 2
    assert np.array_equal(document.read(1, None).pixels, RGB)
    assert np.array_equal(document.read(2, None).pixels, RGB[::-1])


def test_resizing_without_the_fast_extra_agrees(monkeypatch):
    pixels = np.random.default_rng(0).integers(0, 256, (300, 200, 3), np.uint8)
    fast = resize(pixels, Size(61, 90))
    monkeypatch.setattr("sparsedoc.documents.resizing.resizer", None)
    assert np.abs(resize(pixels, Size(61, 90)) - fast.astype(int)).max() <= 1
