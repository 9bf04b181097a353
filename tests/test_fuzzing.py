"""A damaged file of any format that we parse is read, or refused with a message."""

import errno
import json
import os
import random
import re
import traceback

import pytest
import torch
from PIL import Image

from dataset_registry import ClassChoice, read_splits
from dataset_registry.report import describe
from dataset_registry.writing import write_coco
from sparsedoc import Detector, InputError
from sparsedoc.batch.options import PredictionJob
from sparsedoc.batch.prediction_job import predict
from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings, save_model
from sparsedoc.checkpoint.weights import read_weights
from sparsedoc.config import load_config
from sparsedoc.config.checks import check_config
from sparsedoc.config.loading import merge_stored_settings
from sparsedoc.evaluation.evaluation import Evaluation
from sparsedoc.evaluation.inputs.outside_detections import evaluate_file
from sparsedoc.evaluation.scoring import score
from sparsedoc.writers.outputs import Outputs
from tests.dataset_registry import stand_ins
from tests.helpers import ROOT
from tests.ink import inked_image, write_pdf

CASES = int(os.environ.get("SPARSEDOC_FUZZ_CASES", 100))
_WORDS = [
    *b"0 -1 1e999 1e30 -1e30 99999999999999999999 0.5 nan NaN".split(),
    *b'null true [] {} [[]] "" "x" , ; : < > & * / .. ~ !!x'.split(),
    *(
        b"",
        b"\n",
        b"\t",
        b"\0",
        b"\xff",
        b'"',
        b'"\\ud800"',
        b'"\\u0000"',
        "²".encode(),
        b"a" * 300,
        b"[" * 2000,
    ),
]


def mutated(content, chance):
    """Mostly whole values are changed, since a file that still parses gets further."""
    for _ in range(chance.choice([1, 1, 2, 4])):
        values = [found.span() for found in re.finditer(rb'"[^"\n]*"|[\w.-]+|\[[^\[\]]*\]', content[:20_000])]
        start = chance.randrange(len(content) + 1)
        start, end = (
            chance.choice(values)
            if values and chance.random() < 0.7
            else (start, start + chance.choice([0, 1, 9, 9999]))
        )
        other = content[slice(*chance.choice(values))] if values else b""
        new = chance.choice([chance.choice(_WORDS)] * 4 + [other, chance.randbytes(min(end - start, 9))])
        content = content[:start] + new + content[end:]
    return content


def fuzz(file, use, cases=CASES):
    sound, refused, crashes = file.read_bytes(), 0, {}
    use()
    for seed in range(cases):
        file.write_bytes(mutated(sound, random.Random(seed)))
        try:
            use()
        except InputError:
            refused += 1
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            place = next(
                frame for frame in frames[::-1] if re.search("projects|_registry|tests", frame.filename)
            )
            if getattr(error, "errno", None) != errno.ENAMETOOLONG:  # The command reports this by name.
                crashes.setdefault(f"{place.filename}:{place.lineno}", f"case {seed}: {error!r:.200}")
    assert not crashes, "\n".join(map(str, crashes.items()))
    assert refused


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        (stand_ins.cvat, "annotations/instances_default.json"),
        (stand_ins.unlv, "train.csv"),
        (stand_ins.pascal_voc, "Annotations/train1.xml"),
        (stand_ins.pod, "Annotations/POD_0001.xml"),
        (stand_ins.yolo_ultralytics, "data.yaml"),
        (stand_ins.yolo_ultralytics, "labels/train/a.txt"),
        (stand_ins.docbank_tokens, "DocBank_500K_txt/9.tar_18.04.gz_train_2.txt"),
        (stand_ins.label_studio_json, "project-1.json"),
        (stand_ins.label_studio_min, "project-1.json"),
        (stand_ins.cvat_project, "annotations.xml"),
        (stand_ins.labelme, "json/a.json"),
        (stand_ins.transkribus, "page/a.xml"),
        (stand_ins.imagefolder, "train/metadata.jsonl"),
        (stand_ins.hub_parquet, "data/train-00000-of-00001.parquet"),
        (lambda folder: stand_ins.zipped(stand_ins.unlv, folder / "a.zip"), "a.zip"),
    ],
    ids=[
        *("coco", "csv", "voc", "icdar", "yolo names", "yolo labels", "tokens", "label studio", "json-min"),
        *("cvat", "labelme", "page", "imagefolder", "parquet", "zip"),
    ],
)
def test_annotations(layout, name, tmp_path):
    def use():
        for dataset in read_splits(tmp_path / "set").values():
            describe(dataset)
            if any(problem.kind.stops_training for problem in dataset.problems):
                raise InputError
            write_coco(dataset, tmp_path / "converted.json")
            json.dumps(list(dataset), allow_nan=False)

    layout(tmp_path / "set")
    fuzz(tmp_path / "set" / name, use)


@pytest.fixture
def scored(tmp_path):
    stand_ins.cvat(tmp_path / "set")
    return lambda file: evaluate_file(file, str(tmp_path / "set"), None, ClassChoice(), (), None)


_RESULTS = [{"image_id": 7, "category_id": 2, "bbox": [40, 50, 200, 100], "score": 0.9}]
_LINE = {
    "source": "scan.png",
    "width": 400,
    "height": 500,
    "objects": [{"label": "table", "score": 0.9, "box": [40, 50, 240, 150]}],
}


@pytest.mark.parametrize(("name", "content"), [("found.json", _RESULTS), ("found.jsonl", _LINE)])
def test_detections(name, content, scored, tmp_path):
    file = stand_ins.put(tmp_path / name, json.dumps(content))
    fuzz(file, lambda: json.dumps(score(scored(file)), allow_nan=False))


def test_saved_evaluations(scored, tmp_path):
    file = tmp_path / "detections.npz"
    scored(stand_ins.put(tmp_path / "found.json", json.dumps(_RESULTS))).save(file)
    fuzz(file, lambda: score(Evaluation.load(file)))


def test_configs(tmp_path):
    text = (
        (ROOT / "configs/custom/starter.yaml").read_text().replace("srcnn_tiny", "configs/custom/srcnn_tiny")
    )
    file = stand_ins.put(tmp_path / "config.yaml", text + '  DROPS: ["1/2"]\nDATASETS:\n  REPEATS: [1]\n')
    fuzz(file, lambda: check_config(load_config(file)))


def test_model_files(tmp_path):
    def use():
        if info := read_weights(str(file)).info:
            merge_stored_settings(load_config(None), info.model_settings())

    settings = dict(list(portable_settings(load_config(None)).items())[:12])
    save_model(
        file := tmp_path / "model.safetensors",
        {"a": torch.ones(2)},
        ModelInfo(settings, ["a"], [0.5], 1, 1.0),
    )
    fuzz(file, use)


@pytest.mark.parametrize("name", ["job.jsonl", "detections.jsonl"])
def test_a_prediction_folder(name, ink_model, tmp_path):
    job = PredictionJob(
        [str(write_pdf(tmp_path / "a.pdf"))], ink_model, tmp_path / "out", outputs=Outputs(["coco"], dpi=10)
    )
    predict(job)
    others = {file: file.read_bytes() for file in job.out.glob("*.json*") if file.name != name}

    def use():
        for file, content in others.items():
            file.write_bytes(content)
        predict(job)

    fuzz(job.out / name, use, CASES // 4)


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "pdf"])
def test_documents(suffix, ink_model, tmp_path):
    file, page, detector = (
        tmp_path / f"a.{suffix}",
        inked_image((4, 6, 12, 10), (20, 30)),
        Detector.load(ink_model),
    )
    if suffix == "pdf":
        write_pdf(file, 2)
    else:
        exif = Image.Exif()
        exif[274] = 6
        page.save(
            file,
            dpi=(204, 98),
            exif=exif,
            **(
                {"save_all": True, "append_images": [page], "compression": "tiff_lzw"}
                if suffix == "tif"
                else {}
            ),
        )
    fuzz(file, lambda: [page.crops() for page in detector.predict(file)])
