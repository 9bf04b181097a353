"""Every config builds, and a narrow version of each architecture trains, saves and reloads."""

import numpy as np
import pytest
import torch
from detectron2.modeling import build_model
from detectron2.structures import PolygonMasks
from detectron2.utils.events import EventStorage

from dataset_registry import read_dataset
from sparsedoc.checkpoint.model_file import ModelInfo, portable_settings, save_model
from sparsedoc.checkpoint.weights import load_for_training, read_weights
from sparsedoc.config import load_config
from sparsedoc.data.loader import TrainingPages
from sparsedoc.engine.profiling import profile_model
from sparsedoc.engine.step import TrainingStep
from sparsedoc.inference.pytorch import PyTorchRuntime
from sparsedoc.modeling.building import model_for
from tests.helpers import NARROW, ROOT, as_overrides, train, write_coco
from tests.modeling.test_sparse_rcnn import page

NARROWER = NARROW | {
    "MODEL.RESNETS.NUM_GROUPS": 2,
    "MODEL.RESNETS.STEM_OUT_CHANNELS": 16,
    "MODEL.PIXEL_STD": [5000, 5000, 5000],  # Random weights under frozen norms would overflow.
    "MODEL.SWIN.EMBED_DIM": 12,
    "MODEL.SWIN.DEPTHS": [2, 1, 1, 1],
    "MODEL.YOLOF.WIDTH": 16,
    "MODEL.RPN.POST_NMS_TOPK_TRAIN": 40,
    "MODEL.RPN.POST_NMS_TOPK_TEST": 20,
    "MODEL.ROI_BOX_HEAD.FC_DIM": 16,
    "MODEL.ROI_BOX_HEAD.CONV_DIM": 16,
    "MODEL.ROI_MASK_HEAD.CONV_DIM": 16,
    "SOLVER.IMS_PER_BATCH": 2,
    "SOLVER.BASE_LR": 1e-4,
    "SOLVER.EPOCHS": 0,
    "SOLVER.MAX_ITER": 2,
}
TIMM = {"MODEL.BACKBONE.NAME": "build_timm_fpn_backbone", "MODEL.TIMM.NAME": "mobilenetv3_small_050"}
DUAL = {"MODEL.BACKBONE.NAME": "build_cbnet_fpn_backbone"}
ARCHITECTURES = {
    **{
        name: (f"configs/iiit_ar_13k/{name}.yaml", {})
        for name in (
            *("faster_rcnn_r50", "mask_rcnn_r50", "cascade_mask_rcnn_r50", "yolof_r50", "srcnn_swin_t"),
            *("db_faster_rcnn_r50", "db_swin_t_mask_rcnn", "db_swin_s_cascade_mask_rcnn"),
        )
    },
    "cdecnet": ("configs/publaynet/cdecnet.yaml", {}),
    "dual srcnn": ("configs/iiit_ar_13k/srcnn_r50.yaml", DUAL),
    "dual yolof": (
        "configs/iiit_ar_13k/yolof_r50.yaml",
        {
            "MODEL.BACKBONE.NAME": "build_cbnet_backbone",
            "MODEL.RESNETS.OUT_FEATURES": ["res2", "res3", "res4", "res5"],
        },
    ),
    "timm srcnn": ("configs/iiit_ar_13k/srcnn_r50.yaml", TIMM),
}


def narrow(name, classes=2, **settings):
    config, own = ARCHITECTURES[name]
    torch.manual_seed(0)
    return model_for(load_config(config, as_overrides(NARROWER | own | settings)), classes)


@pytest.mark.parametrize(
    "path",
    [path for path in sorted(ROOT.glob("configs/*/*.yaml")) if path.parent.name != "base"],
    ids=lambda path: f"{path.parent.name}/{path.stem}",
)
def test_every_config_builds_and_names_its_starting_weights(path):
    cfg = load_config(path, ["MODEL.DEVICE", "meta"])
    with torch.device("meta"):
        model = model_for(cfg, 5)
    count = sum(parameter.numel() for parameter in model.parameters())
    assert round(count / 10**6) == 4 if path.stem == "layout" else count > 10**7
    assert "://" in cfg.MODEL.WEIGHTS


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_trains_on_boxes_alone_saves_and_reloads(name, precision, tmp_path):
    config, own = ARCHITECTURES[name]
    few = write_coco(tmp_path, {"a.png": [("table", (20, 30, 120, 150))], "empty.png": []})
    # Thresholds of zero keep an untrained model's detections, so that there is something to compare.
    settings = {
        "MODEL.PRECISION": precision,
        "MODEL.ROI_HEADS.SCORE_THRESH_TEST": 0.0,
        "MODEL.YOLOF.SCORE_THRESH_TEST": 0.0,
    }
    cfg = load_config(config, as_overrides(NARROWER | own | settings))
    torch.manual_seed(0)
    model = model_for(cfg, 1)
    dataset = read_dataset(few)
    batch = next(TrainingPages(cfg, [dataset], dataset.classes).batches(0))
    pixels = batch[0]["image"].permute(1, 2, 0)[None].numpy()
    (untrained,) = PyTorchRuntime(cfg, model, ["table"]).run(pixels)
    with EventStorage():
        TrainingStep(cfg, model)(batch, rate=1e-3)
    (trained,) = PyTorchRuntime(cfg, model, ["table"]).run(pixels)
    assert len(trained.scores) > 0
    assert trained.scores.tolist() != untrained.scores.tolist()

    path = tmp_path / "model.safetensors"
    save_model(path, model.state_dict(), ModelInfo(portable_settings(cfg), ["table"], [0.5], 1, 0.0))
    (reloaded,) = PyTorchRuntime.load(path, "cpu", precision).run(pixels)
    assert reloaded.scores.tolist() == trained.scores.tolist()
    assert reloaded.boxes.tolist() == trained.boxes.tolist()


@pytest.mark.parametrize("name", ["db_swin_s_cascade_mask_rcnn", "cdecnet", "yolof_r50", "timm srcnn"])
def test_a_whole_run_writes_a_model_that_detects(name, tmp_path):
    config, own = ARCHITECTURES[name]
    few = write_coco(tmp_path, {"a.png": [("table", (20, 30, 120, 150))], "empty.png": []})
    settings = NARROWER | own | {"MODEL.YOLOF.SCORE_THRESH_TEST": 0.0}
    run = train(config, few, tmp_path / "run", settings, test=[str(few)])
    (found,) = PyTorchRuntime.load(run.model, "cpu", "float32").run(np.full((1, 96, 64, 3), 255, np.uint8))
    assert len(found.scores) > 0
    assert np.isfinite(found.boxes).all()


@pytest.mark.parametrize("config", [None, "configs/iiit_ar_13k/faster_rcnn_r50.yaml"], ids=["C4", "FPN"])
def test_detectron2s_own_rcnn_ignores_unlabelled_classes_too(config):
    settings = NARROWER | {"MODEL.META_ARCHITECTURE": "GeneralizedRCNN"}
    model = model_for(load_config(config, as_overrides(settings)), 2)
    with EventStorage():
        model([page(2, classes=1, unlabelled_classes=[1])])["loss_cls"].backward()
    assert (model.roi_heads.box_predictor.cls_score.bias.grad != 0).tolist() == [True, False, True]


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name != "timm srcnn"])
@pytest.mark.parametrize("objects", [0, 2])
def test_every_parameter_gets_a_gradient_so_that_no_rank_waits(name, objects):
    model, one = narrow(name), page(objects)
    boxes = one["instances"].gt_boxes.tensor.tolist()
    one["instances"].gt_masks = PolygonMasks([[[a, b, c, b, c, d, a, d]] for a, b, c, d in boxes])
    with EventStorage():
        losses = model([one])
    sum(losses.values()).backward()
    assert [
        key
        for key, p in model.named_parameters()
        if p.requires_grad and (p.grad is None or not p.grad.isfinite().all())
    ] == []
    assert ("loss_assistant_0" in losses) == name.startswith(("db_", "dual"))


@pytest.mark.parametrize("name", ["mask_rcnn_r50", "cascade_mask_rcnn_r50"])
def test_the_fast_rcnn_equals_detectron2s(name):
    settings = {"MODEL.PIXEL_STD": [500, 500, 500], "MODEL.ROI_HEADS.NUM_CLASSES": 2}
    fast = narrow(name, **settings)
    plain = build_model(
        load_config(
            ARCHITECTURES[name][0],
            as_overrides(NARROWER | settings | {"MODEL.META_ARCHITECTURE": "GeneralizedRCNN"}),
        )
    )
    plain.load_state_dict(fast.state_dict())
    with torch.no_grad():
        ours, theirs = (model.eval()([page(1)])[0]["instances"] for model in (fast, plain))
    assert len(theirs) > 3
    torch.testing.assert_close(ours.scores, theirs.scores, atol=1e-4, rtol=0)
    torch.testing.assert_close(ours.pred_boxes.tensor, theirs.pred_boxes.tensor, atol=0.01, rtol=0)
    assert 0 < theirs.pred_masks.float().mean() < 1
    assert (ours.pred_masks != theirs.pred_masks).float().mean() < 1e-3


@pytest.mark.parametrize(
    ("name", "layer", "old_rows", "new_rows"),
    [
        ("mask_rcnn_r50", "roi_heads.box_predictor.cls_score.weight", [1, 2], [2, 3]),
        ("mask_rcnn_r50", "roi_heads.box_predictor.bbox_pred.weight", [4, 5, 6, 7], [8, 9, 10, 11]),
        ("mask_rcnn_r50", "roi_heads.mask_head.predictor.weight", [1], [2]),
        ("yolof_r50", "decoder.anchor_classes.weight", [1, 3, 5, 7, 9], [2, 5, 8, 11, 14]),
    ],
)
def test_fine_tuning_keeps_the_rows_of_known_classes(name, layer, old_rows, new_rows, tmp_path):
    trained, fresh = narrow(name).state_dict(), narrow(name, classes=3)
    trained[layer] += 1
    save_model(tmp_path / "m.safetensors", trained, ModelInfo({}, ["table", "figure"], [0.5, 0.5], 1, 0.0))
    load_for_training(fresh, read_weights(str(tmp_path / "m.safetensors")), ["logo", "seal", "Figure"])
    assert torch.equal(fresh.state_dict()[layer][new_rows], trained[layer][old_rows])


@pytest.mark.parametrize(("name", "expected"), [("srcnn_r50", 149.90), ("mask_rcnn_r50", 258.24)])
def test_gflops_are_counted_as_the_paper_counts_them(name, expected):
    figures = profile_model(load_config(f"configs/iiit_ar_13k/{name}.yaml"), 5, repeats=0)
    assert figures["paper_gflops"] == pytest.approx(expected, rel=0.005)
    assert figures["gflops"] == pytest.approx(expected, rel=0.01)
