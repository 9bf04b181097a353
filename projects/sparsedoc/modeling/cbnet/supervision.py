"""Assistant supervision (the paper's Equation 6), for any detection head."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from sparsedoc.modeling.cbnet.backbone import CBNet

Losses = dict[str, Tensor]


def supervised_losses(trunk: nn.Module, images: Tensor, losses_of: Callable[[Any], Losses]) -> Losses:
    """Returns the lead's losses and each assistant's weighted total. An ordinary backbone is a lead.

    Args:
        losses_of: runs the shared neck and head on one backbone's stages. It gets the lead's first.
    """
    if not isinstance(trunk, CBNet):
        return losses_of(trunk(images))
    *assistants, lead = trunk.all_outputs(images)
    losses = losses_of(lead)
    for index, (stages, weight) in enumerate(zip(assistants, trunk.assistant_weights, strict=True)):
        if weight:
            total = torch.stack(list(losses_of(stages).values())).sum()
            losses[f"loss_assistant_{index}"] = weight * total
    return losses
