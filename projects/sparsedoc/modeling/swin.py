"""Swin Transformer as a detection backbone, with the official layer names.

timm's model shifts a map before padding it, so it does not give the official outputs on sizes that
the window does not divide. Tokens are (pages, height, width, channels) throughout.
"""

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

from sparsedoc.modeling.precision import autocast_dtype

_PATCH = 4


def _into_windows(tokens: Tensor, window: int) -> Tensor:
    """Returns the tokens as (pages × windows, window², channels)."""
    grid = tokens.unflatten(2, (-1, window)).unflatten(1, (-1, window))
    return grid.transpose(2, 3).reshape(-1, window * window, tokens.shape[3])


def _out_of_windows(windows: Tensor, window: int, height: int, width: int) -> Tensor:
    grid = windows.view(-1, height // window, width // window, window, window, windows.shape[2])
    return grid.transpose(2, 3).reshape(-1, height, width, windows.shape[2])


def _seam_mask(height: int, width: int, window: int, like: Tensor) -> Tensor:
    """Returns a (windows, 1, window², window²) bias that parts tokens which only the shift has joined."""
    wrapped_rows = torch.arange(height, device=like.device) >= height - window // 2
    wrapped_columns = torch.arange(width, device=like.device) >= width - window // 2
    sides = _into_windows((2 * wrapped_rows[:, None] + wrapped_columns)[None, :, :, None], window)
    return ((sides != sides.transpose(1, 2)) * -100.0).to(like.dtype)[:, None]


class WindowAttention(nn.Module):
    """Self-attention within square windows, which may be shifted by half their side."""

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
        # This is the row of the bias table for each pair of tokens in a window.
        pair_offsets = places[:, None] - places + 2 * window * (window - 1)
        self.register_buffer("pair_offsets", pair_offsets, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """Returns new tokens of the same shape."""
        pages, height, width, _ = tokens.shape
        # Converting to 16 bits now halves the copies below.
        tokens = tokens.to(autocast_dtype(tokens.device) or tokens.dtype)
        tokens = F.pad(tokens, (0, 0, 0, -width % self.window, 0, -height % self.window))
        _, padded_height, padded_width, _ = tokens.shape
        bias = self.relative_position_bias_table[self.pair_offsets]
        bias = bias.permute(2, 0, 1)[None].to(tokens.dtype).contiguous()
        if self.shift:
            tokens = tokens.roll((-self.shift, -self.shift), (1, 2))
            bias = bias + _seam_mask(padded_height, padded_width, self.window, tokens).repeat(pages, 1, 1, 1)
        projected = self.qkv(_into_windows(tokens, self.window))
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).unbind(2)
        attended = _attend(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias)
        windows = self.proj(attended.transpose(1, 2).flatten(2))
        tokens = _out_of_windows(windows, self.window, padded_height, padded_width)
        if self.shift:
            tokens = tokens.roll((self.shift, self.shift), (1, 2))
        return tokens[:, :height, :width]


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    if query.is_cpu and bias.requires_grad:
        # The CPU's fused kernel cannot train a bias, and its fallback would work in float32.
        return ((query * query.shape[3] ** -0.5) @ key.transpose(2, 3)).add_(bias).softmax(3) @ value
    return F.scaled_dot_product_attention(query, key, value, bias)


class SwinBlock(nn.Module):
    """Window attention and an MLP, each with a residual connection."""

    def __init__(self, *, attention: WindowAttention, width: int, drop_path: float) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)
        self.attn = attention
        self.mlp = nn.Sequential(
            OrderedDict(fc1=nn.Linear(width, 4 * width), act=nn.GELU(), fc2=nn.Linear(4 * width, width))
        )
        self.drop_path = StochasticDepth(drop_path, "row")

    def forward(self, tokens: Tensor) -> Tensor:
        """Returns new tokens of the same shape."""
        tokens = tokens + self.drop_path(self.attn(self.norm1(tokens)))
        return tokens + self.drop_path(self.mlp(self.norm2(tokens)))


class PatchMerging(nn.Module):
    """The downsampling between two stages."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(4 * width)
        self.reduction = nn.Linear(4 * width, 2 * width, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """Returns tokens of half the height and width, and twice the channels."""
        tokens = F.pad(tokens, (0, 0, 0, tokens.shape[2] % 2, 0, tokens.shape[1] % 2))
        quarters = [tokens[:, row::2, column::2] for column in (0, 1) for row in (0, 1)]
        return self.reduction(self.norm(torch.cat(quarters, dim=3)))


class SwinTransformer(Backbone):
    """Swin Transformer (Liu et al., 2021), with its stages named res2 to res5."""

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
        """Builds a stage for each entry of `depths` and `heads`.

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
        drop_rates = iter(np.linspace(0, drop_path, sum(depths)).tolist())
        for index, (depth, stage_heads) in enumerate(zip(depths, heads, strict=True)):
            channels = width << index
            blocks = nn.ModuleList()
            for position in range(depth):
                shifted = position % 2 == 1
                attention = WindowAttention(width=channels, heads=stage_heads, window=window, shifted=shifted)
                blocks.append(SwinBlock(attention=attention, width=channels, drop_path=next(drop_rates)))
            self.layers.append(nn.ModuleDict({"blocks": blocks}))
            if index < len(depths) - 1:
                self.layers[index]["downsample"] = PatchMerging(channels)
            if f"res{index + 2}" in out_features:
                self.add_module(f"norm{index}", nn.LayerNorm(channels))
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.normal_(module.weight, std=0.02)
        self.freeze(freeze_at)

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns the constructor's arguments."""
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
        """Stops training that many parts: first the patch embedding, and then one stage after another."""
        for part in [self.patch_embed, *self.layers][:freeze_at]:
            part.requires_grad_(False)
            for module in part.modules():
                if isinstance(module, StochasticDepth):
                    module.p = 0.0

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Returns the stages' (pages, channels, height, width) outputs by name."""
        outputs = {}
        x = self.embed(images)
        for index in range(len(self.layers)):
            outputs[f"res{index + 2}"], x = self.stage(index, x)
        return {name: outputs[name] for name in self._out_features}

    def embed(self, images: Tensor) -> Tensor:
        """Returns the first stage's input: (pages, channels, height / 4, width / 4)."""
        images = F.pad(images, (0, -images.shape[3] % _PATCH, 0, -images.shape[2] % _PATCH))
        tokens = self.patch_embed["proj"](images).permute(0, 2, 3, 1)
        return self.patch_embed["norm"](tokens).permute(0, 3, 1, 2)

    def stage(self, index: int, x: Tensor) -> tuple[Tensor, Tensor]:
        """Returns a stage's output and the next stage's input, both (pages, channels, height, width)."""
        layer = self.layers[index]
        tokens = x.permute(0, 2, 3, 1).float()  # The long sum of residuals stays in float32.
        for block in layer["blocks"]:
            recompute = self.checkpointing and self.training
            tokens = checkpoint(block, tokens, use_reentrant=False) if recompute else block(tokens)
        output = getattr(self, f"norm{index}", nn.Identity())(tokens)
        following = layer["downsample"](tokens) if "downsample" in layer else tokens
        return output.permute(0, 3, 1, 2), following.permute(0, 3, 1, 2)
