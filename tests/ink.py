"""A model whose right answer is known: it finds the box around all dark pixels. Also pages for it."""

import json

import onnx
import pypdfium2 as pdfium
from PIL import Image, ImageDraw

# Spelled out, because files of this format version must keep opening.
CARD = {
    "format_version": 1,
    "classes": ["table", "a/b <&>"],
    "thresholds": [0.5, 0.5],
    "short_side": 200,
    "long_limit": 400,
}
_GRAPH = """
<ir_version: 10, opset_import: ["": 17]>
ink (uint8[N, H, W, 3] pages) => (float[N, 2, 4] boxes, float[N, 2] scores, int64[N, 2] labels)
<float half = {128}, float[4] beyond = {0, 0, 1, 1}, float[2] belief = {0.9, 0.6}, float[2] kinds = {0, 1},
 int64[1] one = {1}, float[2, 1] twice = {1, 1}>
{
    values = Cast<to = 1>(pages)
    darkest = ReduceMin<axes = [3], keepdims = 0>(values)
    is_dark = Less(darkest, half)
    dark = Cast<to = 1>(is_dark)
    columns = ReduceMax<axes = [1], keepdims = 0>(dark)
    rows = ReduceMax<axes = [2], keepdims = 0>(dark)
    left = ArgMax<axis = 1>(columns)
    top = ArgMax<axis = 1>(rows)
    right = ArgMax<axis = 1, select_last_index = 1>(columns)
    bottom = ArgMax<axis = 1, select_last_index = 1>(rows)
    indices = Concat<axis = 1>(left, top, right, bottom)
    corners = Cast<to = 1>(indices)
    edges = Add(corners, beyond)
    box = Unsqueeze(edges, one)
    boxes = Mul(box, twice)
    inked = ReduceMax<axes = [1]>(rows)
    scores = Mul(inked, belief)
    kind = Mul(inked, kinds)
    labels = Cast<to = 7>(kind)
}
"""


def write_ink_model(path, **card):
    model = onnx.parser.parse_model(_GRAPH)
    onnx.helper.set_model_props(model, {"sparsedoc": json.dumps(CARD | card)})
    onnx.save(model, path)
    return path


def inked_image(box=(40, 60, 120, 100), size=(200, 300)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle((box[0], box[1], box[2] - 1, box[3] - 1), "black")
    return image


def write_pdf(path, count=1, size=(200, 300), rotation=0, crop_box=None):
    """Each page has a black rectangle from (40, 200) to (120, 240) in PDF space, which starts bottom left."""
    pdf = pdfium.PdfDocument.new()
    for _ in range(count):
        page, rectangle = pdf.new_page(*size), pdfium.raw.FPDFPageObj_CreateNewRect(40, 200, 80, 40)
        pdfium.raw.FPDFPath_SetDrawMode(rectangle, pdfium.raw.FPDF_FILLMODE_WINDING, False)
        pdfium.raw.FPDFPage_InsertObject(page, rectangle)
        page.gen_content()
        page.set_rotation(rotation)
        if crop_box:
            page.set_cropbox(*crop_box)
        page.close()
    path.parent.mkdir(parents=True, exist_ok=True)
    pdf.save(path)
    pdf.close()
    return path
