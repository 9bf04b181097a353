"""The models that both frameworks have, each with its two configs."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Family:
    """One model as our config and MMDetection's, each with the settings that are changed in it."""

    config: str
    peer_config: str
    settings: dict = field(default_factory=dict)
    peer_settings: dict = field(default_factory=dict)

    def changed(self, settings: dict, peer_settings: dict) -> "Family":
        """Returns a copy with further settings on each side."""
        return replace(
            self, settings=self.settings | settings, peer_settings=self.peer_settings | peer_settings
        )

    def overrides(self, **more: str) -> list[str]:
        """Returns our settings as command-line arguments. `device="cpu"` adds `MODEL.DEVICE cpu`."""
        settings = self.settings | {f"MODEL.{key.upper()}": value for key, value in more.items()}
        return [str(part) for pair in settings.items() for part in pair]

    def peer(self) -> dict:
        """Returns the arguments with which the functions of `mmdetection_side` build this model."""
        return {"config": self.peer_config, "settings": self.peer_settings}


def swin_settings(width: int, depths: list[int]) -> tuple[dict, dict]:
    """Returns our settings and MMDetection's for a Swin backbone without drop path, which is random."""
    ours = {"MODEL.SWIN.EMBED_DIM": width, "MODEL.SWIN.DEPTHS": depths, "MODEL.SWIN.DROP_PATH_RATE": 0}
    backbone = {
        "type": "SwinTransformer",
        "embed_dims": width,
        "depths": depths,
        "drop_path_rate": 0,
        "frozen_stages": 1,
    }
    theirs = {
        "model.backbone": {"_delete_": True, **backbone},
        "model.neck.in_channels": [width * 2**stage for stage in range(4)],
    }
    return ours, theirs


def _family(name: str, peer_config: str) -> Family:
    return Family(f"configs/iiit_ar_13k/{name}.yaml", peer_config)


_SPARSE = "sparse_rcnn/sparse-rcnn_r{}_fpn_ms-480-800-3x_coco.py"
FAMILIES = {
    "srcnn_r50": _family("srcnn_r50", _SPARSE.format(50)),
    "srcnn_r101": _family("srcnn_r101", _SPARSE.format(101)),
    "srcnn_swin_t": _family("srcnn_swin_t", _SPARSE.format(50)).changed(*swin_settings(96, [2, 2, 6, 2])),
    "faster_rcnn_r50": _family("faster_rcnn_r50", "faster_rcnn/faster-rcnn_r50_fpn_1x_coco.py"),
    "mask_rcnn_r50": _family("mask_rcnn_r50", "mask_rcnn/mask-rcnn_r50_fpn_1x_coco.py"),
    "cascade_mask_rcnn_r50": _family(
        "cascade_mask_rcnn_r50", "cascade_rcnn/cascade-mask-rcnn_r50_fpn_1x_coco.py"
    ),
    # Seeded weights expect inputs of unit size, which Caffe's normalisation does not give.
    "yolof_r50": _family("yolof_r50", "yolof/yolof_r50-c5_8xb8-1x_coco.py").changed(
        {"MODEL.PIXEL_STD": [57.0] * 3}, {"model.data_preprocessor.std": [57.0] * 3}
    ),
}
