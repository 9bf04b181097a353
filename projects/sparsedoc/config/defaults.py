"""The keys that this project adds to Detectron2's. docs/configuration.md explains them."""

from dataclasses import asdict

from detectron2.config import CfgNode, get_cfg

from sparsedoc.schema.model_card import DEFAULT_SNAP, SelectionRules

_SPARSE_RCNN = {
    # The authors' keys and values, so that their files load.
    "NUM_CLASSES": 80,
    "NUM_PROPOSALS": 300,
    "NUM_HEADS": 6,  # stages
    "NHEADS": 8,  # attention heads
    "HIDDEN_DIM": 256,
    "DIM_FEEDFORWARD": 2048,
    "DROPOUT": 0.0,
    "ACTIVATION": "relu",
    "NUM_CLS": 1,
    "NUM_REG": 3,
    "NUM_DYNAMIC": 2,
    "DIM_DYNAMIC": 64,
    "CLASS_WEIGHT": 2.0,
    "L1_WEIGHT": 5.0,
    "GIOU_WEIGHT": 2.0,
    "DEEP_SUPERVISION": True,
    "USE_FOCAL": True,
    "ALPHA": 0.25,
    "GAMMA": 2.0,
    "PRIOR_PROB": 0.01,
    "NO_OBJECT_WEIGHT": 0.1,
    # Ours, for faster learning. These values switch them off.
    "ROI_CONTEXT": 1.0,
    "ZERO_INIT_DELTAS": False,
    "SPREAD_PROPOSALS": False,
    "CANONICAL_SIZE": 224,
    "SHARED_STAGES": False,
    "IOU_SCORES": False,
    "ONE_TO_MANY": False,
    "IMAGE_PROPOSALS": 0,
    "PEAK_WINDOW": (3, 3),
    "BOX_EMBEDDING": False,
    "GEOMETRY_BIAS": False,
    "DENOISING": {"PROPOSALS": 0, "NOISE": 0.4},
}
_MODEL_SECTIONS = {
    "SparseRCNN": _SPARSE_RCNN,
    "CBNET": {
        "BACKBONE": "build_resnet_backbone",
        "NUM_BACKBONES": 2,
        "COMPOSITION": "dense_higher",
        "ASSISTANT_WEIGHTS": (0.5,),
        "SHARED_STAGES": None,  # 1 for a ResNet, 0 for Swin
        "ZERO_INIT": True,
        "LEAD_FREEZE_AT": 0,
    },
    "SWIN": {
        "EMBED_DIM": 96,
        "DEPTHS": (2, 2, 6, 2),
        "NUM_HEADS": (3, 6, 12, 24),
        "WINDOW_SIZE": 7,
        "DROP_PATH_RATE": 0.2,
        "USE_CHECKPOINT": False,
    },
    "TIMM": {"NAME": "", "OPTIONS": "", "TRAIN_NORMS": False},
    "YOLOF": {
        "NUM_CLASSES": 80,
        "WIDTH": 512,
        "DILATIONS": (2, 4, 6, 8),
        "NORM": "BN",
        "SCORE_THRESH_TEST": 0.05,
        "NMS_THRESH_TEST": 0.6,
    },
}


def add_sparsedoc_config(cfg: CfgNode) -> None:
    """Adds this project's keys to a Detectron2 config, and changes none of its own."""
    cfg.MODEL.update({name: CfgNode(section) for name, section in _MODEL_SECTIONS.items()})
    cfg.MODEL.PRECISION = "auto"

    cfg.INPUT.ONE_SIZE_PER_BATCH = False
    cfg.INPUT.RANDOM_SHIFT = 0
    effects = {"SKEW": 0.5, "MARGINS": 0.5, "BLUR": 0.3, "NOISE": 0.4, "JPEG": 0.4, "BINARISE": 0.2}
    cfg.INPUT.SCAN = CfgNode({"ENABLED": False, "SHARE": 0.3, **effects})

    cfg.DATASETS.REPEATS = ()
    cfg.DATASETS.VAL = ()
    cfg.DATASETS.VAL_FRACTION = 0.1
    cfg.DATASETS.GROUP_BY = ""
    cfg.DATASETS.IMAGES = ""
    cfg.DATASETS.CLASSES = ()
    cfg.DATASETS.RENAME = ()
    cfg.DATASETS.CLASS_MAP = ()

    cfg.SOLVER.OPTIMIZER = "ADAMW"
    cfg.SOLVER.BACKBONE_MULTIPLIER = 1.0
    cfg.SOLVER.REFERENCE_BATCH = 0
    cfg.SOLVER.PAGES_PER_PASS = 0
    cfg.SOLVER.EPOCHS = 0.0
    cfg.SOLVER.MIN_PAGE_VIEWS = 0
    cfg.SOLVER.MINUTES = 0.0
    cfg.SOLVER.DROPS = ()
    cfg.SOLVER.PATIENCE = 0
    cfg.SOLVER.CHECKPOINT_MINUTES = 5.0
    cfg.SOLVER.KEEP_CLASSES = False
    cfg.SOLVER.REPLAY = CfgNode({"PAGES": 400, "RATIO": 0.5})

    cfg.TEST.MAX_VALIDATIONS = 40
    cfg.TEST.SELECTION = CfgNode({name.upper(): value for name, value in asdict(SelectionRules()).items()})
    cfg.TEST.SNAP_CLASSES = DEFAULT_SNAP
    cfg.TEST.TEXT_CLASSES = ()
    cfg.TEST.READING_ORDER = False


def default_config() -> CfgNode:
    """Returns the config that `train_net.py` starts from, before any file is merged into it."""
    cfg = get_cfg()
    add_sparsedoc_config(cfg)
    cfg.MODEL.DEVICE = "auto"
    cfg.DATALOADER.FILTER_EMPTY_ANNOTATIONS = False
    cfg.SOLVER.WEIGHT_DECAY_NORM = None  # As WEIGHT_DECAY, which is what both originals do.
    cfg.SEED = 0
    return cfg


def set_class_count(cfg: CfgNode, count: int) -> None:
    """Sets the number of classes under the key that each architecture has for it."""
    for section in ("SparseRCNN", "ROI_HEADS", "YOLOF", "RETINANET"):
        cfg.MODEL[section].NUM_CLASSES = count
