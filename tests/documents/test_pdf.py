import threading
import time

import numpy as np
import psutil
import pytest

from sparsedoc.common.errors import InputError
from sparsedoc.documents.document import at_dpi
from sparsedoc.documents.opening import open_document
from tests.pdfs import RECTANGLE, pdf_bytes, stalling_pdf, stream

AT_72 = at_dpi(72)


def ink_box(pixels):
    rows, columns = np.nonzero(pixels.min(2) < 128)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@pytest.mark.parametrize(
    ("unit", "more", "packed"), [(b"10", (), False), (b"10.0", (), True), (b"3 0 R", (b"10",), False)]
)
def test_a_user_unit_scales_sizes_pixels_and_text(unit, more, packed):
    content = b"0.1 0 0 0.1 0 0 cm " + RECTANGLE + b" BT /H 10 Tf 50 210 Td (a) Tj ET"
    file = pdf_bytes(content, entries=b"/MediaBox[0 0 20 30]/UserUnit " + unit, more=more, packed=packed)
    assert (b"UserUnit" in file) != packed
    document = open_document(file)
    picture, text = document.read_with_text(1, AT_72)
    assert (picture.width, picture.height) == (200, 300)
    assert ink_box(picture.pixels).tolist() == [40, 60, 120, 100]
    assert text.characters.sizes == pytest.approx([10])
    assert document.crops(1, [(40, 60, 120, 100)], at_dpi(144))[0].shape == pytest.approx((80, 160, 3), abs=2)


def test_a_crop_box_outside_the_media_box_is_ignored():
    file = pdf_bytes(RECTANGLE, entries=b"/MediaBox[0 0 200 300]/CropBox[700 800 900 950]")
    assert ink_box(open_document(file).read(1, AT_72).pixels).tolist() == [40, 60, 120, 100]


def test_junk_before_the_header_is_passed_over():
    assert open_document(b"\xef\xbb\xbf\r\n" + pdf_bytes(RECTANGLE)).unit == "pt"


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_characters_lie_where_they_are_drawn(rotation):
    entries = b"/MediaBox[0 0 200 300]/CropBox[10 20 190 280]/Rotate %d" % rotation
    content = b"BT /H 20 Tf 40 200 Td (Up we) Tj ET BT /B 1 Tf 0 12 -12 0 150 50 Tm (go) Tj ET"
    picture, text = open_document(pdf_bytes(content, entries=entries)).read_with_text(1, at_dpi(288))
    characters = text.characters
    by_letter = np.argsort(characters.codes)  # U, e, g, o, p, w
    assert sorted(characters.text.split()) == ["Up", "go", "we"]
    is_bold = np.array([0, 0, 1, 1, 0, 0])
    assert characters.sizes[by_letter] == pytest.approx(20 - 8 * is_bold)
    assert characters.weights[by_letter].tolist() == (400 + 300 * is_bold).tolist()
    assert characters.directions[by_letter].tolist() == ((rotation + 270 * is_bold) % 360).tolist()
    around = np.r_[characters.boxes[:, :2].min(0), characters.boxes[:, 2:].max(0)]
    assert around == pytest.approx(ink_box(picture.pixels) / 4, abs=1)


def test_rules_come_from_lines_bars_frames_and_forms_but_not_from_slants_or_white_boxes():
    form = stream(b"0 0 50 1 re f", b"/Subtype/Form/BBox[0 0 99 99]/Matrix[1 0 0 1 5 0]")
    content = b"""0.1 w 10 290 m 110 290 l S  10 100 1 50 re f  100 100 40 20 re S  0 0 m 50 60 l S
        q 2 0 0 1 20 30 cm /X Do Q  1 g 20 200 60 60 re f"""
    rules = open_document(pdf_bytes(content, more=[form])).text_layer(1).rules
    frame = [[100, 180, 100, 200], [100, 180, 140, 180], [100, 200, 140, 200], [140, 180, 140, 200]]
    assert sorted(rules.round().tolist()) == [
        [10, 10, 110, 10],
        [10, 150, 11, 200],
        [30, 269, 130, 270],
        *frame,
    ]


def test_a_font_is_named_as_missing_exactly_when_its_text_is_blank():
    font = b"""/C <</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[
        <</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light/DW 1000
        /CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"""
    document = open_document(pdf_bytes(b"BT /C 20 Tf 40 200 Td <53174EAC> Tj ET", RECTANGLE, fonts=font))
    picture, text = document.read_with_text(1, AT_72)
    assert text.characters.text == "北京"
    assert text.missing_fonts == (("STSong-Light",) if picture.pixels.min() == 255 else ())
    assert document.text_layer(2).missing_fonts == ()


def test_a_stall_costs_one_page():
    document = open_document(stalling_pdf(b"/X Do", RECTANGLE), timeout=2)
    with pytest.raises(InputError, match="page 1: was given up after 2 seconds"):
        document.read(1, AT_72)
    assert ink_box(document.read(2, AT_72).pixels).tolist() == [40, 60, 120, 100]


def test_a_crash_costs_one_page():
    document = open_document(stalling_pdf(b"/X Do", RECTANGLE))
    document.read(2, AT_72)
    workers = [child for child in psutil.Process().children() if "pdf_server" in " ".join(child.cmdline())]

    def crash():
        time.sleep(0.5)
        for worker in workers:
            worker.kill()

    threading.Thread(target=crash).start()
    with pytest.raises(InputError, match="page 1: crashed the PDF renderer"):
        document.read(1, AT_72)
    assert ink_box(document.read(2, AT_72).pixels).tolist() == [40, 60, 120, 100]
