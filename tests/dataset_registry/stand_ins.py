"""Small copies of each dataset's and each labelling tool's layout, all holding the same two objects."""

import json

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


# Each layout, and the splits that it has.
LAYOUTS = {
    **dict.fromkeys(
        [iiit_ar_13k, docbank_coco, docbank_tokens, doclaynet, roboflow], ("test", "train", "val")
    ),
    **dict.fromkeys([publaynet, yolo_ultralytics, yolo_roboflow], ("train", "val")),
    **dict.fromkeys([ctdar, pascal_voc], ("test", "train")),
    **dict.fromkeys([pod, unlv, label_studio, cvat, label_img, yolo_label_studio, yolo_label_img], ("",)),
}
