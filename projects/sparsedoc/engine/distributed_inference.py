"""Running a model over a dataset, on all ranks."""

from detectron2.config import CfgNode
from detectron2.utils import comm
from torch import nn

from dataset_registry import Dataset
from sparsedoc.evaluation.inputs.model_detections import detect_share
from sparsedoc.inference.detections import Detections
from sparsedoc.inference.pytorch import PyTorchRuntime


def detect_pages(cfg: CfgNode, model: nn.Module, dataset: Dataset) -> list[Detections]:
    """Returns the model's raw top detections for each page. Ranks share the work, and all get the result."""
    own = detect_share(PyTorchRuntime(cfg, model), dataset, comm.get_rank(), comm.get_world_size())
    by_page = {page: found for share in comm.all_gather(own) for page, found in share.items()}
    return [by_page[page] for page in range(len(dataset))]
