"""Keys that Detectron2's main branch and Sparse R-CNN's authors dump, and Detectron2 0.6 does not have."""

import logging
from typing import Any

from sparsedoc.common.errors import InputError

logger = logging.getLogger(__name__)

# These matter only to features that another key switches on and sparsedoc refuses, or only to speed.
_WITHOUT_EFFECT = {
    "DATALOADER.REPEAT_SQRT",
    "FLOAT32_PRECISION",
    "MODEL.ROI_BOX_HEAD.FED_LOSS_FREQ_WEIGHT_POWER",
    "MODEL.ROI_BOX_HEAD.FED_LOSS_NUM_CLASSES",
    "SOLVER.NUM_DECAYS",
    "TEST.AUG.CVPODS_TTA",
    "TEST.AUG.SCALE_FILTER",
    "TEST.AUG.SCALE_RANGES",
}
# These adjust the learning rate's curve. They are 0 or False by default.
_SCHEDULE_DETAILS = {"SOLVER.BASE_LR_END", "SOLVER.RESCALE_INTERVAL"}
# These change what a model's scores mean. They are False by default.
_OTHER_LOSSES = {"MODEL.ROI_BOX_HEAD.USE_FED_LOSS", "MODEL.ROI_BOX_HEAD.USE_SIGMOID_CE"}

FOREIGN_KEYS = _WITHOUT_EFFECT | _SCHEDULE_DETAILS | _OTHER_LOSSES


def check_foreign_setting(key: str, value: Any, origin: str) -> None:
    """Warns or refuses if one of `FOREIGN_KEYS` asks for something that will not be done."""
    if key in _OTHER_LOSSES and value:
        raise InputError(f"{origin}: {key} must be False, because this version of Detectron2 lacks that loss")
    if key in _SCHEDULE_DETAILS and value:
        logger.warning("%s: %s %s is ignored, because the schedule has no such setting", origin, key, value)
