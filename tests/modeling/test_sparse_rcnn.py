import math

import pytest
import torch
from detectron2.structures import Boxes, Instances
from torchvision.ops import box_iou, generalized_box_iou

from sparsedoc.config import load_config
from sparsedoc.modeling.box_losses import generalized_iou
from sparsedoc.modeling.building import model_for
from sparsedoc.modeling.precision import choose_precision, computing_in
from sparsedoc.modeling.pyramid import Pyramid
from sparsedoc.modeling.sparse_rcnn.head import Predictions, Proposals
from sparsedoc.modeling.sparse_rcnn.image_proposals import ImageProposer, cell_losses
from sparsedoc.modeling.sparse_rcnn.loss import proposal_losses
from sparsedoc.modeling.sparse_rcnn.one_to_many import demote_duplicates, match_overlapping
from sparsedoc.modeling.sparse_rcnn.targets import Targets
from tests.helpers import as_overrides

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def page(objects, classes=2, **extra):
    generator = torch.Generator().manual_seed(objects)
    near = torch.rand(objects, 2, generator=generator) * 40
    instances = Instances(
        (96, 80), gt_boxes=Boxes(torch.cat([near, near + 30], 1)), gt_classes=torch.arange(objects) % classes
    )
    image = torch.randint(256, (3, 96, 80), dtype=torch.uint8, generator=generator)
    return {"image": image, "instances": instances, "seed": 0, **extra}


def build(config, classes=2, **settings):
    torch.manual_seed(0)
    return model_for(
        load_config(config, as_overrides({f"MODEL.SparseRCNN.{k}": v for k, v in settings.items()})), classes
    )


@pytest.mark.parametrize(("name", "count"), [("r50", 106_237_768), ("r101", 125_177_672)])
def test_has_the_published_number_of_parameters(name, count):
    with torch.device("meta"):
        model = model_for(load_config(f"configs/custom/srcnn_{name}.yaml", ["MODEL.DEVICE", "meta"]), 80)
    assert sum(parameter.numel() for parameter in model.parameters()) == count


def test_giou_equals_torchvisions():
    near = torch.rand(2, 30, 2, generator=torch.Generator().manual_seed(0))
    first, second = torch.cat([near, near + near.flip(1) + 0.01], dim=2)
    torch.testing.assert_close(generalized_iou(first[:, None], second), generalized_box_iou(first, second))


@pytest.mark.parametrize("classes", [1, 4, 8, 32, 64, 256])
def test_any_class_count_trains_and_only_the_class_bias_gets_the_prior(config, classes):
    model = build(config, classes, SHARED_STAGES=False, IMAGE_PROPOSALS=0)
    sum(model([page(3, classes)]).values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    with_prior = {
        name for name, value in model.named_parameters() if torch.allclose(value, torch.tensor(-math.log(99)))
    }
    assert with_prior == {f"head.head_series.{stage}.class_logits.bias" for stage in range(2)}


@pytest.mark.parametrize(
    "objects", [(0, 0), (0, 3), (25, 1)], ids=["no objects", "one empty page", "more than proposals"]
)
@pytest.mark.parametrize("focal", [True, False])
def test_losses_are_finite_and_reach_every_parameter(config, objects, focal):
    model = build(config, USE_FOCAL=focal, IOU_SCORES=focal, ONE_TO_MANY=focal)
    losses = model([page(count) for count in objects])
    sum(losses.values()).backward()
    assert losses["loss_ce"] > 0
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_keeps_losses_and_boxes_in_float32(config, device):
    model, pages = build(config).to(device), [page(3), page(2)]
    exact = model(pages)
    dtype = torch.bfloat16 if device == "cpu" else choose_precision("auto", model.device)
    with computing_in(dtype, model.device):
        mixed = model(pages)
        boxes = model.eval()(pages)[0]["instances"].pred_boxes.tensor
    assert {loss.dtype for loss in mixed.values()} == {boxes.dtype} == {torch.float32}
    torch.testing.assert_close(sum(mixed.values()), sum(exact.values()), rtol=0.02, atol=0)


def test_inference_gives_the_top_pairs_in_the_pages_own_pixels(config):
    instances = build(config, SPREAD_PROPOSALS=False, IMAGE_PROPOSALS=0).eval()(
        [page(1, height=960, width=800)]
    )[0]["instances"]
    assert len(instances) == 10
    assert (instances.scores.diff() <= 0).all()
    # The untrained tiny model leaves its whole-page proposals where they are.
    assert instances.pred_boxes.tensor.tolist() == [[0, 0, 800, 960]] * 10


def test_denoising_proposals_do_not_leak_into_the_learned_ones(config):
    with_them, without = build(config), build(config, **{"DENOISING.PROPOSALS": 0})
    without.load_state_dict(with_them.state_dict(), strict=False)
    pages = [page(3), page(0)]
    plain, extended = without(pages), with_them(pages)
    assert extended["loss_giou_denoising"] > 0
    torch.testing.assert_close({name: extended[name] for name in plain}, plain)


def test_denoising_proposals_lie_near_their_objects(config):
    targets = Targets.from_pages([page(5)], torch.ones(1, 4), 2)
    proposals, slots = build(config).denoiser(
        Proposals(torch.zeros(1, 10, 4), torch.zeros(1, 10, 32), targets.extents), targets, [0]
    )
    assert set(slots[0].tolist()) == set(range(5))
    assert 0 < (proposals.boxes[0, 10:] - targets.boxes[0, slots[0]]).abs().max() <= 0.4 * 30


def test_a_class_that_a_page_does_not_label_is_not_background(config):
    model = build(config)
    sum(model([page(2, classes=1, unlabelled_classes=[1])]).values()).backward()
    gradient = model.head.head_series[-1].class_logits.bias.grad
    assert gradient[0] != 0
    assert gradient[1] == 0


def test_shared_stages_compute_what_copies_of_one_stage_do(config):
    shared = build(config, SHARED_STAGES=True, ZERO_INIT_DELTAS=False)
    copies = build(config, SHARED_STAGES=False)
    state = shared.state_dict()
    copies.load_state_dict(state | {name.replace("series.0", "series.1"): one for name, one in state.items()})
    torch.testing.assert_close(shared([page(3)]), copies([page(3)]))


def test_an_iou_aware_score_is_best_at_a_power_of_the_overlap(config):
    targets = Targets.from_pages([page(1)], torch.ones(1, 4), 1)
    left_quarter = targets.boxes - torch.tensor([0, 0, 22.5, 0])
    logits = torch.tensor([[[[0.25**1.5]]]]).logit().requires_grad_()
    slots, weighting = torch.zeros(1, 1, 1, dtype=torch.long), build(config).criterion.settings
    proposal_losses(Predictions(logits, left_quarter[None]), targets, slots, weighting)["loss_ce"].backward()
    assert logits.grad.abs() < 1e-6


def test_proposals_on_an_object_share_it_and_others_stay_background():
    targets = Targets.from_pages([page(1), page(0)], torch.ones(2, 4), 1)
    true, padding = targets.boxes[:, 0]
    boxes = torch.stack([true + 100, true, true + 1, true - 1, padding]).expand(1, 2, -1, -1)
    slots, weights = match_overlapping(torch.tensor([[[0, -1, -1, -1, -1], [-1] * 5]]), boxes, targets)
    assert slots.tolist() == [[[0, 0, 0, 0, -1], [-1] * 5]]
    assert weights[0, 0].tolist() == pytest.approx([1, 3**-0.5, 3**-0.5, 3**-0.5, 1])


def test_only_the_worse_of_overlapping_boxes_of_a_class_is_demoted():
    boxes = torch.tensor([[[0.0, 0, 10, 10], [1, 0, 11, 10], [50, 50, 60, 60]]])
    scores = torch.tensor([[[0.9, 0.1], [0.8, 0.7], [0.3, 0.3]]])
    unchanged = demote_duplicates(boxes, scores, 0.4) == scores
    assert unchanged.tolist() == [[[True, False], [False, True], [True, True]]]
    assert (demote_duplicates(boxes, torch.ones(1, 3, 1), 0.4) == 1).flatten().tolist() == [True, False, True]


def test_image_proposals_learn_to_lie_on_the_objects():
    torch.manual_seed(0)
    boxes = torch.tensor([[[5.0, 8, 70, 22], [30, 40, 60, 90]]])
    targets = Targets.from_pages([page(2)], torch.ones(1, 4), 2)._replace(boxes=boxes)
    level = torch.randn(1, 16, 12, 10, requires_grad=True)
    proposer = ImageProposer(count=2, width=16, num_classes=2)
    optimizer = torch.optim.Adam([level, *proposer.parameters()], 0.03)
    for _ in range(120):
        proposals, cells = proposer(
            Pyramid([level], [8]), Proposals(torch.zeros(1, 0, 4), torch.zeros(1, 0, 16), torch.ones(1, 4))
        )
        optimizer.zero_grad()
        sum(cell_losses(cells, targets, 2).values()).backward()
        optimizer.step()
    assert box_iou(proposals.boxes[0], targets.boxes[0]).amax(0).min() > 0.8
