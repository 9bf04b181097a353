"""The composite backbone."""

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from detectron2.config import CfgNode, configurable
from detectron2.layers import ShapeSpec
from detectron2.modeling import BACKBONE_REGISTRY, Backbone, ResNet
from torch import Tensor, nn
from torch.nn import functional as F

from sparsedoc.common.errors import InputError
from sparsedoc.modeling.cbnet.families import STEM, BackboneFamily, ResNetFamily, SwinFamily
from sparsedoc.modeling.swin import SwinTransformer

STAGES = ("res2", "res3", "res4", "res5")
# Each gives the previous backbone's stages that are added to a stage's input (the paper's Equations 1 to 5).
COMPOSITIONS: dict[str, Callable[[int], Iterable[int]]] = {
    "same_level": lambda stage: [stage - 1] if stage >= 1 else [],
    "adjacent_higher": lambda stage: [stage],
    "adjacent_lower": lambda stage: [stage - 2] if stage - 2 >= STEM else [],
    "dense_higher": lambda stage: range(stage, len(STAGES)),
    "fully_connected": lambda stage: range(len(STAGES)),
}


class CBNet(Backbone):
    """K backbones that start out equal. The last one, the lead, gives the output."""

    backbones: Any
    connections: Any

    @configurable
    def __init__(
        self,
        *,
        backbone: Backbone,
        assistant_weights: Sequence[float],
        composition: str = "dense_higher",
        shared_stages: int | None = None,
        zero_init: bool = True,
        lead_freeze_at: int = 0,
    ) -> None:
        """Copies the backbone, and connects each copy to the one before it.

        Args:
            backbone: becomes the first assistant, and is copied for the others.
            assistant_weights: the weight of each assistant's loss. There are K - 1.
            shared_stages: how many stages after the stem run only once.
            zero_init: whether connections start by adding nothing.
        """
        super().__init__()
        shapes = backbone.output_shape()
        if not isinstance(backbone, ResNet | SwinTransformer) or tuple(shapes) != STAGES:
            raise InputError(
                "MODEL.CBNET.BACKBONE must be a ResNet, ResNeXt or Swin that outputs res2 to res5"
            )
        self.family: BackboneFamily = ResNetFamily() if isinstance(backbone, ResNet) else SwinFamily()
        self.shared_stages = self.family.shared_stages if shared_stages is None else shared_stages
        self.assistant_weights = assistant_weights
        self.sources = {
            stage: list(COMPOSITIONS[composition](stage)) for stage in range(self.shared_stages, len(STAGES))
        }
        self._out_features = list(STAGES)
        self._out_feature_strides = {name: shape.stride for name, shape in shapes.items()}
        self._out_feature_channels = {name: shape.channels for name, shape in shapes.items()}

        inputs = [self.family.input_channels(backbone, stage) for stage in range(len(STAGES))]
        outputs = {STEM: inputs[0], **{stage: shapes[name].channels for stage, name in enumerate(STAGES)}}
        self.backbones = nn.ModuleList([backbone, *(copy.deepcopy(backbone) for _ in assistant_weights)])
        self.backbones[-1].freeze(lead_freeze_at)
        self.connections = nn.ModuleList()
        for later in self.backbones[1:]:
            self.family.drop_shared(later, self.shared_stages)
            links = nn.ModuleDict()
            for stage, sources in self.sources.items():
                for source in sources:
                    link = self.family.connection(outputs[source], inputs[stage], source == stage, zero_init)
                    links[f"{source}_to_{stage}"] = link
            self.connections.append(links)

    @classmethod
    def from_config(cls, cfg: CfgNode, input_shape: ShapeSpec) -> dict[str, Any]:
        """Returns the constructor's arguments."""
        options = cfg.MODEL.CBNET
        weights = list(options.ASSISTANT_WEIGHTS)
        assistants = options.NUM_BACKBONES - 1
        if assistants < 1 or len(weights) not in (1, assistants):
            raise InputError(
                "MODEL.CBNET needs 2 or more NUM_BACKBONES, and one of "
                "ASSISTANT_WEIGHTS or one for each assistant"
            )
        if options.COMPOSITION not in COMPOSITIONS:
            raise InputError(
                f"MODEL.CBNET.COMPOSITION must be {' or '.join(COMPOSITIONS)}, not {options.COMPOSITION!r}"
            )
        return {
            "backbone": BACKBONE_REGISTRY.get(options.BACKBONE)(cfg, input_shape),
            "assistant_weights": weights * (assistants // len(weights)),
            "composition": options.COMPOSITION,
            "shared_stages": options.SHARED_STAGES,
            "zero_init": options.ZERO_INIT,
            "lead_freeze_at": options.LEAD_FREEZE_AT,
        }

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        """Returns the lead's stages by name."""
        return self.all_outputs(images)[-1]

    def all_outputs(self, images: Tensor) -> list[dict[str, Tensor]]:
        """Returns each backbone's stages by name, with the lead's last."""
        first = self.backbones[0]
        start = self.family.embed(first, images)
        shared = {STEM: start}
        for stage in range(self.shared_stages):
            shared[stage], start = self.family.stage(first, stage, start)
        results: list[dict[int, Tensor]] = []
        for index, backbone in enumerate(self.backbones):
            outputs = dict(shared)
            x = start
            for stage in self.sources:
                if index > 0:
                    x = self._add_connections(x, stage, self.connections[index - 1], results[-1])
                outputs[stage], x = self.family.stage(backbone, stage, x)
            results.append(outputs)
        return [{name: outputs[stage] for stage, name in enumerate(STAGES)} for outputs in results]

    def _add_connections(
        self, x: Tensor, stage: int, links: nn.ModuleDict, previous: dict[int, Tensor]
    ) -> Tensor:
        """Returns a stage's input plus what it takes from the previous backbone's outputs."""
        for source in self.sources[stage]:
            added = links[f"{source}_to_{stage}"](previous[source])
            if added.shape != x.shape:
                added = F.interpolate(added, x.shape[2:]).to(added.dtype)
            x = x + added
        return x
