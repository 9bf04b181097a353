import copy
import zipfile

import pytest
import safetensors.torch
import timm
import torch
from detectron2.layers import DeformConv
from detectron2.utils.events import EventStorage
from torchvision.ops import deform_conv2d

from sparsedoc.checkpoint.weights import load_for_training, load_whole, read_weights
from sparsedoc.common.errors import InputError
from sparsedoc.modeling.acceleration import accelerate
from sparsedoc.modeling.cbnet.backbone import COMPOSITIONS
from tests.modeling.test_architectures import narrow
from tests.modeling.test_sparse_rcnn import page


def perturbed(module):
    with torch.no_grad():
        for parameter in module.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return module


def loaded_from(classifier, model, tmp_path):
    safetensors.torch.save_file(classifier.state_dict(), tmp_path / "imagenet.safetensors")
    load_for_training(model, read_weights(str(tmp_path / "imagenet.safetensors")), ["a", "b"])
    return model.backbone.bottom_up.eval()


def test_swin_equals_timms_where_the_window_divides_the_page(tmp_path):
    torch.manual_seed(0)
    settings = {"embed_dim": 12, "depths": (2, 1, 1, 1), "img_size": (448, 224), "always_partition": True}
    theirs = perturbed(timm.create_model("swin_tiny_patch4_window7_224", **settings)).eval()
    ours, images = loaded_from(theirs, narrow("srcnn_swin_t"), tmp_path), torch.randn(2, 3, 448, 224)
    expected = theirs.forward_intermediates(images, intermediates_only=True)
    for training in (True, False):  # Each has its own attention kernel.
        with torch.set_grad_enabled(training):
            for found, stage in zip(ours(images).values(), expected, strict=True):
                normalised = torch.nn.functional.layer_norm(stage.permute(0, 2, 3, 1), stage.shape[1:2])
                torch.testing.assert_close(found.permute(0, 2, 3, 1), normalised, atol=1e-4, rtol=1e-4)


def test_swin_takes_any_size_and_checkpointing_changes_no_gradient():
    gradients = []
    for checkpointing in (False, True):
        swin = narrow("srcnn_swin_t", **{"MODEL.SWIN.USE_CHECKPOINT": checkpointing}).backbone.bottom_up
        last = swin(torch.randn(2, 3, 101, 45))["res5"]
        assert last.shape == (2, 96, 4, 2)
        (last * torch.randn_like(last)).sum().backward()
        gradients.append(swin.patch_embed["proj"].weight.grad)
    assert gradients[0].norm() > 0
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("name", ["mobilenetv3_small_050", "convnext_atto", "resnet10t"])
def test_a_timm_backbone_loads_its_classifiers_weights(name, tmp_path):
    theirs = perturbed(timm.create_model(name)).eval()
    ours, images = (
        loaded_from(theirs, narrow("timm srcnn", **{"MODEL.TIMM.NAME": name}), tmp_path),
        torch.randn(1, 3, 64, 64),
    )
    expected = theirs.forward_intermediates(images, intermediates_only=True)[-1]
    torch.testing.assert_close(
        ours.train()(images)["res5"], expected, atol=1e-4 * expected.abs().max().item(), rtol=0
    )


@pytest.mark.parametrize(
    "settings",
    [{"MODEL.TIMM.NAME": "hf-hub:someone/model"}, {"MODEL.TIMM.OPTIONS": "{checkpoint_path: a.pth}"}],
)
def test_timm_settings_cannot_fetch_or_open_anything(settings):
    with pytest.raises(InputError, match=r"MODEL\.TIMM"):
        narrow("timm srcnn", **settings)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("composition", COMPOSITIONS)
def test_one_checkpoint_fills_all_resnets_and_they_start_as_the_single_one(composition, count, tmp_path):
    single = perturbed(narrow("faster_rcnn_r50"))
    torch.save(single.state_dict(), tmp_path / "single.pth")
    model = narrow(
        "db_faster_rcnn_r50", **{"MODEL.CBNET.COMPOSITION": composition, "MODEL.CBNET.NUM_BACKBONES": count}
    )
    load_for_training(model, read_weights(str(tmp_path / "single.pth")), ["a", "b"])
    images = torch.randn(1, 3, 96, 64)
    torch.testing.assert_close(model.backbone(images), single.backbone(images))


@pytest.mark.parametrize(
    ("composition", "links"),
    [
        ("same_level", "0_to_1 1_to_2 2_to_3"),
        ("adjacent_higher", "1_to_1 2_to_2 3_to_3"),
        ("adjacent_lower", "-1_to_1 0_to_2 1_to_3"),
        ("dense_higher", "1_to_1 2_to_1 3_to_1 2_to_2 3_to_2 3_to_3"),
        ("fully_connected", " ".join(f"{source}_to_{stage}" for stage in (1, 2, 3) for source in range(4))),
    ],
)
def test_each_composition_has_its_equations_connections(composition, links):
    trunk = narrow("db_faster_rcnn_r50", **{"MODEL.CBNET.COMPOSITION": composition}).backbone.bottom_up
    assert list(trunk.connections[0]) == links.split()


@pytest.mark.parametrize("composition", COMPOSITIONS)
@pytest.mark.parametrize("name", ["db_faster_rcnn_r50", "db_swin_t_mask_rcnn"])
def test_every_connection_learns(name, composition):
    trunk = narrow(name, **{"MODEL.CBNET.COMPOSITION": composition}).backbone.bottom_up.eval()
    before, images = copy.deepcopy(trunk.connections.state_dict()), torch.randn(1, 3, 96, 64)
    optimizer = torch.optim.Adam(trunk.parameters(), 0.01)
    for _ in range(2):  # A zero scale must move before the kernel behind it can.
        last = trunk(images)["res5"]
        (last * torch.randn_like(last)).sum().backward()
        optimizer.step()
    assert [
        key for key, value in trunk.connections.named_parameters() if torch.equal(value, before[key])
    ] == []
    # The assistant's own weights now reach the lead's output.
    changed = trunk(images)["res5"]
    perturbed(trunk.backbones[0].res3 if "faster" in name else trunk.backbones[0].layers[1])
    assert not torch.allclose(trunk(images)["res5"], changed)


def test_the_assistants_loss_has_its_weight():
    with EventStorage():
        losses = narrow(
            "dual srcnn", **{"MODEL.CBNET.NUM_BACKBONES": 3, "MODEL.CBNET.ASSISTANT_WEIGHTS": [0.25, 0.5]}
        )([page(2)])
    first, second = losses.pop("loss_assistant_0"), losses.pop("loss_assistant_1")
    # Fresh ResNets all compute the same.
    torch.testing.assert_close(torch.stack([first, second]), sum(losses.values()) * torch.tensor([0.25, 0.5]))


def test_a_checkpoint_named_as_cbnetv2s_loads_from_its_zip(tmp_path):
    model = perturbed(narrow("db_faster_rcnn_r50"))
    own = model.state_dict()
    published = {
        "backbone.cb_modules.0.conv1.weight": "backbones.0.stem.conv1.weight",
        "backbone.cb_modules.1.layer3.2.bn1.bias": "backbones.1.res4.2.conv1.norm.bias",
        "backbone.cb_linears.1.2.0.weight": "connections.0.3_to_1.weight",
        "backbone.cb_linears.2.0.1.weight": "connections.0.2_to_2.norm.weight",
    }
    content = {theirs: own[f"backbone.bottom_up.{ours}"] for theirs, ours in published.items()}
    torch.save(
        {"state_dict": content | {"neck.fpn_convs.0.conv.bias": own["backbone.fpn_output2.bias"]}},
        tmp_path / "a.pth",
    )
    with zipfile.ZipFile(tmp_path / "a.pth.zip", "w") as archive:
        archive.write(tmp_path / "a.pth", "a.pth")
    weights = read_weights(str(tmp_path / "a.pth.zip"))
    tensors = weights.named_for(own)
    assert len(tensors) == 5
    assert all(torch.equal(tensor, own[name]) for name, tensor in tensors.items())
    with pytest.raises(InputError, match="does not fit"):
        load_whole(model, weights)


@pytest.mark.parametrize(("stride", "groups"), [(1, 1), (2, 4)])
def test_deformable_convolution_equals_torchvisions(stride, groups):
    torch.manual_seed(0)
    model = torch.nn.Sequential(DeformConv(8, 12, 3, stride, padding=1, groups=groups))
    accelerate(model)
    (layer,) = model
    x = torch.randn(2, 8, 10, 14, requires_grad=True)
    offset = (3 * torch.randn(2, 18, 10 // stride, 14 // stride)).requires_grad_()
    results = layer(x, offset), deform_conv2d(x, offset, layer.weight.contiguous(), stride=stride, padding=1)
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
    gradients = (torch.autograd.grad(result.square().sum(), (x, offset, layer.weight)) for result in results)
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
