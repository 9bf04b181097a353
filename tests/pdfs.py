"""PDFs written out by hand, so that a test knows exactly what they hold."""

import zlib

HELVETICA = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
BOLD = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>"
RECTANGLE = b"40 200 80 40 re f"


def stream(content, entries=b""):
    return b"<<%b/Length %d>>\nstream\n%b\nendstream" % (entries, len(content), content)


def pdf_bytes(*contents, entries=b"/MediaBox[0 0 200 300]", fonts=b"", more=(), packed=False):
    """A page for each content stream, with the fonts /H and /B.

    `more` are objects from number 3 on; the first is also the form /X. With `packed`, the pages'
    dictionaries are compressed in an object stream.
    """
    first = 3 + len(more)
    numbers = range(first, first + 2 * len(contents), 2)
    resources = b"/Resources<</Font<</H %b/B %b%b>>/XObject<</X 3 0 R>>>>" % (HELVETICA, BOLD, fonts)
    kids = b" ".join(b"%d 0 R" % number for number in numbers)
    objects = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%b]/Count %d>>" % (kids, len(contents))]
    objects += more
    for number, content in zip(numbers, contents, strict=True):
        objects.append(b"<</Type/Page/Parent 2 0 R%b%b/Contents %d 0 R>>" % (entries, resources, number + 1))
        objects.append(stream(content))
    holders = {}
    for number in numbers if packed else ():
        start = b"%d 0 " % number
        kind = b"/Type/ObjStm/N 1/First %d/Filter/FlateDecode" % len(start)
        objects.append(stream(zlib.compress(start + objects[number - 1]), kind))
        holders[number] = len(objects)
    file = b"%PDF-1.7\n"
    table = bytes(6)
    for number, body in enumerate(objects, 1):
        if number in holders:
            table += b"\2" + holders[number].to_bytes(4) + b"\0"
        else:
            table += b"\1" + len(file).to_bytes(4) + b"\0"
            file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    index = stream(table, b"/Type/XRef/W[1 4 1]/Root 1 0 R/Size %d" % (len(objects) + 1))
    return file + b"%d 0 obj\n%b\nendobj\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, index, len(file))


def stalling_pdf(*contents):
    """In these pages, `/X Do` draws a large picture ten thousand times over, which takes minutes."""
    kind = (
        b"/Subtype/Image/Width 3000/Height 3000/BitsPerComponent 8/ColorSpace/DeviceGray/Filter/FlateDecode"
    )
    picture = stream(zlib.compress(bytes(3000 * 3000)), kind)
    form = b"/Subtype/Form/BBox[0 0 200 300]/Resources<</XObject<</I 4 0 R>>>>"
    return pdf_bytes(*contents, more=[stream(b"q 190 9 9 290 0 0 cm /I Do Q\n" * 10_000, form), picture])
