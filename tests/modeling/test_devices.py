"""No tensor is made on the wrong device. Only a GPU would show that, so the `meta` device stands in."""

import pytest
import torch
from detectron2.modeling.poolers import ROIPooler
from detectron2.structures import Boxes
from detectron2.utils.events import EventStorage

from sparsedoc.config import load_config
from sparsedoc.engine.step import TrainingStep
from sparsedoc.modeling.acceleration import inference_copy
from sparsedoc.modeling.building import model_for
from sparsedoc.modeling.rcnn.layers import GatheringROIPooler
from sparsedoc.modeling.sparse_rcnn import image_proposals
from tests.helpers import as_overrides
from tests.modeling.meta_device import META, MixedDevices, on_a_meta_device
from tests.modeling.test_architectures import ARCHITECTURES, NARROWER
from tests.modeling.test_partial_labels import CROWD, OBJECT, page_with

TINY = "configs/custom/srcnn_tiny.yaml"
FAMILIES = {
    "quick srcnn": (TINY, {}),
    "softmax swin srcnn": (ARCHITECTURES["srcnn_swin_t"][0], {"MODEL.SparseRCNN.USE_FOCAL": False}),
    "timm srcnn": ARCHITECTURES["timm srcnn"],
    "yolof": ARCHITECTURES["yolof_r50"],
    "dual swin mask rcnn": ARCHITECTURES["db_swin_t_mask_rcnn"],
    "dual deformable cascade": ARCHITECTURES["cdecnet"],
}


def detect_and_train(family, device):
    config, settings = FAMILIES[family]
    few = {"TEST.DETECTIONS_PER_IMAGE": 3, "MODEL.RPN.POST_NMS_TOPK_TRAIN": 10}
    cfg = load_config(config, as_overrides(NARROWER | few | settings))
    torch.manual_seed(0)
    model = model_for(cfg, 2)
    frozen = inference_copy(model, torch.float32)
    pages = [page_with([OBJECT], crowd_boxes=torch.tensor([CROWD])), page_with([], unlabelled_classes=[1])]

    def run():
        with torch.no_grad():
            found = frozen.to(device)(pages[:1])[0]["instances"]
        assert found.scores.device == device
        step = TrainingStep(cfg, model.to(device))
        for group in step.optimizer.param_groups:
            group["fused"] = False  # PyTorch refuses its fused kernels to this device.
        with EventStorage():
            return found.scores.tolist(), step(pages, rate=1e-4)

    if device != META:
        return run()
    with on_a_meta_device():
        return run()


@pytest.mark.parametrize("family", FAMILIES)
def test_inference_and_a_training_step_on_another_device_give_the_cpus_results(family):
    expected_scores, expected_figures = detect_and_train(family, torch.device("cpu"))
    scores, figures = detect_and_train(family, META)
    assert figures["gradient_norm"] > 0
    assert figures == pytest.approx(expected_figures, rel=0.01)
    assert scores == pytest.approx(expected_scores, abs=1e-4)


def test_a_tensor_left_on_the_cpu_is_noticed(monkeypatch):
    centres = image_proposals._cell_centres
    monkeypatch.setattr(
        image_proposals, "_cell_centres", lambda rows, columns, _: centres(rows, columns, "cpu")
    )
    with pytest.raises(MixedDevices):
        detect_and_train("quick srcnn", META)


def test_roi_align_on_another_device_gets_unrounded_boxes_under_bfloat16():
    torch.manual_seed(0)
    level = torch.randn(1, 2, 200, 200).bfloat16()
    boxes = torch.tensor([[601.9, 701.9, 633.9, 733.9]])  # Here bfloat16 has only every fourth pixel.
    plain = ROIPooler(7, [1 / 4], 2, "ROIAlignV2")
    with on_a_meta_device():
        pooled = GatheringROIPooler.replacing(plain)([level.to(META)], [Boxes(boxes.to(META))]).cpu()
    torch.testing.assert_close(pooled, plain([level.float()], [Boxes(boxes)]).bfloat16())
