"""The dilated encoder and the decoder."""

import math
from collections.abc import Sequence

import torch
from detectron2.layers import Conv2d, get_norm
from fvcore.nn.weight_init import c2_xavier_fill
from torch import Tensor, nn


def _conv(inputs: int, outputs: int, size: int, norm: str, dilation: int = 1) -> Conv2d:
    layer = Conv2d(
        inputs,
        outputs,
        size,
        padding=dilation * (size // 2),
        dilation=dilation,
        bias=not norm,
        norm=get_norm(norm, outputs),
        activation=nn.ReLU(inplace=True) if norm else None,
    )
    nn.init.normal_(layer.weight, std=0.01)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


class DilatedEncoder(nn.Module):
    """Gives one map the range of receptive fields that a pyramid would have."""

    def __init__(
        self, *, inputs: int, width: int, inner_width: int, dilations: Sequence[int], norm: str
    ) -> None:
        super().__init__()
        self.lateral = Conv2d(inputs, width, 1, norm=get_norm(norm, width))
        self.smooth = Conv2d(width, width, 3, padding=1, norm=get_norm(norm, width))
        c2_xavier_fill(self.lateral)
        c2_xavier_fill(self.smooth)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                _conv(width, inner_width, 1, norm),
                _conv(inner_width, inner_width, 3, norm, dilation),
                _conv(inner_width, width, 1, norm),
            )
            for dilation in dilations
        )

    def forward(self, x: Tensor) -> Tensor:
        """Returns a map of the same height and width, with `width` channels."""
        x = self.smooth(self.lateral(x))
        for block in self.blocks:
            x = x + block(x)
        return x


class Decoder(nn.Module):
    """Predicts classes and a box for every anchor at every place of the map."""

    def __init__(self, *, width: int, anchors: int, num_classes: int, norm: str) -> None:
        super().__init__()
        self.class_tower = nn.Sequential(*(_conv(width, width, 3, norm) for _ in range(2)))
        self.box_tower = nn.Sequential(*(_conv(width, width, 3, norm) for _ in range(4)))
        self.anchor_classes = _conv(width, anchors * num_classes, 3, "")
        self.anchor_deltas = _conv(width, anchors * 4, 3, "")
        self.anchor_objectness = _conv(width, anchors, 3, "")
        nn.init.constant_(self.anchor_classes.bias, -math.log(99))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Returns class logits and box deltas in float32, each (pages, places × anchors, ...)."""
        box_features = self.box_tower(x)
        class_features = self.class_tower(x)
        anchors = self.anchor_objectness.out_channels
        classes = _by_anchor(self.anchor_classes(class_features), anchors)
        objectness = _by_anchor(self.anchor_objectness(box_features), anchors)
        deltas = _by_anchor(self.anchor_deltas(box_features), anchors)
        # This is the logit of the product of the two probabilities.
        logits = classes + objectness - torch.logaddexp(classes, nn.functional.softplus(objectness))
        return logits, deltas


def _by_anchor(output: Tensor, anchors: int) -> Tensor:
    """Turns (pages, anchors × values, height, width) into (pages, places × anchors, values) in float32."""
    pages, channels = output.shape[:2]
    return output.float().permute(0, 2, 3, 1).reshape(pages, -1, channels // anchors)
