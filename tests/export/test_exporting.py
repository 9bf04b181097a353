from functools import cache

import numpy as np
import onnx
import pytest
import torch

from sparsedoc import Detector, InputError
from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings, save_model
from sparsedoc.config import load_config
from sparsedoc.export import exporting
from sparsedoc.export.exporting import export_model
from sparsedoc.modeling.building import model_for
from tests.helpers import ROOT, as_overrides
from tests.modeling.test_architectures import DUAL, NARROWER, TIMM

SHALLOW = {"MODEL.SparseRCNN.NUM_HEADS": 1}
GEOMETRY = {"MODEL.SparseRCNN.BOX_EMBEDDING": True, "MODEL.SparseRCNN.GEOMETRY_BIAS": True}
BACKBONES = {
    "resnet": ("srcnn_r50", {}),
    # Tracing a block is slow. These are a plain one, a shifted one, and one that follows a merging.
    "swin": (
        "srcnn_swin_t",
        SHALLOW | {"MODEL.SWIN.DEPTHS": [2, 1, 0, 0], "MODEL.SparseRCNN.USE_FOCAL": False},
    ),
    "dual deformable resnext": (
        "srcnn_r50",
        SHALLOW
        | DUAL
        | {"MODEL.RESNETS.DEFORM_ON_PER_STAGE": [False, False, False, True], "INPUT.FORMAT": "BGR"},
    ),
    # A small page has fewer peaks than image proposals, so cells whose scores tie fill them up.
    "timm on small pages": (
        "srcnn_r50",
        SHALLOW | TIMM | GEOMETRY | {"INPUT.MIN_SIZE_TEST": 96, "MODEL.SparseRCNN.IMAGE_PROPOSALS": 20},
    ),
}


def random_model(path, config, settings):
    sizes = {
        "INPUT.MIN_SIZE_TEST": 330,
        "MODEL.PIXEL_STD": [200, 300, 400],
        "MODEL.SparseRCNN.SPREAD_PROPOSALS": True,
    }
    cfg = load_config(f"configs/iiit_ar_13k/{config}.yaml", as_overrides(NARROWER | sizes | settings))
    torch.manual_seed(0)
    tensors = model_for(cfg, 2).state_dict()
    for name, tensor in tensors.items():
        if "bboxes_delta" in name or "conv3.weight" in name:
            tensor *= 0.1
        elif "box_embedding.output" in name:
            tensor.normal_(std=0.1)
        elif "offset" in name or ("connections" in name and tensor.dim() == 1 and name.endswith("weight")):
            tensor.normal_(std=0.1)  # They start at zero, and would go untested.
    save_model(path, tensors, ModelInfo(portable_settings(cfg), ["table", "表"], [0.0, 0.001], 0, 0.0))
    return path


@pytest.fixture(scope="module")
def export_of(tmp_path_factory):
    """A function that returns a backbone's model file and its export. Tracing is slow, so it is done once."""

    @cache
    def export(backbone):
        folder = tmp_path_factory.mktemp("export")
        source = random_model(folder / "model.safetensors", *BACKBONES[backbone])
        export_model(source, folder / "model.onnx")
        return source, folder / "model.onnx"

    return export


@pytest.mark.parametrize("backbone", BACKBONES)
def test_an_export_gives_the_same_detections_at_any_size_and_batch(backbone, export_of):
    source, out = export_of(backbone)
    assert {node.domain for node in onnx.load(out).graph.node} == {""}
    assert str(ROOT).encode() not in out.read_bytes()
    reference = Detector.load(source, device="cpu", precision="float32").runtime
    for name in ("openvino", "onnxruntime"):
        exported = Detector.load(out, runtime=name, precision="float32").runtime
        assert exported.card == reference.card
        for shape in ((1, 31, 97), (3, 225, 64), (1, 700, 513)):
            pages = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
            for expected, found in zip(reference.run(pages), exported.run(pages), strict=True):
                found = found.take((found.boxes[:, 2:] > found.boxes[:, :2]).all(1))
                assert len(expected.scores) > 0
                assert found.scores == pytest.approx(expected.scores, abs=1e-4)
                assert found.boxes == pytest.approx(expected.boxes, abs=0.05)
                assert found.labels.tolist() == expected.labels.tolist()


def test_int8_is_close_and_a_file_that_disagrees_is_refused(export_of, pages, tmp_path, monkeypatch):
    source, traced = export_of("resnet")
    reference = exporting._exportable(source)
    monkeypatch.setattr(exporting, "trace", lambda *_: onnx.load(traced))
    export_model(source, tmp_path / "int8.onnx", [str(pages)])
    graph = onnx.load(tmp_path / "int8.onnx").graph
    kernels = [tensor.data_type for tensor in graph.initializer if len(tensor.dims) == 4]
    assert kernels.count(onnx.TensorProto.INT8) == sum(node.op_type == "Conv" for node in graph.node)

    reference.model.init_proposal_boxes.weight[:, 2:] *= 0.5
    monkeypatch.setattr(exporting, "_exportable", lambda _: reference)
    for calibration in ([], [str(pages.parent)]):
        with pytest.raises(InputError, match="not written, because only"):
            export_model(source, tmp_path / "wrong.onnx", calibration)
    assert not (tmp_path / "wrong.onnx").exists()


def test_other_architectures_predict_but_are_not_exported(pages, tmp_path):
    source = random_model(tmp_path / "model.safetensors", "mask_rcnn_r50", {})
    assert next(Detector.load(source).predict(pages.parent)).objects
    with pytest.raises(InputError, match="only Sparse R-CNN"):
        export_model(source, tmp_path / "model.onnx")
