import argparse
import functools
import http.server
import os
import pickle
import threading
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision

from sparsedoc.checkpoint.model_file import read_model_info
from sparsedoc.checkpoint.weights import load_for_training, load_whole, read_weights
from sparsedoc.common.errors import InputError
from sparsedoc.config import load_config
from sparsedoc.modeling.building import model_for

CLASSES = ["table", "figure"]


@pytest.fixture
def model(config):
    return model_for(load_config(config), 2)


def saved(path, content):
    if path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(content))
    else:
        torch.save(content, path)
    return str(path)


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize("name", ["stranger.pth", "stranger.pkl"])
@pytest.mark.parametrize("function", [os.mkdir, Path.touch])
def test_a_strangers_file_runs_none_of_its_code(model, tmp_path, name, function):
    source = saved(tmp_path / name, {"model": {}, "extra": Call(function, tmp_path / "ran")})
    with pytest.raises(InputError, match=name):
        load_whole(model, read_weights(source))
    assert not (tmp_path / "ran").exists()


def test_the_objects_that_trainers_store_beside_weights_are_ignored(model, config, tmp_path):
    extras = {
        "args": argparse.Namespace(rate=1),
        "best": np.float64(0.5),
        "log": np.arange(3),
        "cfg": load_config(config),
    }
    fresh = model_for(load_config(config), 2)
    load_whole(fresh, read_weights(saved(tmp_path / "w.pth", {"model": model.state_dict(), **extras})))
    torch.testing.assert_close(fresh.state_dict(), model.state_dict())


def test_torchvision_and_timm_resnets_load_and_compute_the_same(tmp_path):
    resnet = torchvision.models.resnet18().eval()
    safetensors.torch.save_file(resnet.state_dict(), tmp_path / "resnet.safetensors")
    model = model_for(load_config("configs/custom/srcnn_tiny.yaml", ["MODEL.DEVICE", "cpu"]), 2)
    load_for_training(model, read_weights(str(tmp_path / "resnet.safetensors")), CLASSES)
    images = torch.randn(1, 3, 64, 64)
    expected = torch.nn.Sequential(*list(resnet.children())[:-2])(images)
    torch.testing.assert_close(
        model.eval().backbone.bottom_up(images)["res5"], expected, atol=1e-3, rtol=1e-3
    )


def test_a_detectron2_zoo_backbone_loads(model, tmp_path):
    arrays = {name: tensor.numpy() + 1 for name, tensor in model.backbone.bottom_up.state_dict().items()}
    source = saved(
        tmp_path / "R-50.pkl", {"model": arrays, "__author__": "torchvision", "matching_heuristics": True}
    )
    load_for_training(model, read_weights(source), CLASSES)
    assert np.array_equal(
        model.backbone.bottom_up.res5[0].conv1.weight.detach(), arrays["res5.0.conv1.weight"]
    )


@pytest.mark.parametrize("kept", [0, 40])
def test_a_file_that_matches_few_keys_is_an_error(model, tmp_path, kept):
    source = saved(
        tmp_path / "other.pth",
        {"encoder.weight": torch.ones(3)} | dict(list(model.state_dict().items())[:kept]),
    )
    with pytest.raises(InputError, match=rf"other\.pth: matches only {kept} of"):
        load_for_training(model, read_weights(source), CLASSES)
    with pytest.raises(InputError, match=r"other\.pth: does not fit"):
        load_whole(model, read_weights(source))


def test_weights_of_a_deeper_model_are_refused(model, config, tmp_path):
    deeper = model_for(load_config(config, ["MODEL.RESNETS.DEPTH", "101"]), 2)
    weights = read_weights(saved(tmp_path / "r101.pth", deeper.state_dict()))
    with pytest.raises(InputError, match="larger model"):
        load_whole(model, weights)
    with pytest.raises(InputError, match="another network"):
        load_for_training(model, weights, CLASSES)


@pytest.mark.parametrize("name", ["model.safetensors", "checkpoint.pth"])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_truncated_file_is_named(finished_run, tmp_path, name, share):
    content = (finished_run.path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=f"{name}: damaged"):
        read_weights(str(tmp_path / name))


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    safetensors.torch.save_file(
        {}, tmp_path / "m.safetensors", {"format": "sparsedoc", "format_version": "99"}
    )
    with pytest.raises(InputError, match="upgrade"):
        read_model_info(tmp_path / "m.safetensors")


def test_weights_come_from_a_url_or_the_message_gives_alternatives(finished_run, tmp_path, monkeypatch):
    monkeypatch.setenv("FVCORE_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=finished_run.path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        try:
            assert read_weights(f"{address}/model.safetensors").info.classes == CLASSES
            with pytest.raises(InputError, match=r"absent\.pth: cannot be downloaded.*404.*timm://"):
                read_weights(f"{address}/absent.pth")
        finally:
            server.shutdown()
