"""Crowds and the classes that a dataset does not label are ignored by every model's losses."""

import pytest
import torch
from detectron2.modeling.roi_heads import FastRCNNOutputLayers
from detectron2.structures import Boxes, Instances, PolygonMasks
from detectron2.utils.events import EventStorage

from sparsedoc.modeling.partial_labels import crowd_boxes, in_crowd
from sparsedoc.modeling.sparse_rcnn.head import Predictions
from sparsedoc.modeling.sparse_rcnn.image_proposals import Cells, cell_losses
from sparsedoc.modeling.sparse_rcnn.loss import proposal_losses
from sparsedoc.modeling.sparse_rcnn.targets import Targets
from tests.modeling.test_architectures import narrow
from tests.modeling.test_sparse_rcnn import build

FAMILIES = ["dual srcnn", "faster_rcnn_r50", "cascade_mask_rcnn_r50", "db_faster_rcnn_r50", "yolof_r50"]
EVERYWHERE = torch.tensor([[-1e4, -1e4, 1e4, 1e4]])
OBJECT = [8.0, 8, 72, 72]
CROWD = [0.0, 96, 96, 192]


def page_with(boxes, **extra):
    instances = Instances(
        (192, 96),
        gt_boxes=Boxes(torch.tensor(boxes).view(-1, 4)),
        gt_classes=torch.zeros(len(boxes), dtype=torch.long),
        gt_masks=PolygonMasks([[[a, b, c, b, c, d, a, d]] for a, b, c, d in boxes]),
    )
    image = torch.randint(256, (3, 192, 96), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    return {"image": image, "instances": instances, "seed": 0, **extra}


def losses_of(model, pages):
    torch.manual_seed(0)
    with EventStorage():
        return model(pages)


def test_a_box_is_in_a_crowd_of_its_own_page_by_the_share_of_it_that_is_inside():
    pages = [{"crowd_boxes": torch.tensor([[0.0, 0, 100, 100]])}, {}]
    boxes = torch.tensor([[10.0, 10, 12, 12], [60, 0, 160, 100], [80, 0, 180, 100], [0, 0, 200, 200]])
    inside = in_crowd(boxes, crowd_boxes(pages, boxes.device))
    assert inside.tolist() == [[True, True, False, False], [False] * 4]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_crowd_teaches_nothing_and_leaves_objects_and_other_places_alone(name):
    model = narrow(name)
    assert sum(losses_of(model, [page_with([])]).values()) > 0
    assert sum(losses_of(model, [page_with([], crowd_boxes=EVERYWHERE)]).values()) == 0

    plain = losses_of(model, [page_with([OBJECT])])
    far_away = losses_of(model, [page_with([OBJECT], crowd_boxes=torch.tensor([[5e3, 5e3, 6e3, 6e3]]))])
    torch.testing.assert_close(far_away, plain, atol=0, rtol=0)
    covered = losses_of(model, [page_with([OBJECT], crowd_boxes=EVERYWHERE)])
    for key, loss in covered.items():
        if "_ce" in key or "_cls" in key or "assistant" in key:
            assert 0 < loss < plain[key], key
        else:
            assert loss == plain[key], key


@pytest.mark.parametrize("focal", [True, False])
def test_sparse_rcnn_ignores_only_the_proposals_in_the_crowd(config, focal):
    targets = Targets.from_pages(
        [page_with([OBJECT], crowd_boxes=torch.tensor([CROWD]))], torch.ones(1, 4), 2
    )
    boxes = torch.tensor([[[OBJECT, [10, 100, 40, 130], [80, 0, 96, 60]]]])
    predictions = Predictions(torch.zeros(1, 1, 3, 2 if focal else 3), boxes)
    settings = build(config, USE_FOCAL=focal, IOU_SCORES=focal, ONE_TO_MANY=focal).criterion.settings
    losses = proposal_losses(predictions, targets, torch.tensor([[[0, -1, -1]]]), settings)
    assert (losses["loss_ce"] > 0).flatten().tolist() == [True, False, True]


def test_the_cell_loss_ignores_only_the_cells_in_the_crowd():
    targets = Targets.from_pages(
        [page_with([OBJECT], crowd_boxes=torch.tensor([CROWD]))], torch.ones(1, 4), 1
    )
    centres = torch.tensor([[36.0, 36], [44, 140], [92, 4]])
    logits = torch.zeros(1, 3, 1, requires_grad=True)
    cell_losses(Cells(centres, logits, torch.tensor([[OBJECT] * 3])), targets, 1)["loss_cell_ce"].backward()
    assert logits.grad.sign().flatten().tolist() == [-1, 0, 1]


@pytest.mark.parametrize("name", FAMILIES[1:])
def test_an_unlabelled_class_learns_only_from_the_pages_that_label_it(name):
    model = narrow(name)
    if name == "yolof_r50":
        biases = [model.decoder.anchor_classes.bias]
    else:
        biases = [
            layer.cls_score.bias for layer in model.modules() if isinstance(layer, FastRCNNOutputLayers)
        ]
    partial = page_with([OBJECT], unlabelled_classes=[1])
    for pages, learns in (([partial], False), ([partial, page_with([OBJECT])], True)):
        for gradient in torch.autograd.grad(sum(losses_of(model, pages).values()), biases):
            assert gradient.isfinite().all()
            assert gradient[0] != 0
            assert (gradient[1] != 0) == learns


@pytest.mark.parametrize("doubt", [{"unlabelled_classes": [1]}, {"crowd_boxes": torch.tensor([CROWD])}])
def test_the_rpn_pushes_down_no_anchor_where_an_unlabelled_object_may_be(doubt):
    model = narrow("faster_rcnn_r50", **{"MODEL.RPN.BATCH_SIZE_PER_IMAGE": 10_000})
    outputs = []
    model.proposal_generator.rpn_head.register_forward_hook(lambda _, inputs, output: outputs.append(output))
    for extra, pushed_down in (({}, True), (doubt, False)):
        loss = losses_of(model, [page_with([OBJECT], **extra)])["loss_rpn_cls"]
        gradients = torch.autograd.grad(loss, outputs[-1][0])
        finest = gradients[0][0]  # (anchors, rows, columns) at a stride of 4
        assert finest[:, 28:44, 4:20].any() == pushed_down
        assert (finest[:, 7:13, 7:13] > 0).any()  # Small anchors inside the object are still negatives.
        assert any((level < 0).any() for level in gradients)
