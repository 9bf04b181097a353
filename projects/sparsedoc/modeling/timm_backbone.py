"""Any of timm's feature pyramids as a backbone."""

import math
from collections.abc import Sequence
from typing import Any

import yaml
from detectron2.config import CfgNode, configurable
from detectron2.modeling import Backbone
from torch import Tensor, nn

from sparsedoc.common.errors import InputError, first_line, suggestion


class TimmBackbone(Backbone):
    """A network from timm, whose outputs are named res2 to res5 by their strides."""

    timm: Any

    @configurable
    def __init__(
        self, *, name: str, options: dict[str, Any], out_features: Sequence[str], train_norms: bool = False
    ) -> None:
        """Builds the network with random weights.

        Args:
            train_norms: whether batch norms learn new statistics, which a few pages would only spoil.
        """
        import timm  # It is slow to import.

        super().__init__()
        self.train_norms = train_norms
        # A model file's settings end up here, so they must not make timm fetch or open anything.
        if ":" in name or not timm.is_model(name):
            raise InputError(
                f"MODEL.TIMM.NAME: timm has no model {name!r}{suggestion(name, timm.list_models())}"
            )
        if not _holds_only_numbers(options):
            raise InputError(
                'MODEL.TIMM.OPTIONS takes numbers and switches by name, as in "{strict_img_size: false}"'
            )
        try:
            self.timm = timm.create_model(name, features_only=True, pretrained=False, **options)
        except (RuntimeError, TypeError) as error:
            raise InputError(f"MODEL.TIMM.NAME: {name} cannot be a backbone ({first_line(error)})") from error
        info = self.timm.feature_info
        self._positions = {
            f"res{round(math.log2(stride))}": index for index, stride in enumerate(info.reduction())
        }
        if not self._positions.keys() >= set(out_features):
            raise InputError(f"MODEL.FPN.IN_FEATURES: {name} has only {', '.join(self._positions)}")
        self._out_features = list(out_features)
        self._out_feature_strides = {key: info.reduction()[index] for key, index in self._positions.items()}
        self._out_feature_channels = {key: info.channels()[index] for key, index in self._positions.items()}
        self.train()

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        try:
            options = yaml.safe_load(cfg.MODEL.TIMM.OPTIONS) or {}
        except yaml.YAMLError:
            options = None
        return {
            "name": cfg.MODEL.TIMM.NAME,
            "options": options,
            "out_features": cfg.MODEL.FPN.IN_FEATURES,
            "train_norms": cfg.MODEL.TIMM.TRAIN_NORMS,
        }

    def train(self, mode: bool = True) -> "TimmBackbone":
        """Sets the mode, but batch norms keep their statistics unless `train_norms` is set."""
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.train(mode and self.train_norms)
        return self

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Returns the stages' (pages, channels, height, width) outputs by name."""
        maps = self.timm(images)
        if getattr(self.timm, "output_fmt", "") == "NHWC":
            maps = [tokens.permute(0, 3, 1, 2) for tokens in maps]
        return {name: maps[self._positions[name]] for name in self._out_features}


def _holds_only_numbers(options: object) -> bool:
    return isinstance(options, dict) and all(
        isinstance(value, bool | int | float) for value in options.values()
    )
