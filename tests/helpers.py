import json
import subprocess
import sys
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
NARROW = {
    "MODEL.WEIGHTS": "",
    "MODEL.DEVICE": "cpu",
    "MODEL.PRECISION": "float32",
    "MODEL.BACKBONE.FREEZE_AT": 0,
    "MODEL.RESNETS.DEPTH": 50,
    "MODEL.RESNETS.NORM": "FrozenBN",
    "MODEL.RESNETS.STEM_OUT_CHANNELS": 8,
    "MODEL.RESNETS.WIDTH_PER_GROUP": 4,
    "MODEL.RESNETS.RES2_OUT_CHANNELS": 16,
    "MODEL.FPN.OUT_CHANNELS": 32,
    "MODEL.SparseRCNN.HIDDEN_DIM": 32,
    "MODEL.SparseRCNN.DIM_DYNAMIC": 8,
    "MODEL.SparseRCNN.DIM_FEEDFORWARD": 64,
    "MODEL.SparseRCNN.NUM_HEADS": 2,
    "MODEL.SparseRCNN.NUM_PROPOSALS": 10,
    "INPUT.MIN_SIZE_TRAIN": [96],
    "INPUT.MIN_SIZE_TEST": 96,
    "INPUT.SCAN.ENABLED": False,
    "SOLVER.EPOCHS": 2,
}


def as_overrides(settings):
    return [str(part) for pair in settings.items() for part in pair]


def train(config, pages, output, settings=None, **options):
    """Runs a job in this process, and returns its folder."""
    from sparsedoc.engine.run_folder import RunFolder
    from sparsedoc.engine.runs import run_job
    from sparsedoc.engine.training_job import TrainingJob

    run_job(
        TrainingJob(
            config,
            as_overrides(settings or {}),
            train=[str(pages)] if pages else (),
            output=output,
            **options,
        )
    )
    return RunFolder(output)


def results_of(folder):
    return json.loads(folder.results.read_text())["datasets"]


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "sparsedoc", *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=200,
        **options,
    )


def write_coco(folder, pages, classes=("table",), size=(200, 300), name="annotations.json"):
    """Writes blank images and their COCO file. `pages` maps file names to (class, xywh box) pairs."""
    folder.mkdir(parents=True, exist_ok=True)
    images, annotations = [], []
    for number, (file, objects) in enumerate(pages.items(), 1):
        Image.new("RGB", size, (255, 255 - number % 256, 255 - number // 256)).save(folder / file)
        images.append({"id": number, "file_name": file, "width": size[0], "height": size[1]})
        for label, box in objects:
            annotation = {
                "image_id": number,
                "category_id": classes.index(label) + 1,
                "bbox": list(box),
                "iscrowd": 0,
            }
            annotations.append({"id": len(annotations) + 1, "area": box[2] * box[3], **annotation})
    categories = [{"id": index + 1, "name": label} for index, label in enumerate(classes)]
    (folder / name).write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return folder / name


def edit_json(path, edit):
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content))
    return path


def contents(dataset):
    """{file name: [(class, rounded xywh box)]}, for comparing datasets."""
    return {
        Path(page["file_name"]).name: [
            (dataset.classes[item["category_id"]], tuple(round(value, 2) for value in item["bbox"]))
            for item in page["annotations"]
        ]
        for page in dataset
    }
