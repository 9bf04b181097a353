"""Swin Transformer as a detection backbone, with the official layer names.

timm's model shifts a map before padding it, so it does not give the official outputs on sizes that
the window does not divide. Tokens are (pages, height, width, channels) throughout.
"""

import functools
from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from detectron2.config import CfgNode, configurable
from detectron2.modeling import Backbone
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint
from torchvision.ops import StochasticDepth

_PATCH = 4


def _into_windows(tokens: Tensor, window: int) -> Tensor:
    """(pages × windows, window², channels)"""
    grid = tokens.unflatten(2, (-1, window)).unflatten(1, (-1, window))
    return grid.transpose(2, 3).reshape(-1, window * window, tokens.shape[3])


def _out_of_windows(windows: Tensor, window: int, height: int, width: int) -> Tensor:
    grid = windows.view(-1, height // window, width // window, window, window, windows.shape[2])
    return grid.transpose(2, 3).reshape(-1, height, width, windows.shape[2])


def _seam_mask(height: int, width: int, window: int, like: Tensor) -> Tensor:
    """(windows, 1, window², window²): parts tokens that only the cyclic shift has put in one window."""
    rows, columns = (torch.arange(side, device=like.device) >= side - window // 2 for side in (height, width))
    sides = _into_windows((2 * rows[:, None] + columns)[None, :, :, None], window)
    return ((sides != sides.transpose(1, 2)) * -100.0).to(like.dtype)[:, None]


class WindowAttention(nn.Module):
    pair_offsets: Tensor

    def __init__(self, *, width: int, heads: int, window: int, shifted: bool) -> None:
        super().__init__()
        self.heads = heads
        self.window = window
        self.shift = window // 2 if shifted else 0
        self.qkv = nn.Linear(width, 3 * width)
        self.proj = nn.Linear(width, width)
        self.relative_position_bias_table = nn.Parameter(0.02 * torch.randn((2 * window - 1) ** 2, heads))
        places = (torch.arange(window)[:, None] * (2 * window - 1) + torch.arange(window)).flatten()
        self.register_buffer(
            "pair_offsets", places[:, None] - places + 2 * window * (window - 1), persistent=False
        )

    def forward(self, tokens: Tensor) -> Tensor:
        pages, height, width, _ = tokens.shape
        if torch.is_autocast_enabled(tokens.device.type):  # Before the copies below, to halve them.
            tokens = tokens.to(torch.get_autocast_dtype(tokens.device.type))
        tokens = F.pad(tokens, (0, 0, 0, -width % self.window, 0, -height % self.window))
        padded = tokens.shape[1], tokens.shape[2]
        bias = (
            self.relative_position_bias_table[self.pair_offsets]
            .permute(2, 0, 1)[None]
            .to(tokens.dtype)
            .contiguous()
        )
        if self.shift:
            tokens = tokens.roll((-self.shift, -self.shift), (1, 2))
            bias = bias + _seam_mask(*padded, self.window, tokens).repeat(pages, 1, 1, 1)
        query, key, value = (
            self.qkv(_into_windows(tokens, self.window)).unflatten(2, (3, self.heads, -1)).unbind(2)
        )
        mixed = _attend(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias)
        tokens = _out_of_windows(self.proj(mixed.transpose(1, 2).flatten(2)), self.window, *padded)
        if self.shift:
            tokens = tokens.roll((self.shift, self.shift), (1, 2))
        return tokens[:, :height, :width]


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    if query.is_cpu and bias.requires_grad:
        # The CPU's fused kernel cannot train a bias, and its fallback would work in float32.
        return ((query * query.shape[3] ** -0.5) @ key.transpose(2, 3)).add_(bias).softmax(3) @ value
    return F.scaled_dot_product_attention(query, key, value, bias)


class SwinBlock(nn.Module):
    def __init__(self, *, attention: WindowAttention, width: int, drop_path: float) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attn = attention
        self.mlp = nn.Sequential(
            OrderedDict(fc1=nn.Linear(width, 4 * width), act=nn.GELU(), fc2=nn.Linear(4 * width, width))
        )
        self.drop_path = StochasticDepth(drop_path, "row")

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.drop_path(self.attn(self.norm1(tokens)))
        return tokens + self.drop_path(self.mlp(self.norm2(tokens)))


class PatchMerging(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduction = nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = F.pad(tokens, (0, 0, 0, tokens.shape[2] % 2, 0, tokens.shape[1] % 2))
        quarters = [tokens[:, row::2, column::2] for column in (0, 1) for row in (0, 1)]
        return self.reduction(self.norm(torch.cat(quarters, dim=3)))


class SwinTransformer(Backbone):
    layers: Any

    @configurable
    def __init__(
        self,
        *,
        width: int,
        depths: Sequence[int],
        heads: Sequence[int],
        window: int,
        drop_path: float,
        checkpointing: bool,
        out_features: Sequence[str],
        freeze_at: int,
    ) -> None:
        """
        Args:
            checkpointing: recompute each block in the backward pass, to save memory.
            freeze_at: as for a ResNet: 1 freezes the patch embedding, 2 the first stage too.
        """
        super().__init__()
        self.checkpointing = checkpointing
        self.patch_embed = nn.ModuleDict(
            {"proj": nn.Conv2d(3, width, _PATCH, _PATCH), "norm": nn.LayerNorm(width)}
        )
        self.layers = nn.ModuleList()
        self._out_features = list(out_features)
        self._out_feature_strides = {f"res{index + 2}": _PATCH << index for index in range(len(depths))}
        self._out_feature_channels = {f"res{index + 2}": width << index for index in range(len(depths))}
        rates = iter(np.linspace(0, drop_path, sum(depths)).tolist())
        for index, (depth, count) in enumerate(zip(depths, heads, strict=True)):
            attention = functools.partial(WindowAttention, width=width << index, heads=count, window=window)
            blocks = [
                SwinBlock(
                    attention=attention(shifted=block % 2 == 1), width=width << index, drop_path=next(rates)
                )
                for block in range(depth)
            ]
            self.layers.append(nn.ModuleDict({"blocks": nn.ModuleList(blocks)}))
            if index < len(depths) - 1:
                self.layers[index]["downsample"] = PatchMerging(width << index)
            if f"res{index + 2}" in out_features:
                self.add_module(f"norm{index}", nn.LayerNorm(width << index))
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
        self.freeze(freeze_at)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        swin = cfg.MODEL.SWIN
        return {
            "width": swin.EMBED_DIM,
            "depths": swin.DEPTHS,
            "heads": swin.NUM_HEADS,
            "window": swin.WINDOW_SIZE,
            "drop_path": swin.DROP_PATH_RATE,
            "checkpointing": swin.USE_CHECKPOINT,
            "out_features": cfg.MODEL.FPN.IN_FEATURES,
            "freeze_at": cfg.MODEL.BACKBONE.FREEZE_AT,
        }

    def freeze(self, freeze_at: int) -> None:
        for part in [self.patch_embed, *self.layers][:freeze_at]:
            part.requires_grad_(False)
            for module in part.modules():
                if isinstance(module, StochasticDepth):
                    module.p = 0.0

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        outputs, x = {}, self.embed(images)
        for index in range(len(self.layers)):
            outputs[f"res{index + 2}"], x = self.stage(index, x)
        return {name: outputs[name] for name in self._out_features}

    def embed(self, images: Tensor) -> Tensor:
        images = F.pad(images, (0, -images.shape[3] % _PATCH, 0, -images.shape[2] % _PATCH))
        return self.patch_embed["norm"](self.patch_embed["proj"](images).permute(0, 2, 3, 1)).permute(
            0, 3, 1, 2
        )

    def stage(self, index: int, x: Tensor) -> tuple[Tensor, Tensor]:
        """A stage's output and the next stage's input, both (pages, channels, height, width) like `x`."""
        layer, tokens = self.layers[index], x.permute(0, 2, 3, 1).float()  # The long sum stays in float32.
        for block in layer["blocks"]:
            recompute = self.checkpointing and self.training
            tokens = checkpoint(block, tokens, use_reentrant=False) if recompute else block(tokens)
        output = getattr(self, f"norm{index}", nn.Identity())(tokens)
        following = layer["downsample"](tokens) if "downsample" in layer else tokens
        return output.permute(0, 3, 1, 2), following.permute(0, 3, 1, 2)
