"""Small copies of each dataset's and each labelling tool's layout, all holding the same two objects."""

import io
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

SIZE = (400, 500)
OBJECTS = [("table", (40, 50, 200, 100)), ("figure", (80, 250, 240, 150))]
CORNERS = [(name, (x, y, x + width, y + height)) for name, (x, y, width, height) in OBJECTS]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def image(path, size=SIZE):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, "white").save(path)
    return path


def coco(path, file_name, categories, objects=OBJECTS, image_id=7, **extra):
    ids = {category["name"].lower(): category["id"] for category in categories}
    annotations = [
        {"id": n, "image_id": image_id, "category_id": ids[name], "bbox": box, **extra}
        for n, (name, box) in enumerate(objects)
    ]
    images = [{"id": image_id, "file_name": file_name, "width": SIZE[0], "height": SIZE[1]}]
    return put(path, json.dumps({"images": images, "annotations": annotations, "categories": categories}))


def numbered(*names, start=1):
    return [{"id": number, "name": name} for number, name in enumerate(names, start)]


def voc(path, file_name="other name.jpg", corners=CORNERS):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{a}</xmin><ymin>{b}</ymin><xmax>{c}</xmax><ymax>{d}</ymax></bndbox></object>"
        for name, (a, b, c, d) in corners
    )
    size = f"<size><width>{SIZE[0]}</width><height>{SIZE[1]}</height></size>"
    return put(
        path,
        f"<annotation><filename>{file_name}</filename><path>C:\\作業\\x.jpg</path>{size}{objects}</annotation>",
    )


def icdar(path, suffix="", corners=CORNERS):
    cell = '<cell><Coords points="1,1 1,2 2,2 2,1"/></cell>'
    regions = "".join(
        f'<{name}{suffix}><Coords points="{c},{d} {a},{b} {c},{b} {a},{d}"/>{cell}</{name}{suffix}>'
        for name, (a, b, c, d) in corners
    )
    return put(
        path, f'<?xml version="1.0" encoding="UTF-8"?>\n<document filename="{path.name}">{regions}</document>'
    )


def yolo(path, objects=OBJECTS):
    rows = (
        f"{int(name == 'figure')} {(x + w / 2) / SIZE[0]} "
        f"{(y + h / 2) / SIZE[1]} {w / SIZE[0]} {h / SIZE[1]}\n"
        for name, (x, y, w, h) in objects
    )
    return put(path, "".join(rows))


def token_rows(tokens):
    return "".join(
        "\t".join([word, *map(str, box), "0", "0", "0", "CMR10", label]) + "\r\n"
        for word, box, label in tokens
    )


def iiit_ar_13k(root):
    for split in ("training", "validation", "test"):
        image(root / f"{split}_images/ar_alstom_{split}_123.jpg")
        voc(root / f"{split}_xml/ar_alstom_{split}_123.xml")


def publaynet(root):
    for split in ("train", "val"):
        image(root / split / "PMC1_00001.jpg")
        categories = numbered("text", "title", "list", "table", "figure")
        coco(
            root / f"{split}.json",
            "PMC1_00001.jpg",
            categories,
            area=5.5,
            segmentation=[[40, 50, 240, 50, 240, 150]],
        )


def docbank_coco(root):
    for split, names in (
        ("train", "table figure date"),
        ("valid", "figure date table"),
        ("test", "date table figure"),
    ):
        image(root / f"DocBank_500K_ori_img/DocBank_500K_ori_img/9.tar_18.04.gz_{split}_2_ori.jpg")
        coco(
            root / f"MSCOCO_Format_Annotation/500K_{split}.json",
            f"9.tar_18.04.gz_{split}_2_ori.jpg",
            numbered(*names.split()),
        )


def docbank_tokens(root):
    tokens = [
        ('"a', (100, 100, 300, 290), "table"),
        ("b", (400, 100, 600, 290), "table"),
        ("##LTLine##", (100, 300, 600, 300), "table"),
        ("##LTLine##", (250, 600, 700, 600), "paragraph"),
        ("##LTFigure##", (200, 500, 800, 800), "figure"),
    ]
    for split in ("train", "dev", "test"):
        stem = f"9.tar_18.04.gz_{split}_2"
        image(root / f"DocBank_500K_ori_img/{stem}_ori.jpg")
        put(root / f"DocBank_500K_txt/{stem}.txt", token_rows(tokens))
        put(root / f"indexed_files/500K_{split}.txt", f"{stem}.txt\n")


def doclaynet(root):
    for split in ("train", "val", "test"):
        image(root / f"PNG/{split}abc.png")
        coco(
            root / f"COCO/{split}.json", f"{split}abc.png", numbered("Picture", "Table", "figure"), image_id=0
        )


def ctdar(root):
    for split in ("TrainSet", "TestSet/TrackA"):
        image(root / "Images" / split / "cTDaR_t10000.jpg")
        icdar(root / "Annotations" / split / "cTDaR_t10000.xml")


def pod(root):
    image(root / "Images/POD_0001.bmp")
    icdar(root / "Annotations/POD_0001.xml", suffix="Region")


def unlv(root):
    image(root / "images/0101_003.png")
    put(
        root / "train.csv",
        "".join(f"0101_003.png,{a},{b},{c},{d},{name}\n" for name, (a, b, c, d) in CORNERS),
    )


def label_studio(root):
    image(root / "images/ab12-my page.png")
    coco(
        root / "result.json",
        "..\\..\\upload\\3\\ab12-my%20page.png",
        numbered("Table", "Figure", start=0),
        segmentation=[],
    )


def roboflow(root):
    categories = [{"id": 0, "name": "table", "supercategory": "none"}]
    categories += [category | {"supercategory": "table"} for category in numbered("figure", "table")]
    for split in ("train", "valid", "test"):
        image(root / split / "a_png.rf.12.jpg")
        coco(root / split / "_annotations.coco.json", "a_png.rf.12.jpg", categories)


def cvat(root):
    image(root / "images/default/scan.png")
    coco(
        root / "annotations/instances_default.json",
        "scan.png",
        numbered("unused", "table", "figure"),
        attributes={"occluded": False},
    )


def label_img(root):
    image(root / "第 1 巻 (a) [b]/頁.JPG")
    voc(root / "第 1 巻 (a) [b]/頁.XML")


def pascal_voc(root):
    for split in ("train", "test"):
        image(root / f"JPEGImages/{split}1.jpg")
        voc(root / f"Annotations/{split}1.xml")
        put(root / f"ImageSets/Main/{split}.txt", f"{split}1\n")


def yolo_ultralytics(root):
    put(
        root / "data.yaml",
        "path: /home/someone/sets/mine\ntrain: images/train\nval: "
        "images/val\nnames:\n  0: table\n  1: figure",
    )
    for split in ("train", "val"):
        image(root / f"images/{split}/a.png")
        yolo(root / f"labels/{split}/a.txt")


def yolo_roboflow(root):
    put(
        root / "data.yaml",
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [table, figure]",
    )
    for split in ("train", "valid"):
        image(root / split / "images/a.png")
        yolo(root / split / "labels/a.txt")


def yolo_label_studio(root):
    put(root / "classes.txt", "table\nfigure\n")
    put(root / "notes.json", "{}")
    image(root / "images/a.png")
    yolo(root / "labels/a.txt")


def yolo_label_img(root):
    put(root / "classes.txt", "table\r\nfigure\r\n")
    image(root / "a.png")
    yolo(root / "a.TXT")


def _roboflow_split_folders(root):
    put(root / "README.dataset.txt", "# Pages > 2024-01-01\nhttps://universe.roboflow.com/a/b\n")
    put(root / "README.roboflow.txt", "\nPages - v1\n==============================\n")
    for split in ("train", "valid", "test"):
        yield image(root / split / f"{split}_png.rf.12.jpg")


def roboflow_voc(root):
    for page in _roboflow_split_folders(root):
        voc(page.with_suffix(".xml"), page.name)


def roboflow_csv(root):
    for page in _roboflow_split_folders(root):
        rows = "".join(f"{page.name},400,500,{name},{a},{b},{c},{d}\n" for name, (a, b, c, d) in CORNERS)
        put(page.parent / "_annotations.csv", "filename,width,height,class,xmin,ymin,xmax,ymax\n\n" + rows)


def label_studio_result(name, box, **value):
    x, y, width, height = box
    percents = {"x": x / 4, "y": y / 5, "width": width / 4, "height": height / 5, "rotation": 0}
    return {
        "original_width": SIZE[0],
        "original_height": SIZE[1],
        "image_rotation": 0,
        "value": percents | {"rectanglelabels": [name]} | value,
        "from_name": "label",
        "to_name": "image",
        "type": "rectanglelabels",
    }


def label_studio_task(url, results=None, **annotation):
    if results is None:
        results = [label_studio_result(*item) for item in OBJECTS]
    annotations = [{"id": 1, "result": results, "was_cancelled": False, **annotation}]
    return {"id": 1, "annotations": annotations, "predictions": [], "data": {"image": url}}


def label_studio_json(root):
    image(root / "my page (1).png")
    put(root / "project-1.json", json.dumps([label_studio_task("/data/upload/1/0a1b2c3d-my_page_1.png")]))


def label_studio_min(root):
    image(root / "images/a.png")
    sizes = {"original_width": SIZE[0], "original_height": SIZE[1]}
    label = [label_studio_result(*item)["value"] | sizes for item in OBJECTS]
    record = {"image": "s3://bucket/a.png", "id": 1, "label": label, "annotator": 1, "annotation_id": 4}
    put(root / "project-1.json", json.dumps([record]))


def cvat_image(name, shapes=None, attributes=""):
    if shapes is None:
        shapes = "".join(
            f'<box label="{label}" xtl="{a}" ytl="{b}" xbr="{c}" ybr="{d}"/>'
            for label, (a, b, c, d) in CORNERS
        )
    return f'<image id="0" name="{name}" {attributes} width="400" height="500">{shapes}</image>'


def cvat_file(path, images):
    labels = (
        "<label><name>table</name><type>any</type></label><label><name>draft</name><type>tag</type></label>"
    )
    meta = f"<meta><task><labels>{labels}</labels></task></meta>"
    return put(path, f"<annotations><version>1.1</version>{meta}{images}</annotations>")


def cvat_project(root):
    subsets = ("Train", "Validation")
    for subset in subsets:
        image(root / "images" / subset / "a.png")
    cvat_file(
        root / "annotations.xml", "".join(cvat_image("a.png", None, f'subset="{one}"') for one in subsets)
    )


def labelme_file(path, shapes=None, **fields):
    if shapes is None:
        shapes = [
            {"label": name, "points": [[c, d], [a, b]], "group_id": None, "shape_type": "rectangle"}
            for name, (a, b, c, d) in CORNERS
        ]
    content = {"version": "5.4.1", "shapes": shapes, "imagePath": f"{path.stem}.png", "imageData": None}
    return put(path, json.dumps(content | {"imageHeight": SIZE[1], "imageWidth": SIZE[0]} | fields))


def labelme(root):
    image(root / "scans/a.png")
    labelme_file(root / "json/a.json", imagePath="..\\scans\\a.png")


def page_file(path, file_name, regions, creator="Transkribus"):
    return put(
        path,
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
        f"<Metadata><Creator>{creator}</Creator></Metadata>"
        f'<Page imageFilename="{file_name}" imageWidth="400" imageHeight="500">{regions}</Page></PcGts>',
    )


def transkribus(root):
    image(root / "a.jpg")
    put(root / "mets.xml", '<mets xmlns="http://www.loc.gov/METS/"/>')
    page_file(
        root / "page/a.xml",
        "a.jpg",
        '<TableRegion comments="check this"><Coords points="40,50 240,50 240,150 40,150"/>'
        '<TextRegion><Coords points="41,51 60,70"/></TextRegion></TableRegion>'
        '<ImageRegion><Coords points="80,250 320,250 320,400"/></ImageRegion>',
    )


def png_bytes(size=SIZE):
    content = io.BytesIO()
    Image.new("L", size, "white").save(content, "PNG")
    return content.getvalue()


def parquet(path, rows, features=None):
    table = pa.Table.from_pylist(rows)
    if features is not None:
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)
    return path


HUB_OBJECTS = {"bbox": [box for _, box in OBJECTS], "category": [1, 0]}
CLASS_LABEL = {"names": ["figure", "table"], "_type": "ClassLabel"}
HUB_FEATURES = {
    "image": {"_type": "Image"},
    "objects": {"category": {"feature": CLASS_LABEL, "_type": "List"}},
}


def hub_parquet(root):
    for split in ("train", "validation"):
        row = {"image": {"bytes": png_bytes(), "path": f"{split}.png"}, "objects": HUB_OBJECTS}
        parquet(root / f"data/{split}-00000-of-00001.parquet", [row], HUB_FEATURES)


def imagefolder(root):
    objects = HUB_OBJECTS | {"category": [name for name, _ in OBJECTS]}
    for split in ("train", "test"):
        image(root / split / "a.png")
        put(root / split / "metadata.jsonl", json.dumps({"file_name": "a.png", "objects": objects}) + "\n")


def zipped(layout, path):
    """Writes a layout as a zip archive, and nothing else."""
    folder = path.with_suffix("")
    layout(folder)
    shutil.make_archive(str(folder), "zip", folder)
    shutil.rmtree(folder)
    return path


# Each layout, and the splits that it has.
LAYOUTS = {
    **dict.fromkeys(
        [iiit_ar_13k, docbank_coco, docbank_tokens, doclaynet, roboflow], ("test", "train", "val")
    ),
    **dict.fromkeys([publaynet, yolo_ultralytics, yolo_roboflow], ("train", "val")),
    **dict.fromkeys([ctdar, pascal_voc], ("test", "train")),
    **dict.fromkeys([pod, unlv, label_studio, cvat, label_img, yolo_label_studio, yolo_label_img], ("",)),
}
# The same for further formats. Once read, they are trained on like the others.
OTHER_LAYOUTS = {
    **dict.fromkeys([roboflow_voc, roboflow_csv], ("test", "train", "val")),
    **dict.fromkeys([cvat_project, hub_parquet], ("train", "val")),
    imagefolder: ("test", "train"),
    **dict.fromkeys([label_studio_json, label_studio_min, labelme, transkribus], ("",)),
}


def problems_of(dataset):
    """The names of the kinds of a dataset's problems, in order."""
    return [problem.kind.name for problem in dataset.problems]
