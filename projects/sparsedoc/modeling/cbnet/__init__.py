"""CBNetV2: several identical backbones, each feeding the next."""
