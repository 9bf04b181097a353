"""What Sparse R-CNN and YOLOF share."""

from collections.abc import Sequence

import torch
from detectron2.modeling import Backbone, detector_postprocess
from detectron2.structures import Boxes, ImageList, Instances
from torch import Tensor, nn

from sparsedoc.modeling.batching import Page, normalised_batch

_COARSEST_STRIDE = 32


class PageDetector(nn.Module):
    """A model with Detectron2's interface: it returns losses in training, and otherwise `instances`."""

    pixel_mean: Tensor
    pixel_std: Tensor

    def __init__(self, backbone: Backbone, pixel_mean: Sequence[float], pixel_std: Sequence[float]) -> None:
        super().__init__()
        self.backbone = backbone
        self.register_buffer("pixel_mean", torch.tensor(pixel_mean).view(3, 1, 1), persistent=False)
        self.register_buffer("pixel_std", torch.tensor(pixel_std).view(3, 1, 1), persistent=False)

    @property
    def device(self) -> torch.device:
        """The device that the model is on."""
        return self.pixel_mean.device

    @property
    def size_divisibility(self) -> int:
        """The number of pixels that an image's sides are padded to a multiple of."""
        return self.backbone.size_divisibility or _COARSEST_STRIDE

    def preprocess_image(self, pages: Sequence[Page]) -> ImageList:
        """Returns the pages' images, normalised and padded to one size."""
        return normalised_batch(pages, self.pixel_mean, self.pixel_std, self.size_divisibility)


def page_output(page: Page, boxes: Tensor, scores: Tensor, classes: Tensor) -> dict[str, Instances]:
    """Scales detections from the model's image to the page's own size, and clips them."""
    height, width = page["image"].shape[1:]
    # The boxes are copied, because rescaling works in place.
    instances = Instances(
        (height, width), pred_boxes=Boxes(boxes.clone()), scores=scores, pred_classes=classes
    )
    rescaled = detector_postprocess(instances, page.get("height", height), page.get("width", width))
    return {"instances": rescaled}
