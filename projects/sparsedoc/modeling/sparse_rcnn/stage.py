"""One refinement stage. Layers are named as in the authors' checkpoints."""

import math
from typing import Any

from detectron2.config import CfgNode, configurable
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.modeling.precision import Float32Linear
from sparsedoc.modeling.sparse_rcnn.geometry import BoxEmbedding, GeometryBias


class DynamicInteraction(nn.Module):
    """Filters each region through two matrices that its own proposal generates."""

    def __init__(self, *, width: int, inner_width: int, bins: int) -> None:
        super().__init__()
        self.dynamic_layer = nn.Linear(width, 2 * width * inner_width)
        self.norm1 = nn.LayerNorm(inner_width)
        self.norm2 = nn.LayerNorm(width)
        self.out_layer = nn.Linear(bins * width, width)
        self.norm3 = nn.LayerNorm(width)

    def forward(self, features: Tensor, regions: Tensor) -> Tensor:
        """Returns (proposals, width) features, given such features and (proposals, bins, width) regions."""
        width = features.shape[1]
        narrow, widen = self.dynamic_layer(features).chunk(2, dim=1)
        regions = self.norm1(regions @ narrow.unflatten(1, (width, -1))).relu_()
        regions = self.norm2(regions @ widen.unflatten(1, (-1, width))).relu_()
        return self.norm3(self.out_layer(regions.flatten(1))).relu_()


def _tower(width: int, depth: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for _ in range(depth):
        layers += [nn.Linear(width, width, bias=False), nn.LayerNorm(width), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class DynamicStage(nn.Module):
    """Lets proposals attend to each other and read their regions, and predicts classes and box deltas."""

    @configurable
    def __init__(
        self,
        *,
        attention: nn.MultiheadAttention,
        interaction: DynamicInteraction,
        feedforward_width: int,
        activation: str,
        class_tower: nn.Module,
        box_tower: nn.Module,
        num_logits: int,
        prior: float | None,
        zero_deltas: bool,
        box_embedding: BoxEmbedding | None = None,
        geometry_bias: GeometryBias | None = None,
    ) -> None:
        """Assembles the stage from its parts, and initialises them.

        Args:
            prior: the score that every class starts with; None under a softmax.
            zero_deltas: start by leaving boxes where they are, instead of scattering them.
        """
        super().__init__()
        width = attention.embed_dim
        self.self_attn = attention
        self.inst_interact = interaction
        self.linear1 = nn.Linear(width, feedforward_width)
        self.linear2 = nn.Linear(feedforward_width, width)
        self.norm1 = nn.LayerNorm(width)
        self.norm2 = nn.LayerNorm(width)
        self.norm3 = nn.LayerNorm(width)
        self.activation = getattr(F, activation)
        self.dropout = nn.Dropout(attention.dropout)
        self.cls_module = class_tower
        self.reg_module = box_tower
        self.class_logits = Float32Linear(width, num_logits)
        self.bboxes_delta = Float32Linear(width, 4)

        for parameter in self.parameters():
            if parameter.dim() > 1:
                nn.init.xavier_uniform_(parameter)
        if prior is not None:
            nn.init.constant_(self.class_logits.bias, math.log(prior / (1 - prior)))
        if zero_deltas:
            nn.init.zeros_(self.bboxes_delta.weight)
            nn.init.zeros_(self.bboxes_delta.bias)
        # These two have initialised themselves.
        self.box_embedding = box_embedding
        self.geometry_bias = geometry_bias

    @classmethod
    def from_config(cls, cfg: CfgNode) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        options = cfg.MODEL.SparseRCNN
        width = options.HIDDEN_DIM
        bins = cfg.MODEL.ROI_BOX_HEAD.POOLER_RESOLUTION**2
        return {
            "attention": nn.MultiheadAttention(width, options.NHEADS, options.DROPOUT, batch_first=True),
            "interaction": DynamicInteraction(width=width, inner_width=options.DIM_DYNAMIC, bins=bins),
            "feedforward_width": options.DIM_FEEDFORWARD,
            "activation": options.ACTIVATION,
            "class_tower": _tower(width, options.NUM_CLS),
            "box_tower": _tower(width, options.NUM_REG),
            "num_logits": options.NUM_CLASSES if options.USE_FOCAL else options.NUM_CLASSES + 1,
            "prior": options.PRIOR_PROB if options.USE_FOCAL else None,
            "zero_deltas": options.ZERO_INIT_DELTAS,
            "box_embedding": BoxEmbedding(width) if options.BOX_EMBEDDING else None,
            "geometry_bias": GeometryBias(options.NHEADS) if options.GEOMETRY_BIAS else None,
        }

    def forward(
        self, features: Tensor, regions: Tensor, places: Tensor, attention_mask: Tensor | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Runs the stage.

        Args:
            features: (pages, proposals, width).
            regions: (pages × proposals, bins, width), pooled under the proposals' boxes.
            places: (pages, proposals, 4), those boxes as fractions of the page.
            attention_mask: (pages, proposals, proposals), true where the row may not attend to the column.

        Returns:
            New features, class logits and box deltas, each (pages, proposals, ...).
        """
        if self.box_embedding is not None:
            features = features + self.box_embedding(places)
        mask = self._mask_by_head(places, attention_mask)
        attended, _ = self.self_attn(features, features, features, attn_mask=mask, need_weights=False)
        features = self.norm1(features + self.dropout(attended))
        filtered = self.inst_interact(features.flatten(0, 1), regions).view_as(features)
        features = self.norm2(features + self.dropout(filtered))
        expanded = self.dropout(self.activation(self.linear1(features)))
        features = self.norm3(features + self.dropout(self.linear2(expanded)))
        logits = self.class_logits(self.cls_module(features))
        deltas = self.bboxes_delta(self.reg_module(features))
        return features, logits, deltas

    def _mask_by_head(self, places: Tensor, forbidden: Tensor | None) -> Tensor | None:
        """Returns what each head's attention adds or forbids: (pages × heads, proposals, proposals)."""
        if forbidden is not None:
            forbidden = forbidden.repeat_interleave(self.self_attn.num_heads, dim=0)
        if self.geometry_bias is None:
            return forbidden
        bias = self.geometry_bias(places)
        return bias if forbidden is None else bias.masked_fill(forbidden, -math.inf)
